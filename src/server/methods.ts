import { isObject, type JsonObject } from '../model/json.ts';
import type { ListKind } from '../model/proxy.ts';
import { INVALID_PARAMS, RpcError } from '../model/rpc-error.ts';
import { errorResult } from '../model/tool.ts';
import { type Codec, IMPLEMENTATION, LOG_LEVELS, VERSIONS } from '../protocol/codec.ts';
import { verifyParameterHeaders } from '../protocol/headers.ts';
import { writeToolResult } from '../protocol/long-result.ts';
import { writeResult, writeSplicedResult } from '../protocol/message.ts';
import type { Wire } from '../protocol/wire.ts';
import type { Exchange } from './exchange.ts';
import { listenForChanges } from './listen-request.ts';
import { createPager } from './pages.ts';
import { needsInput, supplyInput } from './questions.ts';
import type { Session } from './session.ts';
import { negotiate } from './terms.ts';

type Method = (call: Exchange) => Promise<Wire>;

function textParam({ method, params }: Exchange, name: string): string {
  const value = params[name];
  if (typeof value !== 'string') throw new RpcError(INVALID_PARAMS, `${method} needs "${name}", a string.`);
  return value;
}

function argumentsOf({ params }: Exchange): JsonObject {
  const args = params.arguments ?? {};
  if (!isObject(args)) throw new RpcError(INVALID_PARAMS, '"arguments" must be an object.');
  return args;
}

const inEra = ({ codec, method, sender: { proxy } }: Exchange, result: JsonObject): JsonObject =>
  // A read has its own upstream's word on the matter.
  codec.writeResult(
    method,
    result,
    proxy.door.isGuarded || (method !== 'resources/read' && proxy.isPrivate === true),
  );

const admit = ({ caller, method, bytes }: Exchange) => caller.admit(method, [], bytes);

async function callTool(call: Exchange): Promise<Wire> {
  const { proxy, headers } = call.sender;
  const name = textParam(call, 'name');
  const args = argumentsOf(call);
  const findTool = () => proxy.findTool(name, call.caller);
  if (headers && call.era === 'modern') {
    // A tool that is not there yet may come with a source that is still starting.
    const tool = findTool() ?? (await proxy.describe().then(findTool));
    if (tool) verifyParameterHeaders(headers, args, tool.inputSchema);
  }
  let result = await proxy.callTool(name, args, call);
  if (call.era === 'legacy' && needsInput(result)) {
    const outcome = await supplyInput(result, call, () => proxy.callTool(name, args, call));
    result = outcome instanceof RpcError ? errorResult(outcome.message) : outcome;
  }
  return writeToolResult(call.id, call.codec.writeToolResult(result, findTool));
}

/** A request that goes to a source, with the params that `read` takes from it. */
const forwarded =
  (read: (call: Exchange) => JsonObject): Method =>
  async (call) => {
    const params = read(call);
    const attempt = () => call.sender.proxy.request(call.method, params, call);
    const first = await attempt();
    const outcome = call.era === 'legacy' ? await supplyInput(first, call, attempt) : first;
    if (outcome instanceof RpcError) throw outcome;
    return writeResult(call.id, inEra(call, outcome));
  };

function completionParams({ params: { ref, argument, context } }: Exchange): JsonObject {
  if (isObject(ref) && isObject(argument)) return { ref, argument, context };
  throw new RpcError(INVALID_PARAMS, 'completion/complete needs the objects "ref" and "argument".');
}

function listing(kind: ListKind): Method {
  const pageOf = createPager(kind);
  return async (call) => {
    await admit(call);
    const items = await call.sender.proxy.list(kind, call.caller);
    const page = pageOf(kind === 'tools' ? call.codec.writeTools(items) : items, call.params.cursor);
    return writeSplicedResult(call.id, page, inEra(call, {}));
  };
}

/** A request that the server answers by itself. */
const own =
  (answer: (call: Exchange) => JsonObject | Promise<JsonObject>): Method =>
  async (call) => {
    // Without a needless wait, a change to the session holds for the very next message.
    const admission = admit(call);
    if (admission) await admission;
    return writeResult(call.id, inEra(call, await answer(call)));
  };

/** A legacy request that changes its session and has an empty result. Every legacy request has a session. */
const inSession = (change: (session: Session, call: Exchange) => unknown): Method =>
  own(async (call) => {
    await change(call.session!, call);
    return {};
  });

async function discover({ sender }: Exchange): Promise<JsonObject> {
  const { capabilities, instructions } = await sender.proxy.describe();
  return { supportedVersions: VERSIONS, capabilities, instructions };
}

async function initialize({ sender, session, params }: Exchange): Promise<JsonObject> {
  const terms = (session!.terms = negotiate(params));
  const { capabilities, instructions } = await sender.proxy.describe();
  return { protocolVersion: terms.version, capabilities, serverInfo: IMPLEMENTATION, instructions };
}

function setLevel(session: Session, call: Exchange): void {
  const level = textParam(call, 'level');
  if (!LOG_LEVELS.includes(level)) {
    throw new RpcError(INVALID_PARAMS, `"level" must be one of ${LOG_LEVELS.join(', ')}.`);
  }
  session.logLevel = level;
}

const subscribe = ({ subscriptions }: Session, call: Exchange) =>
  subscriptions.add(textParam(call, 'uri'), call.sender.proxy, call.caller);

const SHARED: [string, Method][] = [
  ['tools/call', callTool],
  ['tools/list', listing('tools')],
  ['prompts/list', listing('prompts')],
  ['resources/list', listing('resources')],
  ['resources/templates/list', listing('resourceTemplates')],
  ['prompts/get', forwarded((call) => ({ name: textParam(call, 'name'), arguments: argumentsOf(call) }))],
  ['resources/read', forwarded((call) => ({ uri: textParam(call, 'uri') }))],
  ['completion/complete', forwarded(completionParams)],
];

/** The requests that each era has. */
export const METHODS: Record<Codec['era'], ReadonlyMap<string, Method>> = {
  modern: new Map([
    ...SHARED,
    ['server/discover', own(discover)],
    ['subscriptions/listen', own(listenForChanges)],
  ]),
  legacy: new Map([
    ...SHARED,
    ['initialize', own(initialize)],
    ['ping', own(() => ({}))],
    ['logging/setLevel', inSession(setLevel)],
    ['resources/subscribe', inSession(subscribe)],
    [
      'resources/unsubscribe',
      inSession(({ subscriptions }, call) => subscriptions.remove(textParam(call, 'uri'))),
    ],
  ]),
};
