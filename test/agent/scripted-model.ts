import { startUpstream } from '../support/upstream.ts';

const USAGE = { prompt_tokens: 10, completion_tokens: 3, total_tokens: 13 };
const HEAD = { id: 'chatcmpl-1', created: 1, model: 'scripted' };

export const call = (id, name, args = {}) => ({
  id,
  type: 'function',
  function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
});

const finishOf = (calls) => (calls.length > 0 ? 'tool_calls' : 'stop');

export const completion = (content, calls = [], finish_reason = finishOf(calls)) => ({
  ...HEAD,
  object: 'chat.completion',
  choices: [
    {
      index: 0,
      finish_reason,
      logprobs: null,
      message: { role: 'assistant', content, refusal: null, ...(calls.length > 0 && { tool_calls: calls }) },
    },
  ],
  usage: USAGE,
});

export const chunk = (delta, finish_reason = null) => ({
  ...HEAD,
  object: 'chat.completion.chunk',
  choices: [{ index: 0, delta, finish_reason }],
});

/** The same turn in pieces: text by the word, and the halves of all calls' arguments interleaved. */
export const chunksOf = (content, calls = []) => [
  chunk({ role: 'assistant', content: '' }),
  ...(content?.split(/(?<= )/) ?? []).map((word) => chunk({ content: word })),
  ...calls.map(({ function: { name, arguments: args }, ...rest }, index) =>
    chunk({ tool_calls: [{ index, ...rest, function: { name, arguments: args.slice(0, 3) } }] }),
  ),
  ...calls.map(({ function: { arguments: args } }, index) =>
    chunk({ tool_calls: [{ index, function: { arguments: args.slice(3) } }] }),
  ),
  chunk({}, finishOf(calls)),
  { ...chunk({}), choices: [], usage: USAGE },
];

export const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
export const beginStream = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });

// A turn is a function that answers one request.
export const json =
  (body, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
export const events = (chunks) => (response) =>
  beginStream(response).end(`${chunks.map(event).join('')}data: [DONE]\n\n`);
export const whole = (content, calls = []) => json(completion(content, calls));
export const streamed = (content, calls = []) => events(chunksOf(content, calls));

/** A chat-completions server on loopback that plays these turns in order. */
export async function startModel(...turns) {
  const requests = [];
  const { url, received } = await startUpstream((request, response) => {
    const turn = turns[requests.length] ?? json({ error: { message: 'the script has ended' } }, 400);
    requests.push(JSON.parse(request.body));
    turn(response);
  });
  return {
    model: { name: 'scripted', baseUrl: `${url}/v1`, apiKey: 'sk-test-0123456789' },
    requests,
    received,
  };
}

/** What the model was told of its calls in a request, by the id of each. */
export const resultsIn = ({ messages }) =>
  Object.fromEntries(messages.filter(({ role }) => role === 'tool').map((m) => [m.tool_call_id, m.content]));
