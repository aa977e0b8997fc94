import { Slots } from '../../io/slots.ts';
import { HEARTBEAT_MS, MAX_TRANSIT_BYTES } from '../limits.ts';

interface Connection {
  heartbeat(): void;
  drop(): void;
}

/** The HTTP requests that are open. One timer serves them all, and slow clients share one budget of memory. */
export class Traffic {
  isClosing = false;
  readonly #open = new Slots<Connection>();
  /** The bytes that wait on each slow client, the longest waiting first. */
  readonly #held = new Map<Connection, number>();
  #heldBytes = 0;
  readonly #timer = setInterval(() => {
    for (const connection of this.#open) connection.heartbeat();
  }, HEARTBEAT_MS).unref();

  /** Gives the slot by which it is removed. */
  add(connection: Connection): number {
    return this.#open.add(connection);
  }

  remove(slot: number, connection: Connection): void {
    this.#open.delete(slot, connection);
    if (this.#heldBytes > 0) this.setHeld(connection, 0);
  }

  /** Over the budget, the slowest are dropped, so that they cannot keep others out. */
  setHeld(connection: Connection, bytes: number): void {
    this.#heldBytes -= this.#held.get(connection) ?? 0;
    if (bytes === 0) return void this.#held.delete(connection);
    this.#held.set(connection, bytes);
    this.#heldBytes += bytes;
    for (const slowest of this.#held.keys()) {
      if (this.#heldBytes <= MAX_TRANSIT_BYTES) break;
      slowest.drop();
    }
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
