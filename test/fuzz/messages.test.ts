import { once } from 'node:events';
import { request } from 'node:http';
import { PassThrough } from 'node:stream';
import { onTestFinished, test } from 'vitest';
import { openGateway } from '../../src/create-gateway.ts';
import { asMessage, parseMessage } from '../../src/protocol/message.ts';
import { serveStdio } from '../../src/server/stdio.ts';
import { CLAIMS, initialize, openSession, rpc } from '../server/support.ts';
import { ERAS } from '../support/clients.ts';
import { bodyOf, documentOf, parameter } from '../support/documents.ts';
import { startUpstream } from '../support/upstream.ts';
import { checkWords, fuzz, LIMIT } from './cases.ts';
import { ASIDES, OTHER_ANSWERS, RESULTS, startMcpServer } from './mcp-server.ts';
import { asJson, createWriter } from './mutate.ts';

const ANSWER_MS = 20_000;
const call = (name, args) => rpc('tools/call', { name, arguments: args, _meta: { progressToken: 1 } });

const LISTS = ['tools', 'prompts', 'resources', 'resources/templates'].map((kind) => rpc(`${kind}/list`));
const RELAYED = [
  call('echo', { text: 'hello' }),
  call('prompt__greet', { who: 'you' }),
  call('resource__one', {}),
  rpc('prompts/get', { name: 'greet', arguments: { who: 'you' } }),
  rpc('resources/read', { uri: 'note://all/7' }),
  rpc('completion/complete', {
    ref: { type: 'ref/prompt', name: 'greet' },
    argument: { name: 'who', value: '' },
  }),
];
const OWN = [
  initialize('2025-03-26', { elicitation: {}, roots: { listChanged: true } }),
  call('putOrder', { id: '7', page: '2', note: 'a' }),
  call('search_tools', { query: 'order', limit: 3 }),
  call('describe_tool', { name: 'echo' }),
  call('call_tool', { name: 'putOrder', arguments: { id: '7' } }),
  rpc('tools/list', { cursor: 'a' }),
  rpc('server/discover'),
  rpc('logging/setLevel', { level: 'debug' }),
  rpc('resources/subscribe', { uri: 'note://one' }),
  rpc('subscriptions/listen', {
    notifications: { toolsListChanged: true, resourceSubscriptions: ['note://one'] },
  }),
  { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 9, reason: 'a' } },
  { jsonrpc: '2.0', id: 'q', result: { action: 'accept' } },
  { jsonrpc: '2.0', id: 'q', error: { code: -1, message: 'No.' } },
];

const inEra = (era, message) =>
  era === 'modern' && message.params
    ? { ...message, params: { ...message.params, _meta: { ...CLAIMS, ...message.params._meta } } }
    : message;

/** `checkLog` throws if the gateway has met an exception that it did not expect. */
async function gatewayOf(sources, settings = {}) {
  const lines = [];
  const log = { info() {}, warn: (line) => lines.push(line), error: (line) => lines.push(new Error(line)) };
  const options = { sources, resourcesAsTools: true, promptsAsTools: true, ...settings };
  const assembly = await openGateway({ inputs: [], options }, { log, lock: 'record', watch: false });
  const { diagnostics } = await assembly.gateway.started();
  lines.push(...diagnostics.map(({ message }) => message));
  function checkLog() {
    for (const line of lines.splice(0)) {
      if (line instanceof Error) throw line;
      checkWords(line);
    }
  }
  return { ...assembly, log, checkLog, proxy: assembly.gateway.proxies.get('default') };
}

/** Checks that a text is JSON-RPC, and tells which kind. */
function kindOf(text) {
  const messages = [parseMessage(text)].flat().map(asMessage);
  for (const { error, result } of messages) {
    if (error || result?.isError) checkWords(error?.message ?? text);
  }
  return messages[0].error || messages[0].result?.isError ? 'refused' : 'answered';
}

/** A stream is read as far as its first message. */
async function post(url, body, headers) {
  const all = { 'content-type': 'application/json', ...headers };
  const outgoing = request(url, { method: 'POST', headers: all, signal: AbortSignal.timeout(ANSWER_MS) });
  const [response] = await once(outgoing.end(body), 'response');
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) {
    const event = /^data: (.*)\n\n/ms.exec((text += chunk));
    if (event) return kindOf(event[1].split('\n')[0]);
  }
  return response.statusCode === 202 ? 'accepted' : kindOf(text);
}

