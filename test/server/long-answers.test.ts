import { expect, test } from 'vitest';
import { folderWith, serve } from '../support/cli.ts';
import { connectHttp, ERAS } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';
import { documentOf } from './support.ts';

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
  const config = { sources: { api: { openapi: './api.json', ...settings } } };
  const { origin } = await serve([], { cwd: folderWith({ 'api.json': document, 'pegboard.yaml': config }) });
  const client = await connectHttp(era, `${origin}/mcp`);

  const results = await Promise.all([0, 1, 2, 3].map(() => client.callTool({ name: 'long', arguments: {} })));
  const texts = results.map((result) => result.content[0].text);
  expect(texts.toSorted()).toEqual([0, 1, 2, 3].map((index) => replyOf(index, '[masked]')));
  expect(results.map((result) => result.structuredContent)).toEqual(
    texts.map((text) => ({ result: JSON.parse(text) })),
  );
});
