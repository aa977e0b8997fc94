import type { ResourceTable } from '../catalog/resources.ts';
import { memoize } from '../io/lazy.ts';
import type { Call, Caller, Subject } from '../model/call.ts';
import { asText, type JsonObject } from '../model/json.ts';
import type { CallRecord, Door } from '../model/proxy.ts';
import { quote } from '../model/quote.ts';
import { INVALID_PARAMS, Refusal, RpcError } from '../model/rpc-error.ts';
import { blocksOf, type Content, errorResult, type Tool, type ToolResult } from '../model/tool.ts';
import { createValidator } from '../sources/validate/check.ts';
import { innerCall, lookUp, SEARCH_TOOLS, unknownTool, type View } from './search-tools.ts';
import type { ProxySnapshot, ToolRoute } from './snapshot.ts';
import { traceCall } from './telemetry/trace.ts';

const METHOD = 'tools/call';

const validatorOf = memoize((tool: Tool) => createValidator(tool.inputSchema));

function allowsAll({ rights }: Caller, subjects: readonly Subject[]): boolean {
  for (const subject of subjects) if (!rights.allows(subject)) return false;
  return true;
}

/** Counts a call against its caller's limits, once. Throws or rejects with a Refusal. */
export function admit(call: Call, method: string, subjects: readonly Subject[]): Promise<void> | undefined {
  if (call.subjects) return undefined;
  call.subjects = subjects;
  return call.caller.admit(method, subjects, call.bytes ?? 0);
}

/** The shortest deadline that the proxy sets for any of the subjects. */
export function limitTime(call: Call, door: Door, subjects: readonly Subject[]): void {
  for (const subject of subjects) {
    const seconds = door.timeoutOf(subject);
    if (seconds !== undefined) call.timeout = Math.min(seconds, call.timeout ?? seconds);
  }
}

/** One rule serves listing, search and calling, so a forbidden tool looks unknown. */
export function routeFor(snapshot: ProxySnapshot, name: string, caller: Caller): ToolRoute | undefined {
  const route = snapshot.tools.get(name);
  return route && allowsAll(caller, route.subjects) ? route : undefined;
}

export const searchToolOf = ({ config }: ProxySnapshot, name: string): Tool | undefined =>
  config.settings.search ? SEARCH_TOOLS.find((tool) => tool.name === name) : undefined;

/** A template's tool reads the resource that its argument names, under that resource's rules. */
function subjectsOf({ entry, subjects }: ToolRoute, args: JsonObject): readonly Subject[] {
  const uri = entry.tool.standsFor?.kind === 'resources' ? asText(args.uri) : undefined;
  if (uri === undefined) return subjects;
  const { name, plainName } = subjects[1]!;
  return [subjects[0]!, { kind: 'resources', name: name.slice(0, -plainName.length) + uri, plainName: uri }];
}

/** What to say of a recorded name whose source has not listed since the start. */
export function outageOf(
  { lock, offers }: ProxySnapshot,
  kind: 'tools' | 'prompts',
  name: string,
  caller: Caller,
): string | undefined {
  const record = lock[kind].get(name);
  if (!record || record.retired || !offers.has(record.source) || offers.get(record.source)) return undefined;
  if (!caller.rights.allows({ kind, name, plainName: record.origin.replace(/^(?:tool|prompt) /, '') }))
    return undefined;
  return `The source ${quote(record.source)} is down, so nothing was sent. Try again later.`;
}

/** A link to a contested resource must lead back to the source that gave it. */
function withOwnLinks(result: ToolResult, source: string, resources: ResourceTable): ToolResult {
  const rename = (block: Content): Content =>
    block.type === 'resource_link' && typeof block.uri === 'string'
      ? { ...block, uri: resources.nameOf(source, block.uri) }
      : block;
  return result.content ? { ...result, content: blocksOf(result).map(rename) } : result;
}

/** A call that reaches no source: a look-up in search mode, or a name that routes nowhere. */
async function answerHere(
  snapshot: ProxySnapshot,
  name: string,
  args: JsonObject,
  call: Call,
  isInner: boolean,
): Promise<ToolResult> {
  const { caller } = call;
  const view: View = {
    entries: snapshot.entries,
    find: (wanted) => routeFor(snapshot, wanted, caller)?.entry,
  };
  const own = isInner ? undefined : searchToolOf(snapshot, name);
  const outage = outageOf(snapshot, 'tools', name, caller);
  if (!own && !isInner && !outage) throw new RpcError(INVALID_PARAMS, `Unknown tool: ${name.slice(0, 128)}`);
  if (!own) return outage ? errorResult(outage) : unknownTool(name, view);
  await admit(call, METHOD, []);
  const fault = validatorOf(own)(args);
  return fault === undefined ? lookUp(name, args, view) : errorResult(fault);
}

const outcomeOf = (error: unknown, route: ToolRoute | undefined): CallRecord['outcome'] =>
  error instanceof Refusal ? 'refused' : route ? 'error' : 'unknown';

/** The one way to a tool, for every door and for search mode. */
export async function callTool(
  snapshot: ProxySnapshot,
  door: Door,
  asked: string,
  given: JsonObject,
  call: Call,
  report: (record: CallRecord) => void,
): Promise<ToolResult> {
  const began = performance.now();
  const inner = asked === 'call_tool' && snapshot.config.settings.search ? innerCall(given) : undefined;
  const name = inner?.name ?? asked;
  const args = inner?.args ?? given;
  const { caller } = call;
  const route = routeFor(snapshot, name, caller);
  const proxy = snapshot.config.id;
  const endSpan = traceCall(proxy, name, call);
  let outcome: CallRecord['outcome'] = 'error';
  let result: ToolResult | undefined;
  route?.shared.hold();
  try {
    if (route) {
      const subjects = subjectsOf(route, args);
      if (subjects !== route.subjects && !allowsAll(caller, subjects))
        return errorResult('Resource not found.');
      const admission = admit(call, METHOD, subjects);
      if (admission) await admission;
      limitTime(call, door, subjects);
      result = await route.entry.bound.call(args, call);
      if (snapshot.resources.hasContests)
        result = withOwnLinks(result, route.entry.source, snapshot.resources);
    } else result = await answerHere(snapshot, name, args, call, inner !== undefined);
    if (!result.isError) outcome = 'ok';
    return result;
  } catch (error) {
    outcome = outcomeOf(error, route);
    throw error;
  } finally {
    route?.shared.release();
    const status = result?._meta?.upstreamHttpStatus;
    const record: CallRecord = {
      time: Date.now(),
      proxy,
      caller: caller.id,
      tool: route ? route.entry.name : searchToolOf(snapshot, asked)?.name,
      source: route?.entry.source,
      outcome: call.isCancelled ? 'cancelled' : outcome,
      upstreamStatus: typeof status === 'number' ? status : undefined,
      durationMs: performance.now() - began,
      requestBytes: call.bytes,
      replyBytes: call.replyBytes,
    };
    endSpan?.(record);
    report(record);
  }
}
