import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import type { Call } from '../model/call.ts';
import { asObject, asText, type JsonObject } from '../model/json.ts';
import { quote } from '../model/quote.ts';
import { INTERNAL_ERROR, METHOD_NOT_FOUND, RpcError } from '../model/rpc-error.ts';
import { type Id, type Response, writeNotification, writeRequest } from '../protocol/message.ts';
import type { Channel } from './channel.ts';
import { MAX_QUESTIONS, MAX_ROUNDS, QUESTION_MS } from './limits.ts';
import type { Session } from './session.ts';
import { canAnswer } from './terms.ts';

/** The questions that one call has open with its legacy client. */
export class Questions {
  readonly #open = new Set<Id>();
  readonly #session: Session;
  readonly #channel: Channel;

  constructor(session: Session, channel: Channel) {
    this.#session = session;
    this.#channel = channel;
  }

  ask(method: string, params: JsonObject): Promise<JsonObject> {
    const [session, channel, open] = [this.#session, this.#channel, this.#open];
    return new Promise((resolve, reject) => {
      if (!channel.canStream || !canAnswer(session.terms, method, params)) {
        throw new RpcError(METHOD_NOT_FOUND, `The client cannot answer ${quote(method)}.`);
      }
      if (open.size >= MAX_QUESTIONS)
        throw new RpcError(INTERNAL_ERROR, 'The call has too many open questions.');
      // Unique across nodes, so an answer that reaches the wrong one matches nothing there.
      const id = randomUUID();
      const timer = setTimeout(() => this.#withdraw(id, 'The client did not answer in time.'), QUESTION_MS);
      open.add(id);
      session.questions.set(id, ({ result, error }: Response) => {
        clearTimeout(timer);
        open.delete(id);
        session.questions.delete(id);
        if (error) reject(new RpcError(error.code, error.message, error.data));
        else resolve(result);
      });
      // Only the legacy era wants an id on an elicitation by URL.
      channel.send(
        writeRequest(id, method, params.mode === 'url' ? { elicitationId: id, ...params } : params),
      );
    });
  }

  withdrawAll(): void {
    for (const id of this.#open) this.#withdraw(id, 'The call has ended.');
  }

  #withdraw(id: Id, reason: string): void {
    this.#channel.send(writeNotification('notifications/cancelled', { requestId: id, reason }));
    this.#session.questions.get(id)?.({ id, error: { code: INTERNAL_ERROR, message: reason } });
  }
}

export const needsInput = (result: JsonObject): boolean => result.resultType === 'input_required';

async function collect(requests: JsonObject, call: Call): Promise<JsonObject | undefined> {
  const answers = Object.entries(requests).map(async ([key, request]) => {
    const { method, params } = asObject(request);
    return [key, await call.ask?.(asText(method) ?? '', asObject(params))] as const;
  });
  // With nothing to ask, the upstream only wants to be tried again.
  return answers.length > 0 ? Object.fromEntries(await Promise.all(answers)) : pause(250, undefined);
}

/** Stands in for a modern client: puts an `input_required` result's questions to a legacy one, and tries again. */
export async function supplyInput<T extends JsonObject>(
  first: T,
  call: Call,
  attempt: () => Promise<T>,
): Promise<T | RpcError> {
  let result = first;
  for (let round = 0; needsInput(result); round++) {
    try {
      if (round === MAX_ROUNDS)
        throw new RpcError(INTERNAL_ERROR, `It still wants more after ${round} rounds.`);
      const inputResponses = await collect(asObject(result.inputRequests), call);
      if (call.isCancelled) break;
      call.retry = { inputResponses, requestState: result.requestState };
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      return new RpcError(
        INTERNAL_ERROR,
        `The upstream server did not get the input that it needs. ${error.message}`,
      );
    }
    result = await attempt();
  }
  return result;
}
