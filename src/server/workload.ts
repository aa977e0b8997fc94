import { Slots } from '../io/slots.ts';
import { isObject, type Json } from '../model/json.ts';
import { Refusal, type RpcError } from '../model/rpc-error.ts';
import { MAX_CALL_BYTES, MAX_CALLS, MAX_STREAMS, SMALL_BYTES } from './limits.ts';

interface Work {
  /** About the memory that its request takes. */
  readonly weight: number;
  abort(error: RpcError): void;
}

/** A stream of change notices, which stays open until one side ends it. */
export interface Stream {
  end(): void;
}

/** A request shorter than this is light, whatever it holds. */
const LIGHT_BYTES = 1024;
/** What an object or a list takes in memory, though its text may be two bytes. */
const BRANCH_BYTES = 64;

function countBranches(value: Json | undefined): number {
  if (typeof value !== 'object' || value === null) return 0;
  let count = 1;
  if (isObject(value)) for (const key in value) count += countBranches(value[key]);
  else for (const item of value) count += countBranches(item);
  return count;
}

/** No request weighs so much that it could never be let in. */
export const weigh = (params: Json, bytes: number): number =>
  bytes < LIGHT_BYTES ? bytes : Math.min(bytes + BRANCH_BYTES * countBranches(params), MAX_CALL_BYTES / 2);

const unavailable = (reason: string): Refusal =>
  new Refusal(503, `${reason} Try again.`, { 'retry-after': '1' });

/** The calls in flight and the open streams of one transport, within their caps. */
export class Workload {
  isDraining = false;
  readonly #calls = new Slots<Work>();
  #bytes = 0;
  /** By caller, oldest first. */
  readonly #streams = new Map<string, Set<Stream>>();
  #streamCount = 0;
  readonly #waiting: (() => void)[] = [];

  /** Throws a Refusal once it takes no more work. */
  checkOpen(): void {
    if (this.isDraining) throw unavailable('The gateway is shutting down.');
  }

  /** Gives the slot by which the call leaves. Throws a Refusal if there is no room. */
  enter(call: Work): number {
    this.checkOpen();
    if (
      this.#calls.size >= MAX_CALLS ||
      (call.weight > SMALL_BYTES && this.#bytes + call.weight > MAX_CALL_BYTES)
    ) {
      throw unavailable('The gateway has too many calls in flight.');
    }
    this.#bytes += call.weight;
    return this.#calls.add(call);
  }

  leave(slot: number, call: Work): void {
    if (this.#calls.delete(slot, call)) this.#bytes -= call.weight;
    if (this.isDraining && this.#calls.size === 0) for (const wake of this.#waiting.splice(0)) wake();
  }

  /** Gives the way to let go of the stream. At the cap, whoever holds the most loses its oldest, so nobody is locked out. */
  hold(stream: Stream, callerId: string): () => void {
    this.checkOpen();
    if (this.#streamCount >= MAX_STREAMS) {
      const [oldest] = this.#streams.values().reduce((most, own) => (own.size > most.size ? own : most));
      oldest?.end();
    }
    const own = this.#streams.getOrInsert(callerId, new Set()).add(stream);
    this.#streamCount++;
    return () => {
      this.#streamCount--;
      own.delete(stream);
      if (own.size === 0) this.#streams.delete(callerId);
    };
  }

  /** Ends the streams, gives the calls some time to finish, and fails those that have not. */
  async drain(ms: number): Promise<void> {
    this.isDraining = true;
    for (const own of this.#streams.values()) for (const stream of own) stream.end();
    if (this.#calls.size === 0) return;
    const timer = setTimeout(() => {
      const error = new Refusal(
        503,
        'The gateway shut down before the call finished. It may have had its effect.',
      );
      for (const call of this.#calls) call.abort(error);
    }, ms);
    await new Promise<void>((resolve) => this.#waiting.push(resolve));
    clearTimeout(timer);
  }
}
