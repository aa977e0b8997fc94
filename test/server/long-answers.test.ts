import { expect, test } from 'vitest';
import { folderWith, serve } from '../support/cli.ts';
import { connectHttp, ERAS } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';
import { documentOf, modern, open, send } from './support.ts';

async function urlOf(document, settings = {}) {
  const config = { sources: { api: { openapi: './api.json', ...settings } } };
  const cwd = folderWith({ 'api.json': document, 'pegboard.yaml': config });
  return `${(await serve([], { cwd })).origin}/mcp`;
}

test('a long list is compressed for the clients that take gzip, and is the same list', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `tool${index}`);
  const url = await urlOf(documentOf((await startUpstream()).url, names, 'Gets a café.'));
  const plain = await send(url, modern('tools/list'));
  expect(plain.body.result.tools).toHaveLength(300);

  for (const id of [1, 'é', 'x'.repeat(70_000)]) {
    const { body, headers } = modern('tools/list');
    const reply = await fetch(url, {
      method: 'POST',
      headers: { ...JSON.parse(JSON.stringify(headers)), 'content-type': 'application/json' },
      body: JSON.stringify({ ...body, id }),
    });
    expect(reply.headers.get('content-encoding')).toBe(String(id).length > 1 ? null : 'gzip');
    expect(await reply.json()).toEqual({ ...plain.body, id });
  }

  const encodings = {
    'br, GZIP; q=0.5': 'gzip',
    'gzip;q=0': undefined,
    'gzip;q=0.0, br': undefined,
    br: undefined,
  };
  for (const [accepted, encoding] of Object.entries(encodings)) {
    const reply = await open(url, modern('tools/list', {}, { 'accept-encoding': accepted }));
    expect(reply.headers['content-encoding']).toBe(encoding);
  }
});

test.each(ERAS)('long replies reach a %s client whole, masked and each its own', async (era) => {
  const secret = 'a-secret-of-the-source';
  const replyOf = (index, key) => JSON.stringify([key, `"${index}" é😀\n`.repeat(20_000)], null, 1);
  let count = 0;
  const upstream = await startUpstream((_, response) =>
    response.setHeader('content-type', 'application/json').end(replyOf(count++, secret)),
  );
  const document = documentOf(upstream.url, ['long'], 'Long.');
  const content = { 'application/json': { schema: { type: 'array', items: { type: 'string' } } } };
  document.paths['/long'].get.responses = { 200: { content } };
  const settings = { baseUrl: upstream.url, outputSchemas: true, auth: { bearer: secret } };
  const client = await connectHttp(era, await urlOf(document, settings));

  const results = await Promise.all([0, 1, 2, 3].map(() => client.callTool({ name: 'long', arguments: {} })));
  const texts = results.map((result) => result.content[0].text);
  expect(texts.toSorted()).toEqual([0, 1, 2, 3].map((index) => replyOf(index, '[masked]')));
  expect(results.map((result) => result.structuredContent)).toEqual(
    texts.map((text) => ({ result: JSON.parse(text) })),
  );
});
