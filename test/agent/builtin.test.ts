import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createGateway, defineTool, LoadError } from '../../src/index.ts';
import { cancel, OWNER } from '../../src/model/call.ts';
import { openBuiltinSource } from '../../src/sources/builtin.ts';
import { textOf } from '../support/clients.ts';

async function offer(spec) {
  const gateway = await createGateway({ tools: [defineTool({ name: 'it', run: (args) => args, ...spec })] });
  onTestFinished(() => gateway.close());
  return { tool: (await gateway.listTools())[0], call: (args = {}) => gateway.callTool('it', args) };
}

const COUNT = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };

test('a Standard Schema is listed in its input form, and `run` gets its output', async () => {
  const input = z.object({ word: z.string().transform((word) => word.length), times: z.number().default(2) });
  const { tool, call } = await offer({ input, description: 'Counts.', annotations: { readOnlyHint: true } });
  expect(tool).toMatchObject({
    description: 'Counts.',
    annotations: { readOnlyHint: true },
    inputSchema: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
  });
  expect(textOf(await call({ word: 'abc' }))).toBe('{"word":3,"times":2}');
});

test.each([
  ['a JSON Schema', COUNT],
  ['a Standard Schema', z.object({ count: z.int() })],
])('%s keeps bad arguments from `run`', async (_, input) => {
  const { call } = await offer({ input });
  expect(textOf(await call({ count: 2 }))).toBe('{"count":2}');
  for (const args of [{}, { count: 1.5 }, { count: 'many' }]) {
    const result = await call(args);
    expect(result.isError).toBe(true);
    expect(textOf(result)).toContain('count');
  }
});

test.each([
  ['a string', 'plain', 'plain'],
  ['nothing', undefined, 'Done.'],
  ['null', null, 'null'],
  ['JSON with a big integer', { id: 2n ** 64n }, '{"id":18446744073709551616}'],
  [
    'data that has a content list',
    { content: [{ type: 'paragraph' }] },
    '{"content":[{"type":"paragraph"}]}',
  ],
])('%s becomes text', async (_, value, text) => {
  const { call } = await offer({ run: () => value });
  expect(await call()).toEqual({ content: [{ type: 'text', text }] });
});

test('a whole result passes through', async () => {
  const result = { content: [{ type: 'text', text: 'No' }], structuredContent: { code: 7 }, isError: true };
  expect(await (await offer({ run: async () => result })).call()).toEqual(result);
});

test('a throw, and a value that is not JSON, are error results', async () => {
  const loop = { content: [] };
  loop._meta = loop;
  const run = () => {
    throw new Error('no luck');
  };
  expect(await (await offer({ run })).call()).toEqual({
    content: [{ type: 'text', text: 'no luck' }],
    isError: true,
  });
  expect(await (await offer({ run: () => loop })).call()).toMatchObject({ isError: true });
});

test('a call ends at its deadline, and its signal is aborted even if asked for later', async () => {
  let context;
  const { call } = await offer({ timeout: 0.01, run: (_, given) => new Promise(() => (context = given)) });
  expect(textOf(await call())).toBe('The tool did not finish within 0.01 s.');
  expect(context.signal.aborted).toBe(true);
});

test('`run` learns who calls, and does not start once the call is cancelled', async () => {
  const callers = [];
  const input = z.object({}).refine(async () => true);
  const [tool] = openBuiltinSource([
    defineTool({ name: 'it', input, run: (_, { caller }) => callers.push(caller) }),
  ]).offer.tools;
  const cancelled = { caller: { ...OWNER, id: 'bob' } };
  const result = tool.bind([]).call({}, cancelled);
  cancel(cancelled);
  expect(await result).toMatchObject({ isError: true });
  await tool.bind([]).call({}, { caller: { ...OWNER, id: 'ann' } });
  expect(callers).toEqual(['ann']);
});

test.each([
  [{ input: z.string() }, 'must describe an object'],
  [{ input: z.object({ when: z.date() }) }, 'Date cannot be represented'],
  [{ input: { '~standard': { validate() {} } } }, 'no JSON Schema form'],
  [{ input: { query: z.string() } }, 'z.object'],
  [{ run: undefined }, 'a run function'],
  [{ timeout: 0 }, 'timeout'],
])('a tool that cannot be used is a LoadError (%#)', async (spec, message) => {
  const error = await offer(spec).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(LoadError);
  expect(error.message).toContain(message);
});

test('a definition that clients would reject is mended or refused', async () => {
  const { tool } = await offer({ input: { properties: { any: true } } });
  expect(tool.inputSchema.properties).toEqual({ any: {} });
  await expect(offer({ annotations: { readOnlyHint: 'yes' } })).rejects.toThrow('readOnlyHint');
});

test('a large round number is a number to a schema that takes no bigint', async () => {
  const { call } = await offer({ input: z.object({ size: z.number() }), run: ({ size }) => typeof size });
  expect(textOf(await call({ size: 10n ** 20n }))).toBe('number');
});

test('an error stays one beside keys of its own', async () => {
  const { call } = await offer({
    run: () => ({ isError: true, content: [{ type: 'text', text: 'no' }], code: 7 }),
  });
  expect(await call()).toMatchObject({ isError: true, content: [{ text: 'no' }] });
});

test('the slips of a program without types are named', async () => {
  await expect(offer({ inputSchema: COUNT })).rejects.toThrow('belongs under `input`');
  for (const options of ['pegboard.yaml', { tools: { it: {} } }])
    await expect(createGateway(options)).rejects.toThrow('takes an object');
  for (const value of [new Map(), new Response('a'), () => {}])
    expect(await (await offer({ run: () => value })).call()).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('no form in JSON') }],
    });
});
