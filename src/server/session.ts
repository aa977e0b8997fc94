import { Slots } from '../io/slots.ts';
import type { ClientSession } from '../model/call.ts';
import { INTERNAL_ERROR } from '../model/rpc-error.ts';
import type { Id, Response } from '../protocol/message.ts';
import { Subscriptions } from './subscriptions.ts';
import type { Terms } from './terms.ts';
import type { Stream } from './workload.ts';

/** What this process keeps of a legacy client. */
export class Session implements ClientSession {
  terms: Terms;
  logLevel: string | undefined;
  /** Where change notices go, while the client listens. */
  stream: Stream | undefined;
  readonly subscriptions = new Subscriptions();
  readonly calls = new Slots<{ readonly id: Id; abort(): void }>();
  /** Those who wait for an answer from the client, by the question's id. */
  readonly questions = new Map<Id, (answer: Response) => void>();
  readonly #listeners: (() => void)[] = [];
  #hasEnded = false;

  constructor(terms: Terms) {
    this.terms = terms;
  }

  get isBusy(): boolean {
    return this.calls.size > 0 || this.stream !== undefined;
  }

  /** Whether anything would be lost if it were made anew from its id. */
  get holdsState(): boolean {
    return this.logLevel !== undefined || this.#listeners.length > 0 || this.subscriptions.size > 0;
  }

  cancel(id: Id): void {
    for (const call of this.calls) if (call.id === id) call.abort();
  }

  /** For a client that can no longer answer. */
  stopAsking(): void {
    this.terms = { ...this.terms, capabilities: {} };
    for (const [id, answer] of this.questions)
      answer({ id, error: { code: INTERNAL_ERROR, message: 'The client has left.' } });
  }

  onEnd(listener: () => void): void {
    if (this.#hasEnded) queueMicrotask(listener);
    else this.#listeners.push(listener);
  }

  end(): void {
    this.#hasEnded = true;
    this.stream?.end();
    this.subscriptions.clear();
    for (const call of this.calls) call.abort();
    for (const listener of this.#listeners.splice(0)) listener();
  }
}
