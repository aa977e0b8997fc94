// The server that the conformance suite expects, on the official SDK. `node fixture.mjs modern|legacy` prints its URL.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  INVALID_PARAMS,
  ProtocolError,
  ResourceNotFoundError,
  Server,
} from '@modelcontextprotocol/server';
import { ask, form } from './asking-tools.mjs';
import { embedded, image, object, PNG, said, STRING, text } from './content.mjs';
import { TOOLS } from './tools.mjs';

const WATCHED = 'test://watched-resource';

const saying = (...contents) => ({ messages: contents.map((content) => ({ role: 'user', content })) });

const prompts = {
  test_simple_prompt: { run: () => saying(text('This is a simple prompt for testing.')) },
  test_prompt_with_arguments: {
    takes: ['arg1', 'arg2'],
    run: ({ arg1, arg2 }) => saying(text(`Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`)),
  },
  test_prompt_with_embedded_resource: {
    takes: ['resourceUri'],
    run: ({ resourceUri }) => saying(embedded(resourceUri, 'Some text.'), text('Read the resource above.')),
  },
  test_prompt_with_image: { run: () => saying(image, text('Describe the image above.')) },
  test_input_required_result_prompt: {
    run(_args, context) {
      const result = ask(context, { user_context: form('In what context?', { context: STRING }) });
      return result.content ? saying(...result.content) : result;
    },
  },
};

const resources = new Map([
  [
    'test://static-text',
    { mimeType: 'text/plain', text: 'This is the content of the static text resource.' },
  ],
  ['test://static-binary', { mimeType: 'image/png', blob: PNG }],
  [WATCHED, { mimeType: 'text/plain', text: 'This may change.' }],
]);

function read({ uri }) {
  const id = /^test:\/\/template\/(\w+)\/data$/.exec(uri)?.[1];
  const content = id ? { mimeType: 'application/json', text: JSON.stringify({ id }) } : resources.get(uri);
  if (!content) throw new ResourceNotFoundError(uri);
  return { contents: [{ uri, ...content }] };
}

/** Each call really changes the list, since a gateway passes on only a change that it sees. */
const growing = (list, model, announce) => ({
  run() {
    list[`added_${Object.keys(list).length}`] = model;
    announce();
    return said('Changed.');
  },
});

const tools = { ...TOOLS };
tools.test_trigger_tool_change = growing(tools, TOOLS.test_simple_text, () => notify.toolsChanged());
tools.test_trigger_prompt_change = growing(prompts, prompts.test_simple_prompt, () =>
  notify.promptsChanged(),
);
tools.touch_watched_resource = {
  run() {
    notify.resourceUpdated(WATCHED);
    return said('Touched.');
  },
};

const describe = (list, rest) =>
  Object.entries(list).map(([name, item]) => ({
    name,
    description: name.replaceAll('_', ' '),
    ...rest(item),
  }));

const running = (list) => (params, context) => {
  if (!Object.hasOwn(list, params.name))
    throw new ProtocolError(INVALID_PARAMS, `Unknown name: ${params.name}`);
  return list[params.name].run(params.arguments ?? {}, context);
};

const HANDLERS = {
  'tools/list': () => ({ tools: describe(tools, ({ inputSchema = object({}) }) => ({ inputSchema })) }),
  'tools/call': running(tools),
  'prompts/list': () => ({
    prompts: describe(prompts, ({ takes = [] }) => ({
      arguments: takes.map((name) => ({ name, required: true })),
    })),
  }),
  'prompts/get': running(prompts),
  'resources/list': () => ({
    resources: [...resources].map(([uri, { mimeType }]) => ({
      uri,
      name: uri.slice(7),
      description: uri,
      mimeType,
    })),
  }),
  'resources/templates/list': () => ({
    resourceTemplates: [
      { uriTemplate: 'test://template/{id}/data', name: 'template', description: 'Data by id' },
    ],
  }),
  'resources/read': read,
  'resources/subscribe': () => ({}),
  'resources/unsubscribe': () => ({}),
  'completion/complete': ({ argument }) => ({
    completion: { values: ['paris', 'park', 'rome'].filter((value) => value.startsWith(argument.value)) },
  }),
};

function createFixture() {
  const capabilities = {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    completions: {},
    logging: {},
  };
  const server = new Server({ name: 'fixture', version: '1.0.0' }, { capabilities });
  for (const [method, answer] of Object.entries(HANDLERS)) {
    server.setRequestHandler(method, (request, context) => answer(request.params, context));
  }
  return server;
}

function serveModern() {
  const handler = createMcpHandler(createFixture, { legacy: 'reject' });
  return { handle: toNodeHandler(handler), notify: handler.notify };
}

function serveLegacy() {
  const sessions = new Map();
  const toAll = (send) => (uri) => sessions.forEach(({ server }) => send(server, uri).catch(() => {}));

  async function handle(request, response) {
    const id = request.headers['mcp-session-id'];
    if (id)
      return sessions.get(id)?.transport.handleRequest(request, response) ?? response.writeHead(404).end();
    const server = createFixture();
    const transport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => sessions.set(opened, { server, transport }),
      onsessionclosed: (closed) => sessions.delete(closed),
    });
    await server.connect(transport);
    return transport.handleRequest(request, response);
  }

  const notify = {
    toolsChanged: toAll((server) => server.sendToolListChanged()),
    promptsChanged: toAll((server) => server.sendPromptListChanged()),
    resourceUpdated: toAll((server, uri) => server.sendResourceUpdated({ uri })),
  };
  return { handle, notify };
}

const { handle, notify } = process.argv[2] === 'legacy' ? serveLegacy() : serveModern();
const listener = createServer(handle).listen(0, '127.0.0.1', () => {
  console.error(`The fixture is listening on http://127.0.0.1:${listener.address().port}`);
});
