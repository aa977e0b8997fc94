import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { scripted } from '../federation/support.ts';
import { CLI, envFor, folderWith, pegboard } from '../support/cli.ts';
import { apiProject, CLAIMS, initialize, rpc } from './support.ts';

const lines = (messages) =>
  messages.map((one) => `${typeof one === 'string' ? one : JSON.stringify(one)}\n`).join('');
const parse = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

function start(cwd) {
  const child = spawn(process.execPath, [CLI, 'serve', '--stdio'], { cwd, env: envFor(cwd) });
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill());
  let stdout = '';
  child.stdout.on('data', (chunk) => (stdout += chunk));
  return {
    child,
    exited,
    write: (...messages) => child.stdin.write(lines(messages)),
    answers: () => parse(stdout),
  };
}

test('piped requests of both eras are all answered, whatever stands between them', async () => {
  const { cwd } = await apiProject();
  const huge = { name: 'quick', arguments: { text: 'x'.repeat(2 ** 24) } };
  const input = lines([
    initialize('2025-03-26'),
    'not JSON',
    rpc('tools/call', huge, 2),
    { method: 'tools/call', params: huge, jsonrpc: '2.0', id: 3 },
    [rpc('ping', {}, 4)],
    rpc('tools/call', { name: 'quick', _meta: CLAIMS }, 5),
    rpc('ping', { _meta: CLAIMS }, 6),
    rpc('tools/list', {}, 7),
  ]);
  const { code, stdout } = await pegboard(['serve', '--stdio'], { cwd, input: input.trimEnd() });
  const tooLarge = { message: 'The message is larger than 16 MiB.' };
  expect(
    parse(stdout)
      .flat()
      .toSorted((a, b) => a.id - b.id),
  ).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: null, error: tooLarge },
    { id: 1, result: { protocolVersion: '2025-03-26' } },
    { id: 2, error: tooLarge },
    { id: 3, error: tooLarge },
    { id: 4, result: {} },
    { id: 5, result: { resultType: 'complete', content: [{ text: 'quick reply' }] } },
    { id: 6, error: { code: -32601 } },
    { id: 7, result: { tools: [{ name: 'quick' }, { name: 'slow' }] } },
  ]);
  expect(code).toBe(0);
});

test('a cancelled call or stream gets no answer, and the end of input waits for the rest', async () => {
  const { cwd, held } = await apiProject();
  const { child, exited, write, answers } = start(cwd);
  const listen = (id) => rpc('subscriptions/listen', { notifications: {}, _meta: CLAIMS }, id);
  write(listen(1), listen(2), rpc('tools/call', { name: 'slow' }, 3));
  await expect.poll(() => held.length).toBe(1);
  write(
    ...[1, 3].map((requestId) => ({
      jsonrpc: '2.0',
      method: 'notifications/cancelled',
      params: { requestId },
    })),
  );
  write(rpc('tools/call', { name: 'slow' }, 4));
  child.stdin.end();
  await expect.poll(() => [held.length, answers().at(-1)?.id]).toEqual([2, 2]);
  held[1].end('late');
  expect((await exited)[0]).toBe(0);
  await expect.poll(() => answers().flatMap(({ id }) => id ?? [])).toEqual([2, 4]);
});

test('a signal does not wait for a call that hangs', async () => {
  const { cwd, held } = await apiProject();
  const { child, exited, write, answers } = start(cwd);
  write(rpc('tools/call', { name: 'slow' }));
  await expect.poll(() => held.length).toBe(1);
  child.kill('SIGTERM');
  expect((await exited)[0]).toBe(0);
  await expect.poll(() => answers()[0]?.error.message).toMatch(/shut down before/);
});

test('it stops when nobody reads its output any more', async () => {
  const { child, exited, write } = start((await apiProject()).cwd);
  child.stdout.destroy();
  write(rpc('tools/list'));
  expect((await exited)[0]).toBe(0);
});

test('a question to a client that has closed its input is answered with an error at once', async () => {
  const { child, exited, write, answers } = start(
    folderWith({ 'pegboard.yaml': { sources: { one: scripted() } } }),
  );
  const params = {
    protocolVersion: '2025-11-25',
    capabilities: { elicitation: {} },
    clientInfo: { name: 'a', version: '1' },
  };
  write(rpc('initialize', params, 0), rpc('tools/call', { name: 'ask' }, 'call'));
  await expect.poll(() => answers().map(({ method }) => method)).toContain('elicitation/create');
  child.stdin.end();
  await exited;
  expect(answers().find(({ id }) => id === 'call').result.content[0].text).toContain('The client has left');
});
