import type { Call } from '../../model/call.ts';
import { messageOf } from '../../model/diagnostic.ts';
import { asObject, type JsonObject } from '../../model/json.ts';
import { INTERNAL_ERROR, METHOD_NOT_FOUND, RpcError } from '../../model/rpc-error.ts';
import { MODERN_VERSION } from '../../protocol/codec.ts';
import { type Request, writeError, writeResult } from '../../protocol/message.ts';
import { foreignMeta } from '../../protocol/meta.ts';
import type { Pending, Requests } from './requests.ts';

// What passes between a server and the one client whose call it is working on.

const QUESTIONS = new Set(['elicitation/create', 'sampling/createMessage', 'roots/list']);

/** What a connection declares that many clients share. */
export const SHARED_CAPABILITIES: JsonObject = { elicitation: {}, sampling: {}, roots: {} };

const TASKS = 'io.modelcontextprotocol/tasks';

/** A client's capabilities without those that the gateway cannot carry. */
export function carriedCapabilities({ capabilities = {} }: Call): JsonObject {
  const { tasks, extensions } = capabilities;
  if (!tasks && !extensions) return capabilities;
  return {
    ...capabilities,
    tasks: undefined,
    extensions: extensions && { ...asObject(extensions), [TASKS]: undefined },
  };
}

/** The params of a client's request as the server gets them. The progress token is the request's id. */
export function paramsOf({ id, codec, outgoing: { params, call } }: Pending): JsonObject {
  if (!call) return codec.writeParams(params, {});
  let _meta = foreignMeta(call.meta);
  if (call.trace) _meta = { ..._meta, ...call.trace };
  if (call.meta?.progressToken !== undefined) _meta = { ..._meta, progressToken: id };
  const whole = _meta || call.retry || params._meta ? { ...params, ...call.retry, _meta } : params;
  return codec.writeParams(whole, { capabilities: carriedCapabilities(call), logLevel: call.logLevel });
}

export function relayProgress(requests: Requests, params: JsonObject): void {
  // Some servers turn every token into a string.
  const pending = requests.get(Number(params.progressToken));
  if (!pending) return;
  requests.extend(pending);
  pending.outgoing.call?.notify?.('notifications/progress', params);
}

export function relayLog(requests: Requests, params: JsonObject, version?: string, origin?: Pending): void {
  // A modern server logs only for the calls that ask it to.
  const couldCause = (call: Call): boolean => version !== MODERN_VERSION || call.logLevel !== undefined;
  const pending = origin ?? requests.ofOneClient(couldCause).at(-1);
  const call = pending?.isOver ? undefined : pending?.outgoing.call;
  if (call && (origin || !requests.followsAnother(call))) call.notify?.('notifications/message', params);
}

function ask({ method, params = {} }: Request, call: Call | undefined): Promise<JsonObject> | JsonObject {
  if (method === 'ping') return {};
  if (!QUESTIONS.has(method)) throw new RpcError(METHOD_NOT_FOUND, 'Method not found');
  if (!call) throw new RpcError(INTERNAL_ERROR, 'The gateway cannot tell which client this question is for.');
  if (!call.ask) {
    throw new RpcError(METHOD_NOT_FOUND, `The client cannot answer ${method}.`);
  }
  return call.ask(method, params);
}

/** The response to a server's request. The deadlines of the calls that may have caused it rest meanwhile. */
export async function answerQuestion(
  requests: Requests,
  question: Request,
  origin?: Pending,
): Promise<string> {
  const askers = question.method === 'ping' ? [] : origin ? [origin] : requests.ofOneClient();
  for (const pending of askers) pending.questions++;
  try {
    return writeResult(question.id, await ask(question, askers.at(-1)?.outgoing.call));
  } catch (error) {
    return writeError(
      question.id,
      error instanceof RpcError ? error : { code: INTERNAL_ERROR, message: messageOf(error) },
    );
  } finally {
    for (const pending of askers) {
      pending.questions--;
      requests.extend(pending);
    }
  }
}
