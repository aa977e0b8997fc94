import { asObject, asText, type JsonObject } from '../../model/json.ts';
import { INTERNAL_ERROR, RpcError } from '../../model/rpc-error.ts';
import { foreignMeta } from '../../protocol/meta.ts';
import type { Connection } from './connection.ts';
import { Failure } from './failure.ts';
import { keepOpen } from './retry.ts';
import { createTask, stop, type Task } from './task.ts';

const MAX_URIS = 1000;
const GATHER_MS = 100;

type Listener = (params: JsonObject) => void;

/** Holds a modern server's `subscriptions/listen` open for as long as the task and the connection last. */
function listen(
  connection: Connection,
  notifications: JsonObject,
  task: Task,
  onGap: () => void,
): Promise<void> {
  async function hold(onAcknowledged: () => void): Promise<boolean> {
    const outgoing = {
      method: 'subscriptions/listen',
      params: { notifications },
      timeout: Infinity,
      onAcknowledged,
    };
    const error = await connection.request(outgoing, task).then(
      () => undefined,
      (reason: unknown) => reason,
    );
    if (connection.failure || task.isOver) return false;
    if (error instanceof Failure) connection.events.onDoubt();
    return !(error instanceof RpcError) || error.code === INTERNAL_ERROR;
  }
  return keepOpen(task, hold, onGap);
}

/** A modern server announces changes to its lists only when asked to. */
export async function listenForLists(connection: Connection): Promise<void> {
  const kinds = ['tools', 'prompts', 'resources'].filter(
    (kind) => asObject(connection.capabilities[kind]).listChanged,
  );
  if (!connection.isModern || kinds.length === 0) return;
  const filter = Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true]));
  await listen(connection, filter, createTask(), () => connection.events.onGap());
}

interface Subscription {
  readonly listeners: Set<Listener>;
  /** Stopping it ends the subscription at the server. */
  task: Task;
  ready: Promise<unknown>;
  gathering?: NodeJS.Timeout;
}

/** The resources that clients follow. Each has one subscription at the server, whatever the number of clients. */
export class Subscriptions {
  readonly #byUri = new Map<string, Subscription>();
  #connection: Connection | undefined;

  /** Subscribes to everything anew, on a new connection or in a new session. */
  attach(connection: Connection): void {
    this.#connection = connection;
    for (const [uri, subscription] of this.#byUri) {
      subscription.task = createTask();
      subscription.ready = this.#start(uri, subscription.task).catch(() => {});
    }
  }

  async subscribe(uri: string, onUpdate: Listener): Promise<() => void> {
    const subscription = this.#byUri.get(uri) ?? this.#add(uri);
    // The same function may be subscribed twice.
    const listener: Listener = (params) => onUpdate(params);
    const unsubscribe = (): void => {
      if (!subscription.listeners.delete(listener) || subscription.listeners.size > 0) return;
      this.#byUri.delete(uri);
      stop(subscription.task);
    };
    subscription.listeners.add(listener);
    try {
      await subscription.ready;
      return unsubscribe;
    } catch (error) {
      unsubscribe();
      throw error;
    }
  }

  deliver(params: JsonObject): void {
    const update = { ...params, _meta: foreignMeta(asObject(params._meta)) };
    for (const listener of this.#byUri.get(asText(params.uri) ?? '')?.listeners ?? []) listener(update);
  }

  /** For an update that came in a client's own session. A server may tell every session, and subscribers hear it once. */
  deliverSoon(uri: string): void {
    const subscription = this.#byUri.get(uri);
    if (!subscription) return;
    subscription.gathering ??= setTimeout(() => {
      subscription.gathering = undefined;
      this.deliver({ uri });
    }, GATHER_MS).unref();
  }

  #add(uri: string): Subscription {
    if (this.#byUri.size >= MAX_URIS)
      throw new Failure('refused', `${MAX_URIS} of its resources are followed already`);
    const task = createTask();
    const subscription = { listeners: new Set<Listener>(), task, ready: this.#start(uri, task) };
    this.#byUri.set(uri, subscription);
    return subscription;
  }

  async #start(uri: string, task: Task): Promise<void> {
    const connection = this.#connection;
    if (!connection || connection.failure || !asObject(connection.capabilities.resources).subscribe) return;
    if (connection.isModern) return listen(connection, { resourceSubscriptions: [uri] }, task, () => {});
    task.abort = () =>
      void connection.request({ method: 'resources/unsubscribe', params: { uri } }).catch(() => {});
    await connection.request({ method: 'resources/subscribe', params: { uri } });
  }
}
