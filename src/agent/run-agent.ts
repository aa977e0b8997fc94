import { setMaxListeners } from 'node:events';
import type { JsonObject } from '../model/json.ts';
import { complete } from './complete.ts';
import { assistantMessage, functionOf } from './messages.ts';
import { runCalls, unlessAborted } from './run-calls.ts';
import type { AgentEvent, AgentOptions, Usage } from './types.ts';

const ENDINGS = new Map<string | undefined, 'token-limit' | 'content-filter'>([
  ['length', 'token-limit'],
  ['content_filter', 'content-filter'],
]);

function addUsage(usage: Usage, reported: JsonObject): Usage {
  const inputTokens = usage.inputTokens + (Number(reported.prompt_tokens) || 0);
  const outputTokens = usage.outputTokens + (Number(reported.completion_tokens) || 0);
  return { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens };
}

async function* converse(options: AgentOptions, signal: AbortSignal): AsyncGenerator<AgentEvent, void> {
  const { gateway, model, query, instruction, maximumIterations = 3 } = options;
  if (typeof query !== 'string' || !model?.name)
    throw new TypeError('runAgent needs a query, and a model with a name');
  if (!Number.isInteger(maximumIterations) || maximumIterations < 0)
    throw new RangeError('maximumIterations must be a whole number, 0 or more');
  const messages: JsonObject[] = instruction ? [{ role: 'system', content: instruction }] : [];
  messages.push({ role: 'user', content: query });
  let usage: Usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };

  for (let round = 0; ; round++) {
    const isLast = round === maximumIterations;
    // Listed anew each round, since a call may change the catalog.
    const tools = isLast ? [] : await unlessAborted(gateway.listTools(), signal);
    const reply = yield* complete(model, messages, tools.map(functionOf), signal);
    usage = addUsage(usage, reply.usage);
    // A call that was cut off may lack its arguments, so none of such a reply runs.
    const cutOff = ENDINGS.get(reply.finishReason);
    if (isLast || cutOff || reply.calls.length === 0) {
      const ending = cutOff ?? (isLast ? 'iteration-limit' : 'complete');
      yield { type: 'answer', text: reply.text, usage, ending };
      return;
    }
    for (const [index, call] of reply.calls.entries()) call.id ||= `call_${round}_${index}`;
    const results = yield* runCalls(
      reply.calls,
      new Map(tools.map((tool) => [tool.name, tool])),
      options,
      signal,
    );
    messages.push(assistantMessage(reply), ...results);
  }
}

/**
 * Gives a model the gateway's tools and runs its calls until it answers. The last event is the answer.
 * Throws a ModelError, or the reason of an aborted `signal`. Leaving the loop early cancels what is running.
 */
export async function* runAgent(options: AgentOptions): AsyncGenerator<AgentEvent, void> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(options.signal?.reason);
  setMaxListeners(0, controller.signal);
  options.signal?.throwIfAborted();
  options.signal?.addEventListener('abort', abort);
  try {
    yield* converse(options, controller.signal);
  } finally {
    options.signal?.removeEventListener('abort', abort);
    controller.abort();
  }
}
