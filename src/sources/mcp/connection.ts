import type { Call } from '../../model/call.ts';
import type { Credentials } from '../../model/credentials.ts';
import { messageOf } from '../../model/diagnostic.ts';
import { asList, asObject, asText, type JsonObject } from '../../model/json.ts';
import { quote } from '../../model/quote.ts';
import { RpcError } from '../../model/rpc-error.ts';
import {
  IMPLEMENTATION,
  LATEST_LEGACY_VERSION,
  LEGACY_VERSIONS,
  MODERN_VERSION,
} from '../../protocol/codec.ts';
import { LEGACY } from '../../protocol/legacy.ts';
import {
  type Id,
  isRequest,
  type Message,
  type Notification,
  readError,
  type Response,
  writeNotification,
  writeRequest,
} from '../../protocol/message.ts';
import { SUBSCRIPTION_ID } from '../../protocol/meta.ts';
import { MODERN } from '../../protocol/modern.ts';
import { cancelled, Failure, toFailure } from './failure.ts';
import { guessId, readMessages } from './incoming.ts';
import type { Link, Peer } from './links/link.ts';
import { answerQuestion, paramsOf, relayLog, relayProgress, SHARED_CAPABILITIES } from './relay.ts';
import { type Outgoing, type Pending, Requests } from './requests.ts';
import type { Task } from './task.ts';

/** Seconds. A short timeout is meant for calls, and should not keep a server from starting. */
const LEAST_OWN_TIMEOUT = 30;
/** A server that answers with these is up. */
const TURNED_AWAY = new Set<number | undefined>([403, 429]);
const UNCANCELLABLE = new Set(['initialize', 'server/discover']);

export interface Settings {
  /** Seconds that a call may stay silent. */
  readonly timeout: number;
  readonly secrets: Pick<Credentials, 'mask'>;
  readonly events: Peer['events'] & {
    /** A notification that belongs to no call. */
    onNotice(method: string, params: JsonObject): void;
    /** The server has a new session, which knows nothing of the old one. */
    onRenewed(): void;
  };
}

/** The client's side of MCP over one link. */
export class Connection implements Peer {
  readonly link: Link;
  readonly events: Settings['events'];
  readonly #ending = Promise.withResolvers<Failure>();
  /** Resolves to the reason once the connection has ended. */
  readonly ended = this.#ending.promise;
  version: string | undefined;
  /** What the server said of itself in the handshake. */
  capabilities: JsonObject = {};
  instructions: string | undefined;
  failure: Failure | undefined;

  readonly #settings: Settings;
  readonly #requests = new Requests((pending, failure) => this.#giveUp(pending, failure));
  #declared = SHARED_CAPABILITIES;
  #opening: Promise<void> | undefined;
  #verbose: Promise<unknown> | undefined;
  #heard = 0;
  #closed: Promise<void> | undefined;

  constructor(settings: Settings, openLink: (peer: Peer) => Link) {
    this.#settings = settings;
    this.events = settings.events;
    this.link = openLink(this);
  }

  get isModern(): boolean {
    return this.version === MODERN_VERSION;
  }

  /** The modern handshake. Gives the revisions that the server speaks. */
  async discover(): Promise<readonly unknown[]> {
    this.version = MODERN_VERSION;
    const result = await this.request({ method: 'server/discover', params: {} });
    if (this.isModern) this.#learn(result);
    return asList(result.supportedVersions);
  }

  /** The legacy handshake. */
  async initialize(capabilities = this.#declared): Promise<void> {
    this.#declared = capabilities;
    this.#verbose = undefined;
    if (this.isModern) this.version = undefined;
    const params = { protocolVersion: LATEST_LEGACY_VERSION, capabilities, clientInfo: IMPLEMENTATION };
    const result = await this.request({ method: 'initialize', params });
    const version = asText(result.protocolVersion) ?? '';
    if (!LEGACY_VERSIONS.includes(version)) {
      throw new Failure('unusable', `it speaks the unknown protocol version ${quote(version)}`);
    }
    this.version = version;
    this.#learn(result);
    await this.link.tell(writeNotification('notifications/initialized'));
    await this.link.listen?.();
  }

  /** Starts the legacy handshake. Calls may be made at once, and wait for it under their own deadlines. */
  open(capabilities: JsonObject): void {
    this.#opening = this.initialize(capabilities).then(
      () => (this.#opening = undefined),
      (error) => this.lose(toFailure(error)),
    );
  }

  /** Asks whether the server is still there, and ends the connection if it is not. */
  async check(): Promise<void> {
    const heard = this.#heard;
    try {
      await (this.isModern ? this.discover() : this.request({ method: 'ping', params: {} }));
    } catch (error) {
      const failure = toFailure(error);
      if (error instanceof RpcError && !this.isModern) return;
      const isThere = failure.kind === 'timeout' ? this.#heard > heard : TURNED_AWAY.has(failure.status);
      if (!isThere) this.lose(failure);
    }
  }

