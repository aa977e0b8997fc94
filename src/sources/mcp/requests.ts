import type { Call } from '../../model/call.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Codec } from '../../protocol/codec.ts';
import { Failure } from './failure.ts';
import { stop, type Task } from './task.ts';

/** Neither progress nor questions keep a call open for longer, unless its own timeout is. */
const LONGEST_CALL_MS = 3_600_000;
/** For this long a server may still speak for a call that is over. */
const AFTERMATH_MS = 5000;

export interface Outgoing {
  readonly method: string;
  readonly params: JsonObject;
  /** Absent for the gateway's own requests. */
  readonly call?: Call;
  /** That of the tool being called, which says what to mirror in headers. */
  readonly inputSchema?: JsonObject;
  /** Seconds. */
  readonly timeout?: number;
  readonly onAcknowledged?: () => void;
}

/** A request that awaits its answer. */
export class Pending implements Task {
  readonly id: number;
  readonly outgoing: Outgoing;
  readonly codec: Codec;
  /** Seconds that the server may stay silent. */
  readonly timeout: number;
  readonly answer: Promise<JsonObject>;
  readonly resolve: (result: JsonObject) => void;
  readonly reject: (error: Error) => void;
  readonly madeAt = performance.now();
  heardAt = this.madeAt;
  /** The server's questions that are with the client. */
  questions = 0;
  isSent = false;
  isOver = false;
  abort: (() => void) | undefined;

  constructor(id: number, outgoing: Outgoing, codec: Codec, timeout: number) {
    this.id = id;
    this.outgoing = outgoing;
    this.codec = codec;
    this.timeout = timeout;
    ({
      promise: this.answer,
      resolve: this.resolve,
      reject: this.reject,
    } = Promise.withResolvers<JsonObject>());
  }

  get deadline(): number {
    if (this.isOver) return this.heardAt + AFTERMATH_MS;
    const patience = this.timeout * 1000;
    const limit = this.madeAt + Math.max(LONGEST_CALL_MS, patience);
    return this.questions > 0 ? limit : Math.min(this.heardAt + patience, limit);
  }
}

const isSameClient = (a: Call, b: Call): boolean =>
  a === b || (a.session !== undefined && a.session === b.session);

/** A Map's retired tables keep their values alive into the old generation, so these are boxes that are emptied. */
class Table {
  readonly #boxes = new Map<unknown, { pending: Pending | undefined }>();

  add(pending: Pending): void {
    this.#boxes.set(pending.id, { pending });
  }

  get(id: unknown): Pending | undefined {
    return this.#boxes.get(id)?.pending;
  }

  delete(id: unknown): void {
    const box = this.#boxes.get(id);
    if (box) box.pending = undefined;
    this.#boxes.delete(id);
  }

  *values(): Iterable<Pending> {
    for (const { pending } of this.#boxes.values()) yield pending!;
  }
}

/** The open requests of one connection, under ids of the gateway's own and one timer. */
export class Requests {
  readonly #byId = new Table();
  readonly #onTimeout: (pending: Pending, failure: Failure) => void;
  #lastId = 0;
  /** The caller whose call ended last, and when the last call of that caller and of any other did. */
  #ended = { caller: '', at: -Infinity, othersAt: -Infinity };
  #timer: NodeJS.Timeout | undefined;
  #wakeAt = Infinity;

  constructor(onTimeout: (pending: Pending, failure: Failure) => void) {
    this.#onTimeout = onTimeout;
  }

  add(outgoing: Outgoing, codec: Codec, timeout: number): Pending {
    const pending = new Pending(++this.#lastId, outgoing, codec, timeout);
    this.#byId.add(pending);
    this.#wakeBy(pending.deadline);
    return pending;
  }

  get(id: unknown): Pending | undefined {
    const pending = this.#byId.get(id);
    return pending?.isOver ? undefined : pending;
  }

  /** Removes a request, and gives it if someone still waits for it. */
  take(id: unknown): Pending | undefined {
    const pending = this.get(id);
    this.#byId.delete(id);
    if (!pending) return undefined;
    pending.isOver = true;
    const { call } = pending.outgoing;
    if (!call) return pending;
    call.onCancel = undefined;
    const ended = this.#ended;
    if (ended.caller !== call.caller.id) [ended.caller, ended.othersAt] = [call.caller.id, ended.at];
    ended.at = performance.now();
    return pending;
  }

  /** Whether the server may still be speaking of a call that another caller has just had answered. */
  followsAnother({ caller }: Call): boolean {
    const ended = this.#ended;
    return performance.now() - (ended.caller === caller.id ? ended.othersAt : ended.at) < AFTERMATH_MS;
  }

  fail(id: unknown, failure: Failure): void {
    const pending = this.take(id);
    pending?.reject(failure);
    if (pending) stop(pending);
  }

  /** Starts a request's deadline anew. */
  extend(pending: Pending): void {
    pending.heardAt = performance.now();
    this.#wakeBy(pending.deadline);
  }

  /** Remembers for a while a call that has failed here but may still be running there. */
  keepInMind(pending: Pending): void {
    this.#byId.add(pending);
    this.extend(pending);
  }

  /** The open calls that may have caused a message which names none, if they are all one client's. */
  ofOneClient(couldCause: (call: Call) => boolean = () => true): Pending[] {
    const found: Pending[] = [];
    let first: Call | undefined;
    for (const pending of this.#byId.values()) {
      const { call } = pending.outgoing;
      if (!call || !couldCause(call)) continue;
      if (!isSameClient((first ??= call), call)) return [];
      if (!pending.isOver) found.push(pending);
    }
    return found;
  }

  failAll(failure: Failure): void {
    clearTimeout(this.#timer);
    const as = (kind: Failure['kind']): Failure => new Failure(kind, failure.message, failure);
    const [sent, unsent] = [as('lost'), failure.kind === 'lost' ? as('unreachable') : failure];
    for (const { id, isSent } of this.#byId.values()) this.fail(id, isSent ? sent : unsent);
  }

  #wakeBy(deadline: number): void {
    if (deadline >= this.#wakeAt) return;
    clearTimeout(this.#timer);
    this.#wakeAt = deadline;
    const wait = Math.min(Math.max(deadline - performance.now(), 1), LONGEST_CALL_MS);
    this.#timer = setTimeout(() => this.#sweep(), wait).unref();
  }

  #sweep(): void {
    const now = performance.now();
    this.#wakeAt = Infinity;
    for (const pending of this.#byId.values()) {
      if (pending.deadline > now) this.#wakeBy(pending.deadline);
      else if (pending.isOver) this.#byId.delete(pending.id);
      else {
        const seconds = Number(((pending.deadline - pending.madeAt) / 1000).toFixed(1));
        this.#onTimeout(pending, new Failure('timeout', `it timed out after ${seconds} s`));
      }
    }
  }
}
