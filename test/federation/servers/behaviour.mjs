// What the servers of both eras do. `peer` holds the few things that differ between the official SDKs.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';

export const NAME = process.env.SERVER_NAME ?? 'one';
export const OPTIONS = {
  instructions: `Ask ${NAME} nicely.`,
  capabilities: {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    completions: {},
    logging: {},
  },
};

const tool = (name, rest) => ({ name, inputSchema: { type: 'object' }, ...rest });
const say = (text) => ({ content: [{ type: 'text', text }] });
const tools = [
  tool('echo', {
    title: 'Echo',
    inputSchema: {
      type: 'object',
      properties: { text: { type: 'string' }, region: { type: 'string', 'x-mcp-header': 'Region' } },
      required: ['text'],
    },
    outputSchema: { type: 'object', properties: { text: { type: 'string' } } },
    annotations: { readOnlyHint: true },
    _meta: { 'example.com/owner': 'tests' },
  }),
  ...['work', 'ask', 'wait', 'state', 'grow', 'touch', 'fail', 'meta'].map((name) => tool(name)),
];
const state = { pid: process.pid, waiting: 0, cancelled: 0 };
export const counts = { opened: 0, closed: 0 };

const QUESTIONS = {
  elicitation: (message) => ({
    method: 'elicitation/create',
    params: { message, requestedSchema: { type: 'object', properties: { reply: { type: 'string' } } } },
  }),
  sampling: (text) => ({
    method: 'sampling/createMessage',
    params: { messages: [{ role: 'user', content: { type: 'text', text } }], maxTokens: 10 },
  }),
  roots: () => ({ method: 'roots/list' }),
};

const failure = (code, message, data) => Object.assign(new Error(message), { code, data });

/** The handlers of one session, by method. */
export function createHandlers() {
  const session = randomUUID();
  const run = {
    echo: ({ text }) => ({ ...say(`${NAME}: ${text}`), structuredContent: { text }, _meta: { kept: true } }),
    async work({ text }, peer, meta) {
      await peer.log('debug', `detail of ${text}`);
      await peer.log('warning', `warning of ${text}`);
      for (const progress of [1, 2]) {
        const params = { progressToken: meta.progressToken, progress, total: 2, message: text };
        await peer.notify({ method: 'notifications/progress', params });
      }
      // The official clients drop progress that reaches them in one read with the result.
      await new Promise((resolve) => setTimeout(resolve, 200));
      return say(`done with ${text}`);
    },
    ask: ({ kind, text }, peer) => peer.ask(QUESTIONS[kind](text), (answer) => say(JSON.stringify(answer))),
    async wait(_, peer) {
      state.waiting++;
      if (!peer.signal.aborted) await once(peer.signal, 'abort');
      state.cancelled++;
      return say('cancelled');
    },
    state: () => say(JSON.stringify({ ...state, ...counts, session })),
    async grow({ name }, peer) {
      tools.push(tool(name));
      await peer.toolsChanged();
      return say('grown');
    },
    async touch({ uri }, peer) {
      await peer.resourceUpdated(uri);
      return say('touched');
    },
    fail: () => Promise.reject(failure(4711, 'out of tea', { cups: 0 })),
    meta: (_, _peer, meta) => say(JSON.stringify(meta)),
  };
  return {
    'tools/list': () => ({ tools }),
    'tools/call': ({ name, arguments: args = {}, _meta = {} }, peer) => run[name](args, peer, _meta),
    'prompts/list': () => ({ prompts: [{ name: 'review', arguments: [{ name: 'topic', required: true }] }] }),
    'prompts/get': ({ name, arguments: { topic } }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: `${NAME}: ${name} ${topic}` } }],
    }),
    'resources/list': () => ({
      resources: [
        { name: 'Style Guide', uri: `notes://${NAME}/guide` },
        { name: 'Readme', uri: 'file:///readme.md' },
      ],
    }),
    'resources/templates/list': () => ({
      resourceTemplates: [{ name: 'Page', uriTemplate: `notes://${NAME}/pages/{page}` }],
    }),
    'resources/read': ({ uri }) =>
      uri.endsWith('/missing')
        ? Promise.reject(failure(-32002, 'Resource not found', { uri }))
        : { contents: [{ uri, text: `${NAME}: ${uri}` }] },
    'completion/complete': ({ ref, argument }) => ({
      completion: { values: [`${NAME}: ${ref.name ?? ref.uri} ${argument.value}`] },
    }),
  };
}
