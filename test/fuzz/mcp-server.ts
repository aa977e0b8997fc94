import { startUpstream } from '../support/upstream.ts';
import { asJson } from './mutate.ts';

const text = { type: 'text', text: 'hello', annotations: { priority: 1 } };
const image = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
const link = { type: 'resource_link', uri: 'note://one', name: 'one' };
const contents = [{ uri: 'note://one', mimeType: 'text/plain', text: 'one' }];
const capabilities = { tools: {}, prompts: {}, resources: {}, completions: {}, logging: {} };
const serverInfo = { name: 'notes', version: '1' };

export const TOOL = {
  name: 'echo',
  title: 'Echo',
  description: 'Gives its text back.',
  inputSchema: {
    type: 'object',
    properties: { text: { type: 'string' }, region: { type: 'string', 'x-mcp-header': 'Region' } },
    required: ['text'],
  },
  outputSchema: { type: 'object', properties: { text: { type: 'string' } } },
  annotations: { readOnlyHint: true },
};

export const RESULTS = {
  initialize: { protocolVersion: '2025-11-25', capabilities, serverInfo, instructions: 'Take notes.' },
  'server/discover': { supportedVersions: ['2026-07-28'], capabilities, instructions: 'Take notes.' },
  'tools/list': { tools: [TOOL, { name: 'a b', inputSchema: { type: 'object' } }], cacheScope: 'private' },
  'prompts/list': { prompts: [{ name: 'greet', arguments: [{ name: 'who', required: true }] }] },
  'resources/list': { resources: [{ uri: 'note://one', name: 'one', mimeType: 'text/plain', size: 3 }] },
  'resources/templates/list': { resourceTemplates: [{ uriTemplate: 'note://all/{id}{?q}', name: 'any' }] },
  'tools/call': {
    content: [text, image, link, { type: 'resource', resource: contents[0] }],
    structuredContent: { text: 'hello' },
    isError: false,
    _meta: { a: 1 },
  },
  'prompts/get': { description: 'A greeting.', messages: [{ role: 'user', content: text }] },
  'resources/read': { contents, ttlMs: 5 },
  'completion/complete': { completion: { values: ['a'], total: 1, hasMore: false } },
  ping: {},
};

/** What a server may send in place of a result, and before it. */
export const OTHER_ANSWERS = [
  { error: { code: -32602, message: 'No.', data: { supported: ['2025-11-25'] } } },
  {
    result: {
      resultType: 'input_required',
      inputRequests: { a: { method: 'elicitation/create', params: { message: '?' } } },
      requestState: 'state',
    },
  },
];
export const ASIDES = [
  { method: 'notifications/progress', params: { progressToken: 1, progress: 1, total: 2 } },
  { method: 'notifications/message', params: { level: 'error', logger: 'a', data: { a: 1 } } },
  { method: 'notifications/resources/updated', params: { uri: 'note://one' } },
  { method: 'notifications/cancelled', params: { requestId: 1 } },
  { id: 'q', method: 'roots/list', params: {} },
  { id: 'q', method: 'ping' },
].map((message) => ({ jsonrpc: '2.0', ...message }));

/** A server of one era. `write` gives the text of an answer, or the texts of a stream. */
export function startMcpServer(era, write = (_method, answer): string | string[] => asJson(answer)) {
  return startUpstream(({ method: verb, body }, response) => {
    if (verb !== 'POST') return response.writeHead(405).end();
    const { id, method } = JSON.parse(body);
    if (id === undefined || method === undefined) return response.writeHead(202).end();
    const isKnown = method in RESULTS && (era === 'modern' || method !== 'server/discover');
    const outcome = isKnown
      ? { result: { ...(era === 'modern' && { resultType: 'complete' }), ...RESULTS[method] } }
      : { error: { code: -32601, message: 'Method not found' } };
    const written = write(method, { jsonrpc: '2.0', id, ...outcome });
    const isStream = Array.isArray(written);
    return response
      .writeHead(200, { 'content-type': isStream ? 'text/event-stream' : 'application/json' })
      .end(isStream ? written.map((data) => `data: ${data}\n\n`).join('') : written);
  });
}
