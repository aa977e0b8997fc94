import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createGateway, defineTool, ModelError, runAgent } from '../../src/index.ts';
import {
  beginStream,
  call,
  chunk,
  completion,
  event,
  events,
  json,
  resultsIn,
  startModel,
  streamed,
  whole,
} from './scripted-model.ts';

const FAKE_SERVER = fileURLToPath(new URL('../acceptance/fake-server.mjs', import.meta.url));

const echo = defineTool({
  name: 'echo',
  description: 'Repeats a text.',
  input: z.object({ text: z.string() }),
  run: ({ text }) => text,
});

async function open(options = { tools: [echo] }) {
  const gateway = await createGateway(options);
  onTestFinished(() => gateway.close());
  return gateway;
}

async function ask({ gateway, ...options }, onEvent = (_event) => {}) {
  const seen = [];
  for await (const item of runAgent({ gateway: gateway ?? (await open()), query: 'Go', ...options })) {
    seen.push(item);
    onEvent(item);
  }
  return seen;
}

/** A tool that ends only when it is aborted. */
function hangingTool(onStart = () => {}) {
  const signals = [];
  const run = (_, { signal }) => {
    signals.push(signal);
    onStart();
    return new Promise(() => {});
  };
  return { signals, tool: defineTool({ name: 'hang', run }) };
}

describe.each([
  ['whole', whole],
  ['streamed', streamed],
])('with %s replies', (_, say) => {
  test("a built-in search and a server's search are each reached by their own name", async () => {
    const gateway = await open({
      mcpServers: {
        academic_mcp: {
          command: process.execPath,
          args: [FAKE_SERVER, '{"id":"scholar","tools":["search"]}'],
        },
      },
      tools: [
        defineTool({
          name: 'search',
          input: z.object({ query: z.string() }),
          run: ({ query }) => `built-in: ${query}`,
        }),
      ],
    });
    const { model, requests, received } = await startModel(
      say(null, [call('a', 'search', { query: 'AI' })]),
      say('Trying papers.', [call('b', 'academic_mcp__search', { query: 'AI' })]),
      say('Two papers found.'),
    );
    const seen = await ask({ gateway, model, query: 'Find AI research papers', instruction: 'Be brief.' });

    expect(received[0]).toMatchObject({
      method: 'POST',
      url: '/v1/chat/completions',
      headers: { authorization: `Bearer ${model.apiKey}` },
    });
    expect(requests[0].tools.map((tool) => tool.function.name).sort()).toEqual([
      'academic_mcp__search',
      'search',
    ]);
    expect(requests[2].messages).toEqual([
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Find AI research papers' },
      { role: 'assistant', content: null, tool_calls: [call('a', 'search', { query: 'AI' })] },
      { role: 'tool', tool_call_id: 'a', content: 'built-in: AI' },
      {
        role: 'assistant',
        content: 'Trying papers.',
        tool_calls: [call('b', 'academic_mcp__search', { query: 'AI' })],
      },
      { role: 'tool', tool_call_id: 'b', content: expect.stringContaining('<scholar ran search>') },
    ]);
    expect(seen.map(({ type }) => type).join(' ')).toMatch(
      /^tool-call tool-result (text )+tool-call tool-result (text )+answer$/,
    );
    expect(seen.at(-1)).toEqual({
      type: 'answer',
      text: 'Two papers found.',
      ending: 'complete',
      usage: { inputTokens: 30, outputTokens: 9, totalTokens: 39 },
    });
  });

  test("a round's calls run at once, are shown as they end, and go back in the order asked", async () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const gateway = await open({ tools: [echo, defineTool({ name: 'wait', run: () => released })] });
    const { model, requests } = await startModel(
      say(null, [call('a', 'wait'), call('b', 'echo', { text: 'quick' })]),
      say('Done'),
    );
    const seen = await ask({ gateway, model }, ({ type }) => type === 'tool-result' && release('slow'));
    expect(seen.filter(({ type }) => type === 'tool-result').map(({ id }) => id)).toEqual(['b', 'a']);
    expect(Object.entries(resultsIn(requests[1]))).toEqual([
      ['a', 'slow'],
      ['b', 'quick'],
    ]);
  });

  test('unknown tools, malformed arguments and failures go back to the model', async () => {
    const fail = defineTool({ name: 'fail', run: () => Promise.reject(new Error('the disk is full')) });
    const { model, requests } = await startModel(
      say(null, [
        call('a', 'ecko'),
        call('b', 'echo', '{"text": "cut'),
        call('c', 'echo', '[1]'),
        call('d', 'echo', { text: 1 }),
        call('e', 'fail', ''),
      ]),
      say('Sorry'),
    );
    await ask({ gateway: await open({ tools: [echo, fail] }), model });
    expect(resultsIn(requests[1])).toEqual({
      a: 'Error: There is no tool named "ecko". Did you mean "echo"?',
      b: 'Error: The arguments must be a JSON object, but were: {"text": "cut',
      c: 'Error: The arguments must be a JSON object, but were: [1]',
      d: expect.stringMatching(/^Error: Invalid arguments: text: .*string/),
      e: 'Error: the disk is full',
    });
    expect(requests[1].messages[1].tool_calls.map((made) => made.function.arguments)).toEqual([
      '{}',
      '{}',
      '{}',
      '{"text":1}',
      '{}',
    ]);
  });

  test('after three rounds the model is asked once more, without tools', async () => {
    const again = (id) => say('Thinking', [call(id, 'echo', { text: id })]);
    const { model, requests } = await startModel(...['a', 'b', 'c', 'd'].map(again));
    const seen = await ask({ model });
    expect(requests.map((request) => 'tools' in request)).toEqual([true, true, true, false]);
    expect(seen.filter(({ type }) => type === 'tool-call').map(({ id }) => id)).toEqual(['a', 'b', 'c']);
    expect(seen.at(-1)).toMatchObject({ type: 'answer', text: 'Thinking', ending: 'iteration-limit' });
  });
});

