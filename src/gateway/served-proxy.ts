import { isDeepStrictEqual } from 'node:util';
import { forbidden } from '../access/refusals.ts';
import { needsCredentials } from '../model/access.ts';
import type { Call, Caller } from '../model/call.ts';
import type { Config, ProxyConfig } from '../model/config.ts';
import type { JsonObject } from '../model/json.ts';
import type { CallRecord, Door, ListKind, Proxy, ProxyEvent } from '../model/proxy.ts';
import { INTERNAL_ERROR, RpcError } from '../model/rpc-error.ts';
import type { Tool, ToolResult } from '../model/tool.ts';
import { callTool, routeFor, searchToolOf } from './call-tool.ts';
import { changedLists, listsOf } from './lists.ts';
import { addressesFor, relay } from './relay.ts';
import type { ProxySnapshot } from './snapshot.ts';
import { Subscription } from './subscription.ts';

const REST_CAPABILITIES = { tools: { listChanged: true } };
const MCP_CAPABILITIES = {
  ...REST_CAPABILITIES,
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

export interface ProxyParts {
  readonly doorOf: (proxy: ProxyConfig, config: Config) => Door;
  readonly report: (record: CallRecord) => void;
}

/** A proxy through all its snapshots. A call keeps the snapshot that it began on. */
export class ServedProxy implements Proxy {
  readonly id: string;
  door: Door;
  /** Undefined until its sources have had their time to start. */
  snapshot: ProxySnapshot | undefined;
  #config: ProxyConfig;
  #callers: Pick<Config, 'keys' | 'policies'>;
  readonly #parts: ProxyParts;
  readonly #started: () => Promise<unknown>;
  readonly #listeners = new Set<(event: ProxyEvent) => void>();
  readonly #subscriptions = new Set<Subscription>();

  constructor(proxy: ProxyConfig, config: Config, parts: ProxyParts, started: () => Promise<unknown>) {
    this.id = proxy.id;
    this.door = parts.doorOf(proxy, config);
    this.#config = proxy;
    this.#callers = { keys: config.keys, policies: config.policies };
    this.#parts = parts;
    this.#started = started;
  }

  get path(): string {
    return this.#config.path;
  }

  get allowedOrigins(): readonly string[] {
    return this.#config.access.allowedOrigins ?? [];
  }

  get isPrivate(): boolean {
    return [...(this.snapshot?.offers.values() ?? [])].some((offer) => offer?.isPrivate);
  }

  get hasSourceUp(): boolean {
    const states = [...(this.snapshot?.health.values() ?? [])].map(({ state }) => state);
    return this.snapshot !== undefined && (states.length === 0 || states.includes('up'));
  }

  /** For an edit that cannot be served: it may still lock the door or change the rules, but never leave it open. */
  keep(config: Config, refused: ProxyConfig | undefined): void {
    this.guard(
      config,
      refused && needsCredentials(refused.access)
        ? { ...this.#config, access: refused.access }
        : this.#config,
    );
  }

  /** Takes on new access rules at once, while new sources may still be starting. */
  guard(config: Config, proxy: ProxyConfig): void {
    const isSame =
      config.keys === this.#callers.keys &&
      config.policies === this.#callers.policies &&
      isDeepStrictEqual(proxy.access, this.#config.access);
    this.#config = proxy;
    if (isSame) return;
    this.#callers = { keys: config.keys, policies: config.policies };
    this.door = this.#parts.doorOf(proxy, config);
    this.#announce('access');
  }

  /** Swaps in a snapshot, in one step. With none, the proxy is gone. */
  serve(next: ProxySnapshot | undefined): void {
    const previous = this.snapshot;
    if (next && next === previous) return;
    for (const shared of next?.sources.values() ?? []) shared.hold();
    this.snapshot = next;
    for (const subscription of this.#subscriptions) subscription.follow(next).catch(() => {});
    if (!next) this.#announce('closed');
    else if (previous && this.#listeners.size > 0)
      for (const list of changedLists(previous, next)) this.#announce(list);
    for (const shared of previous?.sources.values() ?? []) shared.release();
  }

  #announce(event: ProxyEvent): void {
    for (const listener of this.#listeners) listener(event);
  }

  async #current(): Promise<ProxySnapshot> {
    if (!this.snapshot) await this.#started();
    if (!this.snapshot)
      throw new RpcError(INTERNAL_ERROR, "The proxy is not being served. The gateway's log says why.");
    return this.snapshot;
  }

  async describe(): Promise<{ capabilities: JsonObject; instructions?: string }> {
    const { config, offers } = await this.#current();
    const texts = [...offers].flatMap(([id, offer]) =>
      offer?.instructions ? [offers.size > 1 ? `# ${id}\n\n${offer.instructions}` : offer.instructions] : [],
    );
    const hasServers = config.sources.some(({ upstream }) => upstream.kind !== 'rest');
    return {
      capabilities: hasServers ? MCP_CAPABILITIES : REST_CAPABILITIES,
      instructions: texts.join('\n\n') || undefined,
    };
  }

  async list(kind: ListKind, caller: Caller): Promise<readonly JsonObject[]> {
    const snapshot = this.snapshot ?? (await this.#current());
    const { offers } = snapshot;
    if (offers.size > 0 && !offers.values().some(Boolean)) {
      throw new RpcError(
        INTERNAL_ERROR,
        `Every source is down: ${[...offers.keys()].join(', ')}. Try again later.`,
      );
    }
    return listsOf(snapshot)(caller.rights)[kind]();
  }

  findTool(name: string, caller: Caller): Tool | undefined {
    return (
      this.snapshot &&
      (routeFor(this.snapshot, name, caller)?.entry.definition ?? searchToolOf(this.snapshot, name))
    );
  }

  callTool(name: string, args: JsonObject, call: Call): Promise<ToolResult> {
    if (!this.snapshot) return this.#current().then(() => this.callTool(name, args, call));
    return callTool(this.snapshot, this.door, name, args, call, this.#parts.report);
  }

  async request(method: string, params: JsonObject, call: Call): Promise<JsonObject> {
    return relay(await this.#current(), this.door, method, params, call);
  }

  async subscribe(uri: string, caller: Caller, listener: (params: JsonObject) => void): Promise<() => void> {
    const snapshot = await this.#current();
    const address = addressesFor(snapshot, uri, caller)[0]!;
    // Both eras ask for the same thing, though only one by this name.
    if (!caller.rights.allowsMethod('resources/subscribe')) throw forbidden('resources/subscribe');
    // A notification counts against no limit, but needs the resource's scopes.
    await caller.admit('notifications/resources/updated', [address.subject], 0);
    const subscription = new Subscription(address, listener);
    await subscription.follow(snapshot);
    this.#subscriptions.add(subscription);
    return () => {
      this.#subscriptions.delete(subscription);
      void subscription.follow(undefined);
    };
  }

  watch(listener: (event: ProxyEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
