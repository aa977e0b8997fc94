import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { SILENT } from '../../src/io/log.ts';
import { openStore } from '../../src/store/open-store.ts';

export async function open(config, log = SILENT, waits = false) {
  const store = await openStore(config, log, waits);
  onTestFinished(() => store.close());
  return store;
}

export function recordingLog() {
  const lines = [];
  const add = (message, fields) => lines.push(`${message} ${JSON.stringify(fields)}`);
  return { info: add, warn: add, error: add, text: () => lines.join('\n') };
}

export const withCode = (code) => ({ diagnostics: [{ code }] });

const OPEN_STORE = new URL('../../src/store/open-store.ts', import.meta.url);

/** Runs code in another process, with `store` open. */
export function inProcess(config, code) {
  const script = `
    import { openStore } from '${OPEN_STORE.href}';
    const store = await openStore(${JSON.stringify(config)}, console);
    ${code}
    await store.close();`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, exited: once(child, 'close'), spoke: once(child.stdout, 'data') };
}
