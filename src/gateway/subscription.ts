import type { Address } from '../catalog/resources.ts';
import type { JsonObject } from '../model/json.ts';
import type { Source } from '../model/source.ts';
import type { ProxySnapshot } from './snapshot.ts';

/** One client's interest in a resource. It moves to the new source when a reload replaces the old one. */
export class Subscription {
  readonly #address: Address;
  readonly #listener: (params: JsonObject) => void;
  #source: Source | undefined;
  #subscribed: Promise<(() => void) | undefined> | undefined;

  constructor(address: Address, listener: (params: JsonObject) => void) {
    this.#address = address;
    this.#listener = listener;
  }

  /** With no snapshot, it ends. */
  async follow(snapshot: ProxySnapshot | undefined): Promise<void> {
    const source = snapshot?.sources.get(this.#address.source)?.source;
    if (source === this.#source) return;
    this.#subscribed?.then(
      (stop) => stop?.(),
      () => {},
    );
    const { name, plainName } = this.#address.subject;
    this.#source = source;
    this.#subscribed = source?.subscribe?.(plainName, (params) =>
      this.#listener(name === plainName ? params : { ...params, uri: name }),
    );
    await this.#subscribed;
  }
}
