import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { CLI, envFor, folderWith, pegboard } from '../support/cli.ts';
import { codeBlocks } from '../support/docs.ts';
import { startUpstream } from '../support/upstream.ts';
import { call, json, resultsIn, startModel, streamed } from './scripted-model.ts';

const operation = (operationId) => ({ operationId, responses: { 200: { description: 'OK' } } });

async function setUp(...turns) {
  const api = await startUpstream();
  const { model, requests } = await startModel(...turns);
  const paths = { '/orders': { get: operation('listOrders'), delete: operation('clearOrders') } };
  const cwd = folderWith({
    'orders.json': {
      openapi: '3.0.3',
      info: { title: 'Orders', version: '1' },
      servers: [{ url: api.url }],
      paths,
    },
  });
  const env = { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: model.apiKey };
  return { cwd, env, requests, methods: () => api.received.map(({ method }) => method).sort() };
}

const ARGS = ['agent', 'Tidy up', 'orders.json', '--model', 'scripted'];
const bothCalls = () => [
  streamed('Looking.', [call('a', 'listOrders'), call('b', 'clearOrders')]),
  streamed('All done.'),
];

test('without a terminal only read-only tools run, and stdout holds the answer alone', async () => {
  const scene = await setUp(...bothCalls());
  const { code, stdout, stderr } = await pegboard(ARGS, { ...scene, input: 'y\n' });
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'All done.\n' });
  expect(stderr).toMatch(/Looking\.\n→ listOrders \{\}\n→ clearOrders \{\}\n.*--yes allows it/);
  expect(stderr).toContain('← listOrders {}');
  expect(scene.methods()).toEqual(['GET']);
  expect(resultsIn(scene.requests[1]).b).toContain('refused');
});

test('--yes runs them all, and the other flags reach the model', async () => {
  const scene = await setUp(...bothCalls());
  const { stderr } = await pegboard(
    [...ARGS, '--yes', '--instruction', 'Be brief.', '--max-iterations', '1'],
    scene,
  );
  expect(scene.methods()).toEqual(['DELETE', 'GET']);
  expect(scene.requests[1].messages[0]).toEqual({ role: 'system', content: 'Be brief.' });
  expect(scene.requests[1]).not.toHaveProperty('tools');
  expect(stderr).toContain('26 tokens; the rounds ran out');
});

test('in search mode it is the inner tool that has to be read-only', async () => {
  const calls = ['listOrders', 'clearOrders'].map((name) => call(name, 'call_tool', { name }));
  const scene = await setUp(streamed(null, calls), streamed('Done'));
  await pegboard([...ARGS, '--search'], scene);
  expect(scene.methods()).toEqual(['GET']);
});

// util-linux's `script` gives the command a real terminal.
test.runIf(process.platform === 'linux').each([
  ['y\n', ['DELETE', 'GET']],
  ['\n', ['GET']],
  ['\u0004', ['GET']],
])('at a terminal it asks, and heeds %j', async (keys, methods) => {
  const { cwd, env, ...scene } = await setUp(...bothCalls());
  const command = [process.execPath, CLI, ...ARGS].map((word) => `'${word}'`).join(' ');
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd, env: envFor(cwd, env) });
  const closed = once(child, 'close');
  let screen = '';
  child.stdout.on('data', (text) => (screen += text));
  await expect.poll(() => screen, { timeout: 30_000 }).toContain('Run it? [y/N]');
  child.stdin.write(keys);
  expect((await closed)[0]).toBe(0);
  expect(screen).toContain('All done.');
  expect(scene.methods()).toEqual(methods);
});

test("a model's text cannot steer the terminal", async () => {
  const scene = await setUp(
    streamed('\u001B[2J', [call('a', '\u001B[2J', { text: '\u009B\u202E' })]),
    streamed('Done'),
  );
  const { stderr } = await pegboard(ARGS, scene);
  expect(stderr).toContain('\\u001b[2J');
  expect(stderr).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
});

test('mistakes and failures are told in one line', async () => {
  const scene = await setUp(json({ error: { message: 'Bad key sk-test-0123456789' } }, 401));
  expect(await pegboard(ARGS, scene)).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^error: .* 401: Bad key \[masked\]\n$/),
  });
  expect(await pegboard(ARGS.slice(0, 3), scene)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--model'),
  });
  const unset = { ...scene, env: { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' } };
  expect(await pegboard(ARGS, unset)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('OPENAI_API_KEY'),
  });
});

test("the manual's program runs and exits", async () => {
  const { cwd, env, methods } = await setUp(...bothCalls());
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(join(CLI, '../../..'), join(cwd, 'node_modules/pegboard-mcp'), 'junction');
  const args = ['--input-type=module', '--eval', codeBlocks('docs/agent.md', 'js')[0]];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env: envFor(cwd, env) });
  expect(stdout).toBe('calling listOrders\ncalling clearOrders\nAll done. (26 tokens)\n');
  expect(methods()).toEqual(['GET']);
});
