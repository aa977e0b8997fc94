import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { CLI, envFor, folderWith } from '../support/cli.ts';
import { namesOf } from '../support/clients.ts';
import {
  commandOn,
  gatewayOf,
  gatewayOfAll,
  isRunning,
  jsonFrom,
  logged,
  pidFile,
  run,
  scripted,
  textFrom,
} from './support.ts';

test('many clients share one child, which has a minimal environment', async () => {
  const pids = pidFile();
  const gateway = await gatewayOf({ one: scripted({ pids: pids.path }, { env: { COLOUR: 'green' } }) });
  const clients = await Promise.all(
    ['legacy', 'legacy', 'modern', 'modern'].map((era) => gateway.connect(era)),
  );
  for (const env of await Promise.all(clients.map((client) => jsonFrom(client, 'env')))) {
    expect(env).toMatchObject({ COLOUR: 'green', PATH: process.env.PATH });
    expect(env).not.toHaveProperty('XDG_STATE_HOME');
  }
  expect(pids.read()).toHaveLength(1);
});

test("a child's stderr is drained into the log, and its secrets show nowhere", async () => {
  const entry = scripted(
    {},
    { env: { NOTES_API_KEY: 'key-from-the-env', DATABASE: 'db://me:url-password@db/notes' } },
  );
  entry.args.push('--token', 'token-from-args');
  const gateway = await gatewayOf({ one: entry });
  const client = await gateway.connect();
  expect(await textFrom(client, 'print', { text: 'x'.repeat(1000), times: 300 })).toBe('printed');
  await run(client, 'print', { text: 'using key-from-the-env, token-from-args and url-password' });
  await logged(gateway, 'one: using [masked], [masked] and [masked]');
  expect(await jsonFrom(client, 'env')).toMatchObject({
    NOTES_API_KEY: '[masked]',
    DATABASE: 'db://me:[masked]@db/notes',
  });
});

test('a command shows why a server crashed', async () => {
  const args = ['-e', "throw new Error('the key ' + process.env.API_KEY + ' has expired')"];
  const one = { command: process.execPath, args, env: { API_KEY: 'a-long-secret' } };
  const { stderr } = await commandOn({ one }, ['tools']);
  expect(stderr).toContain('exited with code 1: it printed "Error: the key [masked] has expired"');
});

describe('no process is left, even one that ignores signals and the end of its input', () => {
  test.each(['SIGINT', 'SIGTERM', 'SIGKILL'])('after %s', async (signal) => {
    const pids = pidFile();
    const gateway = await gatewayOf({ one: scripted({ pids: pids.path, stubborn: true }) });
    await namesOf(await gateway.connect('modern'));
    expect(pids.read().filter(isRunning)).toHaveLength(2);
    await gateway.stop(signal);
    await expect.poll(() => pids.read().filter(isRunning)).toEqual([]);
  });

  test('after the end of stdin, while the server is still starting', async () => {
    const pids = pidFile();
    const one = scripted({ pids: pids.path, stubborn: true, ignores: ['server/discover', 'initialize'] });
    const cwd = folderWith({ 'pegboard.yaml': { sources: { one } } });
    const child = spawn(process.execPath, [CLI, 'serve', '--stdio'], {
      cwd,
      env: envFor(cwd),
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    await expect.poll(() => pids.read()).toHaveLength(2);
    child.stdin.end();
    expect((await once(child, 'exit'))[0]).toBe(0);
    await expect.poll(() => pids.read().filter(isRunning)).toEqual([]);
  });

  test('after the server itself has died', async () => {
    const pids = pidFile();
    const client = await (await gatewayOf({ one: scripted({ pids: pids.path, stubborn: true }) })).connect();
    await namesOf(client);
    const [, grandchild] = pids.read();
    await run(client, 'exit');
    expect(grandchild).toBeDefined();
    await expect.poll(() => isRunning(grandchild)).toBe(false);
  });
});

describe('finding the era on stdio', () => {
  test('a legacy server may refuse the probe, ignore it, answer it with nothing or quit at it', async () => {
    const habits = [
      {},
      { ignores: ['server/discover'] },
      { results: { 'server/discover': {} } },
      { onUnknown: 'exit' },
    ];
    const files = habits.map(pidFile);
    const gateway = await gatewayOfAll(
      habits.map((habit, index) => scripted({ ...habit, pids: files[index].path })),
    );
    const client = await gateway.connect();
    for (const index of habits.keys())
      await expect.poll(() => textFrom(client, `s${index}__echo`)).toBe('{}');
    expect(files.map(({ read }) => read().length)).toEqual([1, 1, 1, 2]);
  });

  test('a server that is too slow for the probe is still found to be modern', async () => {
    const results = { 'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } } };
    const files = [pidFile(), pidFile()];
    const gateway = await gatewayOfAll([
      scripted({ results, late: true, pids: files[0].path, refuses: 'initialize' }),
      scripted({ results, late: true, pids: files[1].path }),
    ]);
    const client = await gateway.connect();
    for (const name of ['s0__received', 's1__received']) {
      const lastMeta = async () => (await jsonFrom(client, name)).at(-1).params._meta;
      await expect.poll(lastMeta).toMatchObject({ 'io.modelcontextprotocol/protocolVersion': '2026-07-28' });
    }
    // One of both eras has accepted `initialize`, so only a new process can be modern.
    expect(files.map(({ read }) => read().length)).toEqual([1, 2]);
  });

  test('a server of an unknown revision is down, and the reason says so', async () => {
    const one = scripted({ results: { initialize: { protocolVersion: '2019-01-01', capabilities: {} } } });
    const { code, stderr } = await commandOn({ one }, ['tools']);
    expect(code).toBe(1);
    expect(stderr).toMatch(/unknown protocol version \\?"2019-01-01/);
  });
});
