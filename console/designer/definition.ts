import type { Catalog } from '../../src/admin/shapes.ts';
import { asObject, asText, type JsonObject } from '../../src/model/json.ts';
import type { Primitive } from '../../src/model/selection.ts';

// A remote proxy cannot hold x-tyk-mcp-server. Its ticks are `allow` and `block` under middleware.mcpTools.

const settingsOf = (definition: JsonObject): JsonObject => asObject(definition['x-tyk-api-gateway']);
const middlewareOf = (definition: JsonObject): JsonObject => asObject(settingsOf(definition).middleware);
const isOn = (setting: JsonObject[string]): boolean => asObject(setting).enabled === true;

export const isRemote = (definition: JsonObject): boolean =>
  asText(asObject(settingsOf(definition).upstream).url)?.startsWith('tyk://') === false;

/** The overrides in a Tyk proxy's definition. Its one source has the proxy's id. */
export function overridesIn(id: string, definition: JsonObject): Catalog['sources'] {
  if (!isRemote(definition))
    return [{ id, primitives: (asObject(definition['x-tyk-mcp-server']).primitives ?? []) as Primitive[] }];
  const primitives = Object.entries(asObject(middlewareOf(definition).mcpTools)).flatMap(([tool, value]) => {
    const { allow, block } = asObject(value);
    return isOn(allow) || isOn(block) ? [{ source: { tool }, allow: !isOn(block) }] : [];
  });
  return [{ id, primitives }];
}

export function withOverrides(definition: JsonObject, primitives: readonly Primitive[]): JsonObject {
  if (!isRemote(definition)) return { ...definition, 'x-tyk-mcp-server': { primitives } };
  const tools = new Map<string, JsonObject>();
  for (const [name, value] of Object.entries(asObject(middlewareOf(definition).mcpTools))) {
    const { allow: _allow, block: _block, ...others } = asObject(value);
    if (Object.keys(others).length > 0) tools.set(name, others);
  }
  for (const { source, allow } of primitives)
    tools.set(source.tool!, { ...tools.get(source.tool!), [allow ? 'allow' : 'block']: { enabled: true } });
  const middleware = { ...middlewareOf(definition), mcpTools: Object.fromEntries(tools) };
  return { ...definition, 'x-tyk-api-gateway': { ...settingsOf(definition), middleware } };
}

export interface Outline {
  id: string;
  /** A remote MCP server's. For an API the gateway fills in the adapter target. */
  url?: string;
  needsKey: boolean;
  /** A header for the upstream, such as its credential. */
  header?: { name: string; value: string };
}

export const newDefinition = ({ id, url, needsKey, header }: Outline): JsonObject => ({
  openapi: '3.0.3',
  info: { title: id, version: '1' },
  paths: {},
  'x-tyk-api-gateway': {
    info: { id, name: id, state: { active: true } },
    server: {
      listenPath: { value: `/${id}/`, strip: true },
      authentication: needsKey ? { enabled: true } : undefined,
    },
    upstream: { url },
    middleware: header && { global: { transformRequestHeaders: { enabled: true, add: [header] } } },
  },
});
