import type { Address } from '../catalog/resources.ts';
import type { Call, Caller } from '../model/call.ts';
import { asList, asObject, asText, type JsonObject } from '../model/json.ts';
import type { Door } from '../model/proxy.ts';
import { quote } from '../model/quote.ts';
import { INTERNAL_ERROR, INVALID_PARAMS, RESOURCE_NOT_FOUND, RpcError } from '../model/rpc-error.ts';
import { admit, limitTime, outageOf } from './call-tool.ts';
import type { ProxySnapshot } from './snapshot.ts';

const isDown = (source: string): RpcError =>
  new RpcError(INTERNAL_ERROR, `The source ${quote(source)} is down. Try again later.`);

const notFound = (uri: string): RpcError => new RpcError(RESOURCE_NOT_FOUND, 'Resource not found', { uri });

/** Where this caller may ask for a resource. Never empty. */
export function addressesFor(snapshot: ProxySnapshot, uri: string, caller: Caller): Address[] {
  const addresses = snapshot.resources.locate(uri).filter(({ subject }) => caller.rights.allows(subject));
  if (addresses.length === 0) throw notFound(uri);
  return addresses;
}

function promptFor(snapshot: ProxySnapshot, name: string, caller: Caller): Address {
  const route = snapshot.prompts.get(name);
  if (route && caller.rights.allows(route.subject)) return route;
  const outage = outageOf(snapshot, 'prompts', name, caller);
  if (outage) throw new RpcError(INTERNAL_ERROR, outage);
  throw new RpcError(INVALID_PARAMS, `Unknown prompt: ${name.slice(0, 128)}`);
}

async function ask(
  snapshot: ProxySnapshot,
  source: string,
  method: string,
  params: JsonObject,
  call: Call,
): Promise<JsonObject> {
  const shared = snapshot.sources.get(source);
  if (!shared?.source.request) throw isDown(source);
  shared.hold();
  try {
    return await shared.source.request(method, params, call);
  } finally {
    shared.release();
  }
}

async function read(
  snapshot: ProxySnapshot,
  [address, ...others]: Address[],
  params: JsonObject,
  call: Call,
): Promise<JsonObject> {
  const { name, plainName } = address!.subject;
  try {
    const result = await ask(
      snapshot,
      address!.source,
      'resources/read',
      { ...params, uri: plainName },
      call,
    );
    if (name === plainName || !result.contents) return result;
    const contents = asList(result.contents).map(asObject);
    return {
      ...result,
      contents: contents.map((content) => (content.uri === plainName ? { ...content, uri: name } : content)),
    };
  } catch (error) {
    if (!(error instanceof RpcError) || others.length === 0 || call.isCancelled) throw error;
    // If no source has it, one that could not tell is the greater news.
    return read(snapshot, others, params, call).catch((later: unknown) => {
      throw error.code === RESOURCE_NOT_FOUND ? later : error;
    });
  }
}

/** Passes `prompts/get`, `resources/read` or `completion/complete` to its source, under the source's own names. */
export async function relay(
  snapshot: ProxySnapshot,
  door: Door,
  method: string,
  params: JsonObject,
  call: Call,
): Promise<JsonObject> {
  const isCompletion = method === 'completion/complete';
  const target = isCompletion ? asObject(params.ref) : params;
  const key = method === 'prompts/get' || target.type === 'ref/prompt' ? 'name' : 'uri';
  const wanted = asText(target[key]);
  if (wanted === undefined)
    throw new RpcError(INVALID_PARAMS, `${method} needs ${isCompletion ? 'ref.' : ''}${key} as a string`);

  const addresses =
    key === 'name' ? [promptFor(snapshot, wanted, call.caller)] : addressesFor(snapshot, wanted, call.caller);
  const { source, subject } = addresses[0]!;
  await admit(call, method, [subject]);
  limitTime(call, door, [subject]);
  if (method === 'resources/read') return read(snapshot, addresses, params, call);
  const renamed = { ...target, [key]: subject.plainName };
  return ask(snapshot, source, method, isCompletion ? { ...params, ref: renamed } : renamed, call);
}
