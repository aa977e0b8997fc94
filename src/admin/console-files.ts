import { readdirSync, readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { once } from '../io/lazy.ts';
import { refuse } from './route.ts';

const FOLDER = new URL('../../dist/console/', import.meta.url);

const TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
]);

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

// A request only picks from this table, so no path of its own reaches the disk.
const files = once(
  () =>
    new Map(
      readdirSync(FOLDER).map((name) => {
        const plain = readFileSync(new URL(name, FOLDER));
        return [name, { plain, gzipped: gzipSync(plain) }];
      }),
    ),
);

export function sendConsoleFile(path: string, response: ServerResponse): void {
  if (path === '/console') return void response.writeHead(308, { location: 'console/' }).end();
  const name = path.slice('/console/'.length) || 'index.html';
  const file = files().get(name) ?? refuse(404, 'The console has no such file.');
  const isGzipped = /\bgzip\b/.test(response.req.headers['accept-encoding'] ?? '');
  response
    .writeHead(200, {
      'content-type': TYPES.get(extname(name)),
      'content-security-policy': POLICY,
      'referrer-policy': 'no-referrer',
      // Every other name holds a hash of its content.
      'cache-control': name === 'index.html' ? 'no-cache' : 'public, max-age=31536000, immutable',
      vary: 'accept-encoding',
      ...(isGzipped && { 'content-encoding': 'gzip' }),
    })
    .end(isGzipped ? file.gzipped : file.plain);
}