/** Gives every line that a stdio server writes for these, up to its end. */
async function pipe({ proxy, log }, lines, count = 0) {
  const [input, output] = [new PassThrough(), new PassThrough({ encoding: 'utf8' })];
  const server = serveStdio(proxy, input, output, log);
  let text = '';
  const answered = new Promise<void>((resolve) => {
    output.on('data', (chunk) => {
      if (((text += chunk).match(/^\{"jsonrpc":"2.0","id":1,/gm)?.length ?? 0) >= count) resolve();
    });
  });
  input.write(lines.map((line) => `${line}\n`).join(''));
  if (count > 0)
    await Promise.race([answered, once(output, 'close', { signal: AbortSignal.timeout(ANSWER_MS) })]);
  input.end();
  await server.done;
  return text.split('\n').slice(0, -1);
}

async function openShop(era) {
  const putOrder = {
    operationId: 'putOrder',
    parameters: [parameter('id', 'path'), parameter('page')],
    requestBody: bodyOf('note'),
  };
  const api = { openapi: documentOf({ 'PUT /orders/{id}': putOrder }), baseUrl: (await startUpstream()).url };
  const notes = { url: (await startMcpServer(era)).url, transport: 'http' };
  const gateway = await gatewayOf({ api, notes }, { search: true });
  onTestFinished(() => gateway.close());
  return gateway;
}

test.each(ERAS)('messages of a %s client', LIMIT, async (era) => {
  const gateway = await openShop(era);
  const url = `${await gateway.listen({ port: 0 })}/mcp`;
  const session = await openSession(url, { version: '2025-03-26' });
  const messages = [...LISTS, ...RELAYED, ...OWN].map((message) => inEra(era, message));
  const write = createWriter(messages);
  const batch = [rpc('ping', {}, 2), RELAYED[0], OWN.at(-1)];
  const headersOf = ({ method = '', params = {} }) => ({
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    'mcp-name': params.name ?? params.uri ?? '',
  });
  await fuzz(700, ['answered', 'refused', 'accepted'], async (random, show) => {
    const message = random.chance(0.1) ? batch : random.pick(messages);
    const text = show(write(message, random));
    const outcome = random.chance(0.7)
      ? await post(url, text, era === 'modern' ? headersOf(message) : session)
      : (await pipe(gateway, [asJson(OWN[0]), text])).map(kindOf).at(-1);
    gateway.checkLog();
    return outcome;
  });
});

const write = createWriter([
  ...Object.values(RESULTS).map((result) => ({ result })),
  ...OTHER_ANSWERS,
  ...ASIDES,
]);

/** Puts requests to a gateway as a client of either era, and checks that each is answered. */
async function ask(gateway, requests, random) {
  const era = random.pick(ERAS);
  const lines = await pipe(
    gateway,
    requests.map((message) => asJson(inEra(era, message))),
    requests.length,
  );
  gateway.checkLog();
  return lines.map(kindOf).includes('refused') ? 'refused' : 'answered';
}

test.each(ERAS)('answers of a %s server to calls', LIMIT, async (era) => {
  let spoil;
  const { url } = await startMcpServer(era, (method, answer) =>
    spoil && /call|get|read|complete/.test(method) ? spoil(answer) : asJson(answer),
  );
  const gateway = await gatewayOf({ notes: { url, transport: 'http' } });
  onTestFinished(() => gateway.close());
  await fuzz(400, ['answered', 'refused'], (random, show) => {
    spoil = (answer) => {
      const other = { jsonrpc: '2.0', id: answer.id, ...random.pick(OTHER_ANSWERS) };
      if (random.chance(0.2)) return [show(write(random.pick(ASIDES), random)), asJson(answer)];
      const text = show(write(random.chance(0.2) ? other : answer, random));
      return random.chance(0.3) ? [text] : text;
    };
    return ask(gateway, [random.pick(RELAYED)], random);
  });
});

test.each(ERAS)('the handshake and lists of a %s server', LIMIT, async (era) => {
  const methods = Object.keys(RESULTS).filter((method) => method.endsWith('/list'));
  methods.push('tools/list', era === 'modern' ? 'server/discover' : 'initialize');
  let spoil;
  const { url, received } = await startMcpServer(era, (method, answer) => spoil(method, answer));
  await fuzz(80, ['answered', 'refused'], async (random, show) => {
    let spoilt = random.pick(methods);
    spoil = (method, answer) => {
      if (method !== spoilt) return asJson(answer);
      spoilt = undefined;
      return show(write(answer, random));
    };
    received.length = 0;
    const gateway = await gatewayOf({ notes: { url, transport: 'http' } });
    return ask(gateway, [initialize(), ...LISTS, ...RELAYED], random).finally(() => gateway.close());
  });
});