  async renew(): Promise<void> {
    try {
      await this.initialize();
      this.events.onRenewed();
    } catch (error) {
      this.lose(toFailure(error));
    }
  }

  /** Rejects with the server's RpcError, or with a Failure. `task` calls one of the gateway's own requests off. */
  request(outgoing: Outgoing, task?: Task): Promise<JsonObject> {
    const { call } = outgoing;
    if (this.failure) return Promise.reject(new Failure('unreachable', this.failure.message, this.failure));
    if (call?.isCancelled) return Promise.reject(cancelled());
    const { timeout } = this.#settings;
    const seconds = call
      ? (call.timeout ?? timeout)
      : (outgoing.timeout ?? Math.max(timeout, LEAST_OWN_TIMEOUT));
    const pending = this.#requests.add(outgoing, this.isModern ? MODERN : LEGACY, seconds);
    const cancel = (): void => this.#giveUp(pending, cancelled());
    if (call) call.onCancel = cancel;
    if (task) task.abort = cancel;
    if (call && (this.#opening || this.#needsLevel(call))) void this.#sendWhenReady(pending, call);
    else this.#send(pending);
    return pending.answer;
  }

  receive(text: string, origin?: Pending): void {
    this.#heard++;
    let messages: Message[];
    try {
      messages = readMessages(text, this.#settings.secrets, origin?.outgoing.call);
    } catch (error) {
      const failure = new Failure('unusable', 'its answer is not valid MCP', { detail: messageOf(error) });
      return this.fail(guessId(text), failure);
    }
    for (const message of messages) {
      if (message.method === undefined) this.#settle(message, text, origin);
      else if (!isRequest(message)) this.#notice(message, origin);
      else {
        const tell = (answer: string) => this.link.tell(answer, origin?.outgoing.call);
        void answerQuestion(this.#requests, message, origin).then(tell);
      }
    }
  }

  fail(id: Id | null, failure: Failure): void {
    this.#requests.fail(id, failure);
  }

  lose(failure: Failure): void {
    void this.close(failure);
  }

  /** Fails every open request at once, and resolves when the link is gone. */
  close(failure = new Failure('lost', 'the connection was closed')): Promise<void> {
    this.failure ??= failure;
    this.#requests.failAll(failure);
    this.#ending.resolve(failure);
    return (this.#closed ??= this.link.close());
  }

  #learn({ capabilities, instructions }: JsonObject): void {
    this.capabilities = asObject(capabilities);
    this.instructions = asText(instructions);
  }

  #needsLevel(call: Call): boolean {
    return call.logLevel !== undefined && !this.isModern && this.capabilities.logging !== undefined;
  }

  async #sendWhenReady(pending: Pending, call: Call): Promise<void> {
    await this.#opening;
    if (this.#needsLevel(call)) {
      // A legacy server has one level for everybody, so it sends all and each client gets what it asked for.
      const params = { level: 'debug' };
      await (this.#verbose ??= this.request({ method: 'logging/setLevel', params }).catch(() => {}));
    }
    if (!pending.isOver) this.#send(pending);
  }

  #send(pending: Pending): void {
    pending.isSent = true;
    this.link.send(writeRequest(pending.id, pending.outgoing.method, paramsOf(pending)), pending);
  }

  #giveUp(pending: Pending, failure: Failure): void {
    if (pending.isOver) return;
    const { method, call } = pending.outgoing;
    this.fail(pending.id, failure);
    if (!pending.isSent) return;
    if (call && !this.isModern) this.#requests.keepInMind(pending);
    // Over modern HTTP, closing the stream has said it.
    if (UNCANCELLABLE.has(method) || (this.isModern && this.link.transport === 'http')) return;
    const params = { requestId: pending.id, reason: failure.message };
    void this.link.tell(writeNotification('notifications/cancelled', params), call);
  }

  #settle({ id, result, error }: Response, text: string, origin?: Pending): void {
    // A request's own stream can answer no other request.
    if (origin && !error && id !== origin.id) return;
    const pending = this.#requests.take(origin?.id ?? id);
    if (!pending) return;
    const { method, call } = pending.outgoing;
    if (call) call.replyBytes = Buffer.byteLength(text);
    if (error) pending.reject(readError(method, error));
    else pending.resolve(pending.codec.readResult(result));
  }

  #notice({ method, params = {} }: Notification, origin?: Pending): void {
    if (method === 'notifications/progress') relayProgress(this.#requests, params);
    else if (method === 'notifications/message') relayLog(this.#requests, params, this.version, origin);
    else if (method === 'notifications/subscriptions/acknowledged') {
      (origin ?? this.#requests.get(asObject(params._meta)[SUBSCRIPTION_ID]))?.outgoing.onAcknowledged?.();
    } else if (method === 'notifications/cancelled') {
      // A modern server ends a subscription this way. A legacy one means a request of its own.
      if (this.isModern) this.#requests.fail(params.requestId, cancelled());
    } else this.events.onNotice(method, params);
  }
}