test('a refused call does not run, and the others do', async () => {
  const ran = [];
  const note = defineTool({
    name: 'note',
    input: z.object({ text: z.string() }),
    run: ({ text }) => void ran.push(text),
  });
  const { model, requests } = await startModel(
    whole(null, [call('a', 'note', { text: 'no' }), call('b', 'note', { text: 'yes' })]),
    whole('Done'),
  );
  await ask({
    gateway: await open({ tools: [note] }),
    model,
    approve: async (proposed) => proposed.arguments.text === 'yes',
  });
  expect(ran).toEqual(['yes']);
  expect(resultsIn(requests[1])).toEqual({ a: 'Error: The user refused this call.', b: 'Done.' });
});

test('arguments that nest without end are malformed', async () => {
  const text = `{"text":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
  const { model, requests } = await startModel(whole(null, [call('a', 'echo', text)]), whole('Done'));
  await ask({ model });
  expect(resultsIn(requests[1]).a).toMatch(/^Error: The arguments must be a JSON object/);
});

test('content that is not text is named to the model', async () => {
  const content = [
    { type: 'image', mimeType: 'image/png', data: 'AAAA' },
    { type: 'resource', resource: { uri: 'note://1', text: 'A note' } },
  ];
  const gateway = await open({
    tools: [defineTool({ name: 'look', run: () => ({ content, structuredContent: { n: 1 } }) })],
  });
  const { model, requests } = await startModel(whole(null, [call('a', 'look')]), whole('Done'));
  await ask({ gateway, model });
  expect(resultsIn(requests[1]).a).toBe('[image image/png]\nA note\n{"n":1}');
});

describe('reading a stream', () => {
  test('text is passed on before the reply ends, even with a character split between packets', async () => {
    const bytes = Buffer.from(event(chunk({ content: '世界' }, 'stop')));
    const split = bytes.indexOf('世') + 1;
    let finish;
    const { model } = await startModel((response) => {
      beginStream(response).write(
        Buffer.concat([
          Buffer.from(`: ping\n\n${event(chunk({ content: 'Hello ' }))}`),
          bytes.subarray(0, split),
        ]),
      );
      finish = () => response.end(bytes.subarray(split));
    });
    const seen = await ask({ model }, ({ text }) => text === 'Hello ' && finish());
    expect(seen.at(-1).text).toBe('Hello 世界');
  });

  test('calls that share an index, lack an id or carry an object are told apart', async () => {
    const { model, requests } = await startModel(
      events([
        chunk({ tool_calls: [{ index: 0, ...call('a', 'echo', { text: 'one' }) }] }),
        chunk({ tool_calls: [{ index: 0, ...call('b', 'echo', { text: 'two' }) }] }),
        chunk(
          { tool_calls: [{ index: 1, function: { name: 'echo', arguments: { text: 'three' } } }] },
          'stop',
        ),
      ]),
      whole('Done'),
    );
    await ask({ model });
    expect(resultsIn(requests[1])).toEqual({ a: 'one', b: 'two', call_0_2: 'three' });
  });

  test('an answer that ran out of tokens says so', async () => {
    const { model } = await startModel(json(completion('Half an', [], 'length')));
    expect((await ask({ model })).at(-1)).toMatchObject({ text: 'Half an', ending: 'token-limit' });
  });
});

describe('when the model fails', () => {
  const busy = (wait) => json({ error: { message: 'Rate limit reached' } }, 429, { 'retry-after': wait });
  const failureOf = (options) =>
    ask(options).then(
      () => expect.unreachable(),
      (error) => error,
    );

  test('a 429 is waited out, by seconds or by date', async () => {
    const { model, requests } = await startModel(
      busy('0.01'),
      busy(new Date(0).toUTCString()),
      whole('Done'),
    );
    expect(await ask({ model })).toMatchObject([
      { type: 'retry', status: 429, seconds: 0.01 },
      { type: 'retry', status: 429, seconds: 0 },
      { type: 'text' },
      { type: 'answer', text: 'Done' },
    ]);
    expect(requests[2]).toEqual(requests[0]);
  });

  test.each([
    ['after three retries', '0', 4, /answered 429: Rate limit reached$/],
    ['at once if the wait is too long', '3600', 1, /asks to wait 3600 s/],
  ])('a 429 is an error %s', async (_, wait, count, message) => {
    const { model, requests } = await startModel(...Array(9).fill(busy(wait)));
    const error = await failureOf({ model });
    expect(error).toBeInstanceOf(ModelError);
    expect(error).toMatchObject({ status: 429, message: expect.stringMatching(message) });
    expect(requests).toHaveLength(count);
  });

  test.each([
    [
      'a refusal',
      json({ error: { message: 'Bad key sk-test-0123456789' } }, 401),
      /answered 401: Bad key \[masked\]$/,
    ],
    [
      'an error in a stream',
      events([{ error: { message: 'sk-test-0123456789 is over quota' } }]),
      /\[masked\] is over quota/,
    ],
    ['a web page', (response) => response.end('<html>Hello</html>'), /not a chat completion: <html>/],
    ['a flood of calls', whole(null, Array(129).fill(call('a', 'echo'))), /more than 128 calls/],
    ['other JSON', json({ status: 'ok' }), /not a chat completion/],
    [
      'a stream that stops short',
      (response) => beginStream(response).end(event(chunk({ content: 'Hal' }))),
      /stream ended/,
    ],
    ['a lost connection', (response) => response.destroy(), /connection was lost/],
  ])('%s is a ModelError without the key', async (_, turn, message) => {
    const { model } = await startModel(turn);
    const error = await failureOf({ model });
    expect(error).toBeInstanceOf(ModelError);
    expect(error.message).toMatch(message);
    expect(JSON.stringify([error, error.stack, error.cause])).not.toContain(model.apiKey);
  });

  test('a reply has a deadline', async () => {
    const { model } = await startModel(() => {});
    await expect(ask({ model: { ...model, timeout: 0.05 } })).rejects.toThrow('timed out after 0.05 s');
  });

  test('bad options are refused before any request', async () => {
    const { model, requests } = await startModel();
    await expect(ask({ model, maximumIterations: 1.5 })).rejects.toThrow('maximumIterations');
    await expect(ask({ model: { ...model, baseUrl: model.baseUrl.replace('http://', '') } })).rejects.toThrow(
      'base URL',
    );
    expect(requests).toEqual([]);
  });
});

describe('cancellation', () => {
  const reason = new Error('enough');

  test('closes the request to the model', async () => {
    const controller = new AbortController();
    let isClosed = false;
    const { model } = await startModel((response) => {
      response.on('close', () => (isClosed = true));
      beginStream(response).write(event(chunk({ content: 'Hm' })));
    });
    await expect(ask({ model, signal: controller.signal }, () => controller.abort(reason))).rejects.toBe(
      reason,
    );
    await expect.poll(() => isClosed).toBe(true);
  });

  test('reaches a running tool', async () => {
    const controller = new AbortController();
    const { tool, signals } = hangingTool(() => controller.abort(reason));
    const { model, requests } = await startModel(whole(null, [call('a', 'hang')]));
    await expect(
      ask({ gateway: await open({ tools: [tool] }), model, signal: controller.signal }),
    ).rejects.toBe(reason);
    expect(signals[0].aborted).toBe(true);
    expect(requests).toHaveLength(1);
  });

  test('ends the wait after a 429, and for an approval', async () => {
    const { model } = await startModel(
      json({}, 429, { 'retry-after': '60' }),
      whole(null, [call('a', 'echo')]),
    );
    const [first, second] = [new AbortController(), new AbortController()];
    await expect(ask({ model, signal: first.signal }, () => first.abort(reason))).rejects.toBe(reason);
    const approve = () => new Promise(() => second.abort(reason));
    await expect(ask({ model, approve, signal: second.signal })).rejects.toBe(reason);
  });

  test('follows from leaving the loop', async () => {
    const { tool, signals } = hangingTool();
    const gateway = await open({ tools: [tool, echo] });
    const { model } = await startModel(whole(null, [call('a', 'hang'), call('b', 'echo', { text: 'x' })]));
    for await (const { type } of runAgent({ gateway, model, query: 'Go' })) if (type === 'tool-result') break;
    await expect.poll(() => signals[0]?.aborted).toBe(true);
  });
});

test('no call of a reply that was cut off runs', async () => {
  const { model, requests } = await startModel(json(completion(null, [call('1', 'echo', '')], 'length')));
  const seen = await ask({ model });
  expect([seen.map(({ type }) => type), requests.length]).toEqual([['answer'], 1]);
});

test.each([
  [
    'the name in every chunk',
    ['{"text":"1"}', ''].map((text) => ({ index: 0, function: { name: 'echo', arguments: text } })),
    ['1'],
  ],
  [
    'a name in pieces',
    [
      { index: 0, id: 'a', function: { name: 'ec' } },
      { index: 0, function: { name: 'ho', arguments: '{"text":"1"}' } },
    ],
    ['1'],
  ],
  [
    'calls with no id or index',
    ['1', '2'].map((text) => ({ function: { name: 'echo', arguments: JSON.stringify({ text }) } })),
    ['1', '2'],
  ],
])('a stream may hold %s', async (_, parts, results) => {
  const chunks = [...parts.map((part) => chunk({ tool_calls: [part] })), chunk({}, 'tool_calls')];
  const { model, requests } = await startModel(events(chunks), whole([{ type: 'text', text: 'Done' }]));
  expect((await ask({ model })).at(-1)).toMatchObject({ text: 'Done' });
  expect(Object.values(resultsIn(requests[1]))).toEqual(results);
});
