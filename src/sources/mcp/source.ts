import type { Log } from '../../io/log.ts';
import type { Call } from '../../model/call.ts';
import type { SourceConfig } from '../../model/config.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import {
  HEADER_MISMATCH,
  INTERNAL_ERROR,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  RpcError,
} from '../../model/rpc-error.ts';
import type { Health, Offer, Source } from '../../model/source.ts';
import { errorResult, type Tool, type ToolResult } from '../../model/tool.ts';
import type { RemoteUpstream, StdioUpstream } from '../../model/upstream.ts';
import type { Connection, Settings } from './connection.ts';
import { createDialer, type Dial } from './dialer.ts';
import { explain, notConnected, isForClient } from './explain.ts';
import { Failure, reasonOf, toFailure } from './failure.ts';
import { Listing } from './listing.ts';
import { KINDS, listsChangedBy } from './lists.ts';
import { negotiate } from './negotiate.ts';
import type { Outgoing } from './requests.ts';
import { createBackoff, pause } from './retry.ts';
import { Sessions } from './sessions.ts';
import { listenForLists, Subscriptions } from './subscriptions.ts';

const UPDATED = 'notifications/resources/updated';

/** Keeps one server connected and listed, and sends it calls. */
class McpSource implements Source {
  health: Health = { state: 'starting' };
  readonly #starting = Promise.withResolvers<void>();
  readonly started = this.#starting.promise;

  readonly #id: string;
  readonly #upstream: StdioUpstream | RemoteUpstream;
  readonly #log: Log;
  readonly #dial: Dial;
  readonly #listing: Listing;
  readonly #subscriptions = new Subscriptions();
  readonly #listeners = new Set<() => void>();
  /** The connection for lists and notices, and for calls unless they have sessions. It may be still shaking hands. */
  #main: Connection | undefined;
  #sessions: Sessions | undefined;
  #lastDetail: string | undefined;
  #isChecking = false;
  #isClosed = false;

