import { describe, expect, test } from 'vitest';
import { ERAS, namesOf, textOf } from '../support/clients.ts';
import { answering, gatewayOf, jsonFrom, noticesOf, run, runWith, sdkServer, textFrom } from './support.ts';

const GUIDE = 'notes://one/guide';

async function definitionsAndResults({ connect }, era) {
  const client = await connect(era);
  expect(client.getInstructions()).toContain('Ask one nicely.');
  expect((await client.listTools()).tools[0]).toMatchObject({
    name: 'echo',
    title: 'Echo',
    inputSchema: { required: ['text'], properties: { region: { 'x-mcp-header': 'Region' } } },
    outputSchema: { type: 'object' },
    annotations: { readOnlyHint: true },
    _meta: { 'example.com/owner': 'tests' },
  });
  expect(await run(client, 'echo', { text: 'tea', region: 'Zürich' })).toMatchObject({
    content: [{ type: 'text', text: 'one: tea' }],
    structuredContent: { text: 'tea' },
    _meta: { kept: true },
  });
  await expect(run(client, 'fail')).rejects.toMatchObject({ code: 4711, data: { cups: 0 } });

  const traceparent = '00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01';
  const sent = await client.callTool({ name: 'meta', _meta: { 'example.com/tag': 7, traceparent } });
  expect(JSON.parse(textOf(sent))).toEqual({
    'example.com/tag': 7,
    traceparent: expect.stringContaining('0af7651916cd43dd8448eb211c80319c'),
  });
}

async function promptsAndResources({ connect }, era) {
  const client = await connect(era);
  const { messages } = await client.getPrompt({ name: 'review', arguments: { topic: 'tea' } });
  expect(messages[0].content.text).toBe('one: review tea');
  const uri = 'notes://one/pages/7';
  expect((await client.readResource({ uri })).contents).toEqual([{ uri, text: `one: ${uri}` }]);
  await expect(client.readResource({ uri: 'notes://one/pages/missing' })).rejects.toMatchObject({
    code: era === 'legacy' ? -32002 : -32602,
  });
  const request = { ref: { type: 'ref/prompt', name: 'review' }, argument: { name: 'topic', value: 't' } };
  expect((await client.complete(request)).completion.values).toEqual(['one: review t']);
}

async function progressAndLogs({ connect }, era) {
  const [client, bystander] = await Promise.all([connect(era), connect('legacy')]);
  const [notices, overheard] = [noticesOf(client), noticesOf(bystander)];
  await bystander.setLoggingLevel('debug');
  if (era === 'legacy') await client.setLoggingLevel('info');
  const _meta = era === 'modern' ? { 'io.modelcontextprotocol/logLevel': 'info' } : {};
  const steps = [];
  const onprogress = ({ progress, total, message }) => steps.push(`${message} ${progress}/${total}`);
  await runWith(era, client, { name: 'work', arguments: { text: 'tea' }, _meta }, { onprogress });
  expect(steps).toEqual(['tea 1/2', 'tea 2/2']);
  expect(notices('message')).toEqual([{ level: 'warning', data: 'warning of tea' }]);
  expect(overheard('message')).toEqual([]);
}

async function questions({ connect }, era, upstreamEra) {
  const client = await connect(era, answering(era, era));
  const ask = (kind) => jsonFrom(client, 'ask', { kind, text: 'tea?' });
  if (era === 'modern' && upstreamEra === 'legacy') {
    return expect(ask('elicitation')).rejects.toThrow('The client cannot answer elicitation/create');
  }
  expect(await ask('elicitation')).toEqual({ action: 'accept', content: { reply: `${era} to tea?` } });
  expect(await ask('sampling')).toMatchObject({ model: era });
  expect(await ask('roots')).toEqual({ roots: [{ uri: `file:///${era}` }] });
}

async function changes({ connect }, era) {
  const client = await connect(era);
  const notices = noticesOf(client);
  if (era === 'legacy') await client.subscribeResource({ uri: GUIDE });
  else await client.listen({ toolsListChanged: true, resourceSubscriptions: [GUIDE] });
  // A legacy client opens its stream in the background, so it may miss the first update.
  await expect
    .poll(() => run(client, 'touch', { uri: GUIDE }).then(() => notices('resources/updated')))
    .toContainEqual(expect.objectContaining({ uri: GUIDE }));
  await run(client, 'grow', { name: `new_${era}` });
  await expect.poll(() => notices('tools/list_changed')).not.toEqual([]);
  expect(await namesOf(client)).toContain(`new_${era}`);
}

async function cancellation({ connect }, era) {
  const client = await connect(era);
  const state = () => jsonFrom(client, 'state');
  const { waiting, cancelled } = await state();
  const controller = new AbortController();
  const call = runWith(era, client, { name: 'wait' }, { signal: controller.signal });
  await expect.poll(state).toMatchObject({ waiting: waiting + 1, cancelled });
  controller.abort();
  await expect(call).rejects.toThrow();
  await expect.poll(state).toMatchObject({ cancelled: cancelled + 1 });
  expect(await textFrom(client, 'echo', { text: 'still here' })).toBe('one: still here');
}

// Starting the processes takes longer than all the rest, so each pair is started once and serves clients of both eras.
describe.each(ERAS)('a %s server', (upstreamEra) => {
  test.each(['stdio', 'http', 'sse'])('over %s behaves the same for every client', async (transport) => {
    const gateway = await gatewayOf({ one: (await sdkServer(upstreamEra, transport)).entry });
    for (const behaviour of [
      definitionsAndResults,
      promptsAndResources,
      progressAndLogs,
      questions,
      changes,
      cancellation,
    ]) {
      for (const era of ERAS) {
        await behaviour(gateway, era, upstreamEra).catch((error) => {
          error.message = `${behaviour.name}, ${era} client: ${error.message}`;
          throw error;
        });
      }
    }
    expect(gateway.stderr()).not.toContain('is down');
  });
});
