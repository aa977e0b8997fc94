import type { Caller, Rights } from '../model/call.ts';
import type { JsonObject } from '../model/json.ts';
import { MAX_URI_LENGTH } from '../model/limits.ts';
import type { Proxy } from '../model/proxy.ts';
import { INVALID_PARAMS, Refusal, RESOURCE_NOT_FOUND, RpcError } from '../model/rpc-error.ts';
import { MAX_SUBSCRIPTIONS } from './limits.ts';

interface Subscription {
  /** The rights under which it was granted. */
  readonly rights: Rights;
  stop?: () => void;
}

/** The resources whose updates one client has asked for. */
export class Subscriptions {
  /** Absent while the client is not listening. */
  onUpdate: ((params: JsonObject) => void) | undefined;
  readonly #byUri = new Map<string, Subscription>();

  get size(): number {
    return this.#byUri.size;
  }

  /** Rejects for a resource that the caller cannot see, which also ends an earlier subscription to it. */
  async add(uri: string, proxy: Proxy, caller: Caller): Promise<void> {
    const earlier = this.#byUri.get(uri);
    if (uri.length > MAX_URI_LENGTH || (!earlier && this.size >= MAX_SUBSCRIPTIONS)) {
      const limits = `${MAX_SUBSCRIPTIONS} resources, with URIs of up to ${MAX_URI_LENGTH} characters`;
      throw new RpcError(INVALID_PARAMS, `A client may subscribe to ${limits}.`);
    }
    const subscription: Subscription = { rights: caller.rights };
    const isCurrent = () => this.#byUri.get(uri) === subscription;
    this.#byUri.set(uri, subscription);
    try {
      subscription.stop = await proxy.subscribe(uri, caller, (params) => {
        if (isCurrent()) this.onUpdate?.(params);
      });
    } catch (error) {
      const isOutage = !(
        error instanceof Refusal ||
        (error instanceof RpcError && error.code === RESOURCE_NOT_FOUND)
      );
      if (isCurrent() && earlier?.stop && isOutage) this.#byUri.set(uri, earlier);
      else if (isCurrent()) this.#byUri.delete(uri);
      throw error;
    } finally {
      // The earlier one stops only now, so that the upstream's own subscription has no gap.
      for (const one of [earlier, subscription]) if (one !== this.#byUri.get(uri)) one?.stop?.();
    }
  }

  /** Keeps those that the caller's present rights allow. */
  review(proxy: Proxy, caller: Caller): void {
    for (const [uri, { rights }] of this.#byUri) {
      if (rights !== caller.rights) this.add(uri, proxy, caller).catch(() => {});
    }
  }

  remove(uri: string): void {
    this.#byUri.get(uri)?.stop?.();
    this.#byUri.delete(uri);
  }

  clear(): void {
    for (const uri of this.#byUri.keys()) this.remove(uri);
  }
}