  readonly #events: Settings['events'] = {
    onNotice: (method, params) => {
      if (method === UPDATED) this.#subscriptions.deliver(params);
      else this.#listing.refresh(listsChangedBy(method));
    },
    onDoubt: () => this.#check(),
    onGap: () => this.#listing.refresh(KINDS),
    onRenewed: () => {
      this.#subscriptions.attach(this.#main!);
      this.#listing.refresh(KINDS);
    },
  };

  constructor(config: SourceConfig, upstream: StdioUpstream | RemoteUpstream, log: Log) {
    this.#id = config.id;
    this.#upstream = upstream;
    this.#log = log;
    this.#dial = createDialer(config.id, upstream, log);
    this.#listing = new Listing(
      config,
      (tool, args, call) => this.#callTool(tool, args, call),
      () => this.#announce(),
      log,
    );
    void this.#stayConnected();
  }

  get offer(): Offer | undefined {
    return this.#listing.offer;
  }

  watch(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async request(method: string, params: JsonObject, call: Call): Promise<JsonObject> {
    try {
      return await this.#send({ method, params, call }, call);
    } catch (error) {
      // The gateway offers completions for all its sources, and this one has none.
      const isUnknown = error instanceof RpcError && error.code === METHOD_NOT_FOUND;
      if (isUnknown && method === 'completion/complete') return { completion: { values: [] } };
      throw new RpcError(INTERNAL_ERROR, this.#explain(error));
    }
  }

  subscribe(uri: string, listener: (params: JsonObject) => void): Promise<() => void> {
    return this.#subscriptions.subscribe(uri, listener).catch((error: unknown) => {
      throw new RpcError(INTERNAL_ERROR, this.#explain(error));
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#starting.resolve();
    await this.#disconnect(new Failure('lost', 'the gateway closed the connection'));
  }

  #callTool({ name, inputSchema }: Tool, args: JsonObject, call: Call): Promise<ToolResult> {
    const outgoing = { method: 'tools/call', params: { name, arguments: args }, call, inputSchema };
    return this.#send(outgoing, call).catch((error: unknown) => {
      // Only the modern era has this error.
      const isForeign =
        error instanceof RpcError && error.code === MISSING_CAPABILITY && call.era !== 'modern';
      return errorResult(isForeign ? error.message : this.#explain(error));
    });
  }

  #send(outgoing: Outgoing, call: Call): Promise<JsonObject> {
    if (this.health.state !== 'up' || this.#main!.failure) return Promise.reject(notConnected());
    return this.#sessions ? this.#sessions.request(outgoing, call) : this.#main!.request(outgoing);
  }

  /** Throws what is the server's own answer to the client. Anything else may be a sign of trouble here. */
  #explain(error: unknown): string {
    if (isForClient(error)) throw error;
    // The tool's schema may have new headers.
    if (error instanceof RpcError && error.code === HEADER_MISMATCH) this.#listing.refresh(['tools']);
    const { kind, detail } = toFailure(error);
    if (kind !== 'cancelled') this.#check();
    // The caller is not told the detail, such as that a server which lists for anyone wants a login for calls.
    if ((kind === 'refused' || kind === 'unusable') && detail && detail !== this.#lastDetail) {
      this.#lastDetail = detail;
      this.#log.warn(`a call to source "${this.#id}" failed: ${reasonOf(error)}`, { source: this.#id });
    }
    return explain(this.#id, error);
  }

  async #stayConnected(): Promise<void> {
    const backoff = createBackoff();
    while (!this.#isClosed) {
      let upAt = Infinity;
      let failure: Failure;
      try {
        const main = await this.#connect();
        upAt = performance.now();
        this.#report({ state: 'up' });
        failure = await main.ended;
      } catch (error) {
        failure = toFailure(error);
      }
      const wait = backoff(performance.now() - upAt);
      this.#report({ state: 'down', reason: reasonOf(failure) });
      await Promise.all([this.#disconnect(failure), pause(wait)]);
    }
  }

  async #connect(): Promise<Connection> {
    const upstream = this.#upstream;
    const main = await negotiate(
      (transport) => {
        if (this.#isClosed) throw notConnected();
        void this.#main?.close();
        return (this.#main = this.#dial(transport, this.#events));
      },
      upstream.kind === 'stdio' ? 'stdio' : upstream.transport,
    );
    await listenForLists(main);
    await this.#listing.attach(main);
    if (main.failure) throw main.failure;
    this.#subscriptions.attach(main);
    const onNotice = (method: string, params: JsonObject): void => {
      if (method === UPDATED) this.#subscriptions.deliverSoon(asText(params.uri) ?? '');
      else this.#events.onNotice(method, params);
    };
    // A session's trouble shows in its next call.
    const events = { onNotice, onDoubt() {}, onGap() {}, onRenewed() {} };
    this.#sessions =
      upstream.kind === 'remote' && main.link.hasSession && !main.isModern
        ? new Sessions(upstream, (owner) => this.#dial(main.link.transport, events, owner))
        : undefined;
    return main;
  }

  async #disconnect(failure: Failure): Promise<void> {
    await Promise.all([this.#main?.close(failure), this.#sessions?.close(failure)]);
  }

  #report(health: Health): void {
    const before = this.health;
    if (this.#isClosed || (health.state === before.state && health.reason === before.reason)) return;
    this.health = health;
    const fields = { source: this.#id };
    if (health.state === 'down') this.#log.warn(`source "${this.#id}" is down: ${health.reason}`, fields);
    else if (before.state === 'down') this.#log.info(`source "${this.#id}" is back`, fields);
    this.#announce();
    this.#starting.resolve();
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }

  /** Only a failed check takes the source down, so that one call's bad luck does not fail everyone's. */
  #check(): void {
    if (this.health.state !== 'up' || this.#isChecking) return;
    this.#isChecking = true;
    void this.#main!.check().then(() => (this.#isChecking = false));
  }
}

export const openMcpSource = (
  config: SourceConfig,
  upstream: StdioUpstream | RemoteUpstream,
  log: Log,
): Source => new McpSource(config, upstream, log);
