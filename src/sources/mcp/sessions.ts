import type { Call, ClientSession } from '../../model/call.ts';
import { isSecretName } from '../../model/credentials.ts';
import type { JsonObject } from '../../model/json.ts';
import type { RemoteUpstream } from '../../model/upstream.ts';
import type { Connection } from './connection.ts';
import { Failure } from './failure.ts';
import { carriedCapabilities, SHARED_CAPABILITIES } from './relay.ts';
import type { Outgoing } from './requests.ts';

const MAX_SESSIONS = 1000;
const IDLE_MS = 30 * 60_000;
const SWEEP_MS = 60_000;

type Key = ClientSession | string;

interface Session {
  readonly connection: Connection;
  /** The identity of the latest call, without the rest of it. */
  readonly owner: { caller: Call['caller']; headers: Call['headers'] };
  calls: number;
  usedAt: number;
}

/** The sessions that calls have with a server which may keep state in them, so that no caller meets another's. */
export class Sessions {
  readonly #byKey = new Map<Key, Session>();
  readonly #closing = new Set<Promise<unknown>>();
  readonly #watched = new WeakSet<ClientSession>();
  readonly #isPerClient: boolean;
  readonly #identityHeaders: readonly string[];
  readonly #open: (owner: () => Call) => Connection;
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();

  constructor({ sessions, forwardHeaders }: RemoteUpstream, open: (owner: () => Call) => Connection) {
    this.#isPerClient = sessions === 'per-client';
    this.#identityHeaders = forwardHeaders.filter(isSecretName);
    this.#open = open;
  }

  async request(outgoing: Outgoing, call: Call): Promise<JsonObject> {
    const key = this.#keyOf(call);
    const found = this.#byKey.get(key);
    const session = found && !found.connection.failure ? found : this.#add(key, call);
    session.owner.caller = call.caller;
    session.owner.headers = call.headers;
    session.calls++;
    try {
      return await session.connection.request(outgoing);
    } finally {
      session.calls--;
      session.usedAt = performance.now();
    }
  }

  async close(failure: Failure): Promise<void> {
    clearInterval(this.#sweeper);
    for (const key of this.#byKey.keys()) this.#end(key, failure);
    await Promise.all(this.#closing);
  }

  #keyOf({ session, caller, headers }: Call): Key {
    if (session && this.#isPerClient) return session;
    // Callers that are one to the gateway may be different users to the server, by a credential that is forwarded.
    return this.#identityHeaders.reduce((key, name) => `${key}\n${String(headers?.[name])}`, caller.id);
  }

  #add(key: Key, call: Call): Session {
    this.#end(key);
    if (this.#byKey.size >= MAX_SESSIONS) this.#makeRoom();
    const owner = { caller: call.caller, headers: call.headers };
    const connection = this.#open(() => owner);
    connection.open(typeof key === 'string' ? SHARED_CAPABILITIES : carriedCapabilities(call));
    const session = { connection, owner, calls: 0, usedAt: performance.now() };
    this.#byKey.set(key, session);
    if (typeof key !== 'string' && !this.#watched.has(key)) {
      this.#watched.add(key);
      key.onEnd(() => this.#end(key));
    }
    return session;
  }

  #makeRoom(): void {
    const idle = [...this.#byKey].filter(([, { calls }]) => calls === 0);
    if (idle.length === 0) throw new Failure('refused', `all ${MAX_SESSIONS} sessions with it are in use`);
    this.#end(idle.reduce((a, b) => (a[1].usedAt <= b[1].usedAt ? a : b))[0]);
  }

  #sweep(): void {
    const limit = performance.now() - IDLE_MS;
    for (const [key, { calls, usedAt }] of this.#byKey) if (calls === 0 && usedAt <= limit) this.#end(key);
  }

  #end(key: Key, failure?: Failure): void {
    const session = this.#byKey.get(key);
    if (!session) return;
    this.#byKey.delete(key);
    const closing: Promise<unknown> = session.connection
      .close(failure)
      .then(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
