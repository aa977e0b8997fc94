import { asObject, isObject, type JsonObject } from '../model/json.ts';
import { INVALID_PARAMS, RpcError } from '../model/rpc-error.ts';
import { LATEST_LEGACY_VERSION, LEGACY_VERSIONS } from '../protocol/codec.ts';

/** What `initialize` settles for a legacy session. */
export type Terms = { readonly version: string; readonly capabilities: JsonObject };

export const DEFAULT_TERMS: Terms = { version: LATEST_LEGACY_VERSION, capabilities: {} };

/** The client's capabilities that the gateway can carry, with their options. Keeping no others keeps a session id short. */
const CARRIED = { elicitation: ['form', 'url'], sampling: ['context', 'tools'], roots: [] };

export function negotiate({ protocolVersion, capabilities }: JsonObject = {}): Terms {
  if (typeof protocolVersion !== 'string') {
    throw new RpcError(
      INVALID_PARAMS,
      `initialize needs a "protocolVersion", such as "${LATEST_LEGACY_VERSION}".`,
    );
  }
  const carried: JsonObject = {};
  for (const [name, options] of Object.entries<string[]>(CARRIED)) {
    const declared = asObject(capabilities)[name];
    if (!isObject(declared)) continue;
    carried[name] = Object.fromEntries(
      options.filter((option) => declared[option]).map((option) => [option, {}]),
    );
  }
  const version = LEGACY_VERSIONS.includes(protocolVersion) ? protocolVersion : LATEST_LEGACY_VERSION;
  return { version, capabilities: carried };
}

export function canAnswer({ capabilities }: Terms, method: string, params: JsonObject): boolean {
  const { elicitation, sampling, roots } = capabilities;
  switch (method) {
    case 'elicitation/create':
      if (!isObject(elicitation)) return false;
      // A client that names no mode takes forms.
      return params.mode === 'url' ? 'url' in elicitation : 'form' in elicitation || !('url' in elicitation);
    case 'sampling/createMessage':
      return isObject(sampling) && (params.tools === undefined || 'tools' in sampling);
    default:
      return method === 'roots/list' && isObject(roots);
  }
}
