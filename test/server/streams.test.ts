import { expect, test } from 'vitest';
import { fixtureProject, modern, open, openSession, rpc, send, serveProject } from './support.ts';

const serveFixture = async () => (await serveProject(await fixtureProject())).url;
const call = (name, _meta = {}) => rpc('tools/call', { name, _meta });

test('an answer is JSON unless a notification comes first, and only what was asked for comes', async () => {
  const url = await serveFixture();
  const logs = (logLevel) =>
    send(
      url,
      modern('tools/call', {
        name: 'test_logging_tool',
        _meta: { 'io.modelcontextprotocol/logLevel': logLevel },
      }),
    );
  for (const level of [undefined, 'error'])
    expect((await logs(level)).headers['content-type']).toBe('application/json');
  const streamed = await logs('debug');
  expect(streamed.headers).toMatchObject({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
  expect(streamed.messages().map(({ method }) => method)).toEqual([
    ...Array(3).fill('notifications/message'),
    undefined,
  ]);

  const headers = await openSession(url);
  const body = call('test_tool_with_progress', { progressToken: 'mine' });
  expect(
    (await send(url, { body, headers }))
      .messages()
      .slice(0, -1)
      .map(({ params }) => params),
  ).toEqual([0, 50, 100].map((progress) => ({ progressToken: 'mine', progress, total: 100 })));
  const plain = await send(url, { body, headers: { ...headers, accept: 'application/json' } });
  expect(JSON.parse(plain.text).result.content[0].text).toBe('Done.');

  const logsAt = async (level) => {
    await send(url, { body: rpc('logging/setLevel', { level }), headers });
    return (await send(url, { body: call('test_logging_tool'), headers })).messages().length;
  };
  expect([await logsAt('info'), await logsAt('warning')]).toEqual([4, 0]);
});

test('a listen stream acknowledges what it can honour, and tags each notice', async () => {
  const url = await serveFixture();
  const uri = 'test://watched-resource';
  const notifications = { promptsListChanged: true, toolsListChanged: false, resourceSubscriptions: [uri] };
  const stream = await open(url, modern('subscriptions/listen', { notifications }));
  for (const name of ['test_trigger_tool_change', 'test_trigger_prompt_change'])
    await send(url, modern('tools/call', { name }));
  const _meta = { 'io.modelcontextprotocol/subscriptionId': 1 };
  await expect.poll(stream.messages).toMatchObject([
    { method: 'notifications/subscriptions/acknowledged', params: { _meta } },
    { method: 'notifications/prompts/list_changed', params: { _meta } },
  ]);
  expect(stream.messages()[0].params.notifications).toEqual({
    promptsListChanged: true,
    resourceSubscriptions: [uri],
  });
  await send(url, modern('tools/call', { name: 'touch_watched_resource' }));
  await expect.poll(() => stream.messages()[2]?.params).toEqual({ uri, _meta });
});

test("a question is answered only by its own session, and a refusal is the call's result", async () => {
  const url = await serveFixture();
  const capabilities = { elicitation: {} };
  const [headers, other] = [
    await openSession(url, { capabilities }),
    await openSession(url, { capabilities }),
  ];
  const stream = await open(url, { body: call('test_streaming_elicitation'), headers });
  await expect.poll(() => stream.messages().length).toBe(1);
  const { id } = stream.messages()[0];
  await send(url, {
    body: { jsonrpc: '2.0', id, result: { action: 'accept', content: { name: 'Eve' } } },
    headers: other,
  });
  await send(url, { body: { jsonrpc: '2.0', id, error: { code: -1, message: 'Not now.' } }, headers });
  await stream.ended;
  expect(stream.messages()[1].result).toEqual({
    isError: true,
    content: [{ type: 'text', text: expect.stringContaining('Not now.') }],
  });
});

test('an upstream that never stops asking is given up after ten rounds', async () => {
  const url = await serveFixture();
  const headers = await openSession(url, { capabilities: { roots: {} } });
  const stream = await open(url, { body: call('ask_for_ever'), headers });
  for (let round = 0; round < 10; round++) {
    await expect.poll(() => stream.messages()[round]?.method).toBe('roots/list');
    await send(url, {
      body: { jsonrpc: '2.0', id: stream.messages()[round].id, result: { roots: [] } },
      headers,
    });
  }
  await stream.ended;
  expect(stream.messages()[10].result.content[0].text).toContain('after 10 rounds');
});
