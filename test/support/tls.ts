import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith, findProgram } from './optional.ts';

export const describeWithOpenssl = (title, suite) =>
  describeWith('openssl', findProgram('openssl'), title, suite);

const REQUEST =
  'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1';

/** Writes key.pem and a self-signed cert.pem for loopback into a folder, and gives both. */
export function certificateIn(cwd) {
  execFileSync('openssl', REQUEST.split(' '), { cwd, stdio: 'ignore' });
  return { key: readFileSync(join(cwd, 'key.pem')), cert: readFileSync(join(cwd, 'cert.pem')) };
}
