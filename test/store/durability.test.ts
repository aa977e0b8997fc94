import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { apiOf, proxyOf, startNode } from '../cluster/support.ts';
import { folderWith } from '../support/cli.ts';
import { describeWith, findProgram } from '../support/optional.ts';
import { startUpstream } from '../support/upstream.ts';
import { inProcess } from './support.ts';

const ROUNDS = 50;
const PATH = '/tyk/apis/oas/shop';

const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));

/** Each version has a tool of its own, so that a save writes the lock as well. */
function versionOf(url, version) {
  const api = apiOf('shop', url, `${version} ${'x'.repeat(100_000)}`);
  api.paths[`/v${version}`] = { get: { ...api.paths['/orders'].get, operationId: `v${version}` } };
  return api;
}

async function shopFolder() {
  const { url } = await startUpstream();
  return {
    url,
    folder: folderWith({ 'shop-oas.json': versionOf(url, 0), 'agent-mcp.json': proxyOf('agent', 'shop') }),
  };
}

test(
  'kill -9 during saves loses none that was acknowledged, and leaves every file readable',
  { timeout: 300_000 },
  async () => {
    const { url, folder } = await shopFolder();
    let [sent, acknowledged, interrupted] = [0, 0, 0];

    for (let round = 0; round < ROUNDS; round++) {
      const { admin, child, stop } = await startNode(folder);
      // The folder changes about a dozen times in a save. Each round is killed at another of those steps.
      let steps = 1 + round;
      const watcher = watch(folder, () => --steps === 0 && child.kill('SIGKILL'));
      for (let answer; (answer = await admin('PUT', PATH, versionOf(url, ++sent)).catch(() => undefined));) {
        expect(answer).toMatchObject({ status: 200 });
        acknowledged = sent;
      }
      watcher.close();
      await stop();
      expect(child.signalCode).toBe('SIGKILL');

      const read = (name) => JSON.parse(readFileSync(join(folder, name), 'utf8'));
      expect(Number.parseInt(read('shop-oas.json').info.description, 10)).toBeGreaterThanOrEqual(
        acknowledged,
      );
      expect(JSON.stringify(read('pegboard.lock'))).toContain(`"v${acknowledged}"`);
      if (readdirSync(folder).some((name) => name.startsWith('.'))) interrupted++;
    }
    expect(acknowledged).toBeGreaterThan(0);
    expect(interrupted).toBeGreaterThan(0);

    const { admin, stop } = await startNode(folder);
    expect(await admin('PUT', PATH, versionOf(url, ++sent))).toMatchObject({ status: 200 });
    await stop();
    expect(readdirSync(folder).sort()).toEqual(['agent-mcp.json', 'pegboard.lock', 'shop-oas.json']);
  },
);

// A cap on the size of files stops a write halfway as a full disk does, and it holds for root too.
describeWith('prlimit on PATH', findProgram('prlimit'), 'a disk without room', () => {
  test('refuses the save, changes nothing, and takes it once there is room', async () => {
    const { url, folder } = await shopFolder();
    const { admin, child } = await startNode(folder);
    const limit = (bytes) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
    const before = [contentsOf(folder), await admin('GET', PATH)];
    limit(4096);
    expect(await admin('PUT', PATH, versionOf(url, 1))).toMatchObject({
      status: 503,
      body: { message: expect.stringContaining('cannot write to shop-oas.json') },
    });
    expect([contentsOf(folder), await admin('GET', PATH)]).toEqual(before);
    limit('unlimited');
    expect(await admin('PUT', PATH, versionOf(url, 1))).toMatchObject({ status: 200 });
  });
});

test('a read-only folder refuses every write, says why and changes nothing', async () => {
  const files = { 'a.json': 'old', 'pegboard.lock': 'names' };
  const folder = folderWith(files);
  chmodSync(folder, 0o555);
  const { spoke } = inProcess(
    { folder, lockPath: join(folder, 'pegboard.lock') },
    `if (process.getuid() === 0) process.setuid(65534); // Root may write anywhere.
    const outcomes = await Promise.allSettled([
      store.exclusively(async () => {}),
      store.write('a.json', 'new'),
      store.write('a.json', undefined),
      store.updateLock(() => 'more names'),
    ]);
    console.log(JSON.stringify(outcomes.map(({ reason }) => reason?.diagnostics[0])));`,
  );
  const [output] = await spoke;
  chmodSync(folder, 0o755);
  const refusal = { code: 'unwritable-store', message: expect.stringContaining('permission is denied') };
  expect(JSON.parse(output)).toMatchObject([refusal, refusal, refusal, refusal]);
  expect(contentsOf(folder)).toEqual(files);
});
