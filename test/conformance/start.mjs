import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

/** Runs a script until it says where it listens. Gives its MCP endpoint, and the way to stop it. */
export async function start(script, args, options) {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const child = spawn(process.execPath, [path, ...args], { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  let stderr = '';
  const origin = await new Promise((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      const found = /is listening on (\S+)\s/.exec((stderr += chunk));
      if (found) resolve(found[1]);
    });
    void exited.then(() => reject(new Error(`${script} did not start: ${stderr}`)));
  });
  async function stop() {
    child.kill();
    await exited;
  }
  return { url: `${origin}/mcp`, stop };
}

export const startFixture = (era) => start('fixture.mjs', [era]);
