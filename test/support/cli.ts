import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Writes files into a folder. Anything but a string or bytes is written as JSON. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 2));
  }
}

/** A folder with these files, which lasts as long as the test. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'pegboard-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

/** Keeps a command's state inside its own folder. */
export const envFor = (cwd, env = {}) => ({
  ...process.env,
  NO_COLOR: '1',
  XDG_STATE_HOME: join(cwd, '.state'),
  ...env,
});

/** Runs a command to its end. */
export function pegboard(args, { cwd = folderWith(), env = {}, input = '' } = {}) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd, env: envFor(cwd, env), maxBuffer: 2 ** 28, timeout: 50_000 };
    const child = execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

/** Starts `pegboard serve` on a free port, for the length of the test. `origin` has no path. */
export async function serve(args, { cwd = folderWith(), env = {}, command = 'serve' } = {}) {
  const child = spawn(process.execPath, [CLI, command, '--port', '0', ...args], {
    cwd,
    env: envFor(cwd, env),
  });
  const exited = once(child, 'close');
  let stderr = '';
  async function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    return (await exited)[0];
  }
  onTestFinished(() => stop());
  const origin = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      const found = /is listening on (https?:\/\/\S+)\s/.exec((stderr += chunk));
      if (found) resolve(found[1]);
    });
    void exited.then(([code]) => reject(new Error(`serve exited with ${code}: ${stderr}`)));
  });
  return { origin, child, stop, stderr: () => stderr };
}
