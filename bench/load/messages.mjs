const CLIENT = { name: 'bench', version: '1' };

export const PROTOCOL = { legacy: '2025-11-25', modern: '2026-07-28' };
export const INITIALIZE = { protocolVersion: PROTOCOL.legacy, capabilities: {}, clientInfo: CLIENT };
export const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
export const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': PROTOCOL.modern,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT,
};

let lastId = 0;

/** No two requests share an id, since one peer routes answers by id across all its sessions. */
export const requestOf = (method, params) => ({ jsonrpc: '2.0', id: ++lastId, method, params });

export function resultOf(answer, request) {
  if (answer?.id === request.id && answer.result && !answer.result.isError) return answer.result;
  throw new Error(`${request.method} got the answer ${JSON.stringify(answer)?.slice(0, 300)}`);
}

/** Every page of the list. */
export async function listTools(client) {
  const tools = [];
  let cursor;
  do {
    const page = await client.request('tools/list', { cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return tools;
}
