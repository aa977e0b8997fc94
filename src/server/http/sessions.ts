import { BoundedMap } from '../../io/bounded-map.ts';
import { digest } from '../../io/digest.ts';
import { MAX_ENDED_SESSIONS, MAX_SESSIONS, SESSION_IDLE_MS } from '../limits.ts';
import { Session } from '../session.ts';
import type { Terms } from '../terms.ts';
import { type Holder, readSessionId, writeSessionId } from './session-id.ts';

interface Known {
  readonly session: Session;
  readonly proxy: Holder['proxy'];
  readonly callerId: string;
  readonly expires: number;
  lastUsed: number;
}

/** The legacy HTTP sessions that this process has met. One that it forgets is made anew from its id. */
export class Sessions {
  readonly #known = new Map<string, Known>();
  readonly #ended = new BoundedMap<string, true>(MAX_ENDED_SESSIONS);
  readonly #secret: () => string;
  readonly #timer = setInterval(() => this.#forgetIdle(), 60_000).unref();

  constructor(secret: () => string) {
    this.#secret = secret;
  }

  /** Gives the new session's id. Nothing is kept until it is used. */
  open(terms: Terms, holder: Holder): string {
    return writeSessionId(terms, holder, this.#secret());
  }

  /** Undefined for an id that is unknown, expired, ended, or another caller's or proxy's. */
  find(id: string, holder: Holder): Session | undefined {
    const now = Date.now();
    const known = this.#known.get(id) ?? this.#takeUp(id, holder, now);
    if (!known || known.expires <= now) return undefined;
    if (known.callerId !== holder.caller.id || known.proxy.id !== holder.proxy.id) return undefined;
    known.lastUsed = now;
    return known.session;
  }

  end(id: string): void {
    this.#forget(id);
    this.#ended.set(digest(id), true);
  }

  close(): void {
    clearInterval(this.#timer);
    for (const id of this.#known.keys()) this.#forget(id);
  }

  #takeUp(id: string, holder: Holder, now: number): Known | undefined {
    const read = readSessionId(id, holder, this.#secret());
    if (!read || read.expires <= now || this.#ended.has(digest(id))) return undefined;
    if (this.#known.size >= MAX_SESSIONS) this.#makeRoom();
    const { proxy, caller } = holder;
    const session = new Session(read.terms);
    const known = { session, proxy, callerId: caller.id, expires: read.expires, lastUsed: now };
    this.#known.set(id, known);
    return known;
  }

  #forget(id: string): void {
    this.#known.get(id)?.session.end();
    this.#known.delete(id);
  }

  /** Forgets a tenth at once, so that sorting is rare. Those with nothing to lose go first, then the longest unused. */
  #makeRoom(): void {
    const idle = [...this.#known].filter(([, { session }]) => !session.isBusy);
    idle.sort(
      ([, a], [, b]) =>
        Number(a.session.holdsState) - Number(b.session.holdsState) || a.lastUsed - b.lastUsed,
    );
    for (const [id] of idle.slice(0, MAX_SESSIONS / 10)) this.#forget(id);
  }

  #forgetIdle(): void {
    const now = Date.now();
    for (const [id, known] of this.#known) {
      if (known.session.isBusy) known.lastUsed = now;
      if (known.expires <= now || known.lastUsed + SESSION_IDLE_MS <= now) this.#forget(id);
    }
  }
}
