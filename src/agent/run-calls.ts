import { messageOf } from '../model/diagnostic.ts';
import type { JsonObject } from '../model/json.ts';
import { didYouMean } from '../model/nearest.ts';
import { errorResult, type Tool, type ToolResult } from '../model/tool.ts';
import { argumentsIn, toolMessage } from './messages.ts';
import type { RequestedCall } from './reply.ts';
import type { AgentEvent, AgentOptions, ProposedCall } from './types.ts';

/** Waits for `work`, but not past an abort: a callback of the host's need not heed the signal. */
export function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Runs one round's calls in parallel, and gives their messages in the order of the calls. */
export async function* runCalls(
  calls: readonly RequestedCall[],
  tools: ReadonlyMap<string, Tool>,
  { gateway, approve = () => true }: AgentOptions,
  signal: AbortSignal,
): AsyncGenerator<AgentEvent, JsonObject[]> {
  async function run({ name, arguments: args }: ProposedCall): Promise<ToolResult> {
    try {
      return await gateway.callTool(name, args, { signal });
    } catch (error) {
      return errorResult(messageOf(error));
    }
  }

  /** The call to run, or the reason not to. */
  async function admit(
    { id, name, arguments: text }: RequestedCall,
    args: JsonObject | undefined,
  ): Promise<ProposedCall | string> {
    const tool = tools.get(name);
    if (!tool) return `There is no tool named ${JSON.stringify(name)}.${didYouMean(name, tools.keys())}`;
    if (!args) return `The arguments must be a JSON object, but were: ${text.slice(0, 500)}`;
    const call = { id, name, arguments: args, tool };
    return (await unlessAborted(approve(call), signal)) === true ? call : 'The user refused this call.';
  }

  const pending = new Map<number, Promise<[number, ToolResult]>>();
  for (const [index, call] of calls.entries()) {
    const args = argumentsIn(call.arguments);
    yield { type: 'tool-call', id: call.id, name: call.name, arguments: args ?? call.arguments };
    signal.throwIfAborted();
    const admitted = await admit(call, args);
    const outcome = typeof admitted === 'string' ? Promise.resolve(errorResult(admitted)) : run(admitted);
    pending.set(
      index,
      outcome.then((result) => [index, result]),
    );
  }

  const messages: JsonObject[] = [];
  while (pending.size > 0) {
    const [index, result] = await unlessAborted(Promise.race(pending.values()), signal);
    const { id, name } = calls[index]!;
    pending.delete(index);
    messages[index] = toolMessage(id, result);
    yield { type: 'tool-result', id, name, result };
  }
  return messages;
}
