import { headerOf } from '../../../io/http.ts';
import type { Call, IncomingHeaders } from '../../../model/call.ts';
import { MODERN_VERSION } from '../../../protocol/codec.ts';
import { mirrorHeaders, SESSION_HEADER, VERSION_HEADER } from '../../../protocol/headers.ts';
import { asMessage, type ErrorObject, parseMessage } from '../../../protocol/message.ts';
import { isModernError } from '../../../protocol/modern.ts';
import { Failure, toFailure } from '../failure.ts';
import type { Pending } from '../requests.ts';
import { keepOpen } from '../retry.ts';
import { createTask, rest, stop } from '../task.ts';
import { type Cursor, isSuccess, type Reply } from './http-reply.ts';
import type { Link, Peer } from './link.ts';
import { type Endpoint, GET_HEADERS, POST_HEADERS, type Remote, type RemoteRequest } from './remote.ts';
import { Teller } from './teller.ts';

/** Seconds that the end of a session may hold up a shutdown. */
const GOODBYE_TIMEOUT = 1;
const DEFAULT_RETRY_MS = 1000;
/** These speak of our hop or of the server's health, whatever their body says. */
const NEVER_AN_ANSWER = new Set([401, 403, 407, 408, 429, 502, 503, 504]);
const WORTH_A_RETRY = new Set([...NEVER_AN_ANSWER, 409]);

/** Some HTTP+SSE servers open their stream for a POST too, where they should refuse it. */
const speaksSse = (): Failure => new Failure('refused', 'it speaks HTTP+SSE', { status: 405 });

/** The server's own JSON-RPC error for this request, if an HTTP error holds one. */
function answerTo({ id }: Pending, { status, text = '' }: Reply): ErrorObject | undefined {
  if (NEVER_AN_ANSWER.has(status)) return undefined;
  try {
    const message = asMessage(parseMessage(text));
    const error = message.method === undefined ? message.error : undefined;
    return error && (message.id === id || isModernError(error.code)) ? error : undefined;
  } catch {
    return undefined;
  }
}

const NO_SESSION =
  '(?:no valid|invalid(?: or expired)?|unknown) session(?: id)?(?: provided)?|session (?:id )?(?:has been |has |was )?(?:not found|expired|terminated)|(?:server )?not initialized';
const MENTIONS_NO_SESSION = new RegExp(NO_SESSION, 'i');
const SAYS_NO_SESSION = new RegExp(
  `^(?:(?:bad request|not found): )?(?:${NO_SESSION})\\W*(?:please .*)?$`,
  'i',
);

/** The specification asks for 404. Servers modelled on the SDK's examples answer 400. */
function isSessionUnknown(pending: Pending, reply: Reply, session: string): boolean {
  const { status, text = '' } = reply;
  if (status !== 404 && status !== 400) return false;
  const answer = answerTo(pending, reply);
  // An error under the request's own id may come from a call that ran, so it has to say just this, of this session.
  if (answer) return SAYS_NO_SESSION.test(answer.message.replace(session, '').replace(/ ['"]* /, ' '));
  return status === 404 || MENTIONS_NO_SESSION.test(text);
}

/** Streamable HTTP, in both eras. `owner` gives the credentials of what is sent on behalf of no call. */
export class HttpLink implements Link {
  readonly transport = 'http';
  readonly #remote: Remote;
  readonly #endpoint: Endpoint;
  readonly #owner: () => Call | undefined;
  readonly #peer: Peer;
  readonly #teller: Teller;
  #session: string | undefined;
  #renewal: Promise<void> | undefined;
  #listening = createTask();

  constructor(remote: Remote, owner: () => Call | undefined, peer: Peer) {
    this.#remote = remote;
    this.#endpoint = remote.endpoint()!;
    this.#teller = new Teller(remote);
    this.#owner = owner;
    this.#peer = peer;
  }

  get hasSession(): boolean {
    return this.#session !== undefined;
  }

  send(text: string, pending: Pending): void {
    this.#exchange(text, pending).catch(
      (error) => pending.isOver || this.#peer.fail(pending.id, toFailure(error)),
    );
  }

  tell(text: string, call = this.#owner()): Promise<void> {
    return this.#teller.tell(this.#endpoint, this.#headers(POST_HEADERS), text, call);
  }

  async listen(): Promise<void> {
    if (this.#listening.isOver) return;
    stop(this.#listening);
    const task = (this.#listening = createTask());
    const { events } = this.#peer;
    const cursor: Cursor = {};
    let wasOpen = false;
    const hold = async (onOpen: () => void): Promise<boolean> => {
      if (cursor.retryMs) await rest(task, cursor.retryMs);
      const reply = await this.#get({
        task,
        cursor,
        call: this.#owner(),
        silence: this.#remote.upstream.sseReadTimeout,
        onHead: (_, isStream) => isStream && (wasOpen = true) && onOpen(),
        onEvent: (data) => this.#peer.receive(data),
      }).catch(() => undefined);
      if (task.isOver) return false;
      if (reply && reply.text === undefined) return true;
      if (wasOpen) events.onDoubt();
      // A server that cannot resume may still give a fresh stream.
      const hasResumed = reply && cursor.lastEventId !== undefined;
      if (hasResumed) cursor.lastEventId = undefined;
      return !reply || hasResumed || WORTH_A_RETRY.has(reply.status);
    };
    await keepOpen(task, hold, () => events.onGap());
  }

  async close(): Promise<void> {
    stop(this.#listening);
    this.#teller.close();
    if (this.#session === undefined) return;
    const request = {
      headers: this.#headers({}),
      call: this.#owner(),
      task: createTask(),
      silence: GOODBYE_TIMEOUT,
    };
    await this.#remote.send(this.#endpoint, { method: 'DELETE', ...request }).catch(() => {});
  }

  #headers(base: Record<string, string>): Record<string, string> {
    const headers = { ...base };
    if (this.#peer.version !== undefined) headers[VERSION_HEADER] = this.#peer.version;
    if (this.#session !== undefined) headers[SESSION_HEADER] = this.#session;
    return headers;
  }

  #get(request: Omit<RemoteRequest, 'method' | 'headers'>): Promise<Reply> {
    const headers = this.#headers(GET_HEADERS);
    if (request.cursor?.lastEventId !== undefined) headers['last-event-id'] = request.cursor.lastEventId;
    return this.#remote.send(this.#endpoint, { ...request, method: 'GET', headers });
  }

  #post(body: string, pending: Pending, cursor: Cursor): Promise<Reply> {
    const { method, params, inputSchema, call = this.#owner() } = pending.outgoing;
    const isOpening = method === 'initialize';
    const headers =
      this.#peer.version === MODERN_VERSION
        ? Object.assign(mirrorHeaders(method, params, inputSchema), POST_HEADERS)
        : isOpening
          ? POST_HEADERS
          : this.#headers(POST_HEADERS);
    const keepSession = (head: IncomingHeaders): unknown => (this.#session = headerOf(head, SESSION_HEADER));
    return this.#remote.send(this.#endpoint, {
      method: 'POST',
      headers,
      body,
      call,
      task: pending,
      cursor,
      silence: method === 'subscriptions/listen' ? this.#remote.upstream.sseReadTimeout : undefined,
      onHead: isOpening ? keepSession : undefined,
      onEvent: (data, type) =>
        type === 'endpoint' ? this.#peer.fail(pending.id, speaksSse()) : this.#peer.receive(data, pending),
    });
  }

  /** Sends a request, and once more only if it was refused for its session, in which case it has not run. */
  async #postInSession(text: string, pending: Pending, cursor: Cursor): Promise<Reply> {
    if (pending.outgoing.method === 'initialize') return this.#post(text, pending, cursor);
    if (this.#renewal) await this.#renewal;
    const session = this.#session;
    const reply = await this.#post(text, pending, cursor);
    if (session === undefined || !isSessionUnknown(pending, reply, session)) return reply;
    if (session === this.#session)
      this.#renewal ??= this.#peer.renew().then(() => (this.#renewal = undefined));
    await this.#renewal;
    return this.#post(text, pending, cursor);
  }

  async #exchange(text: string, pending: Pending): Promise<void> {
    const cursor: Cursor = {};
    let reply: Reply | undefined;
    try {
      reply = await this.#postInSession(text, pending, cursor);
    } catch (error) {
      if (toFailure(error).kind !== 'lost' || cursor.lastEventId === undefined) throw error;
    }
    if (reply?.text !== undefined) {
      if (isSuccess(reply.status) || answerTo(pending, reply)) this.#peer.receive(reply.text, pending);
      if (!pending.isOver) throw this.#remote.failureOf(reply);
    }
    if (!pending.isOver) await this.#resume(pending, cursor, reply !== undefined);
  }

  /** Since 2025-11-25 a legacy server may close a call's stream early, and give the rest to a GET that names the last event. */
  async #resume(pending: Pending, cursor: Cursor, isPolite: boolean): Promise<void> {
    const { call = this.#owner() } = pending.outgoing;
    const onEvent = (data: string): void => this.#peer.receive(data, pending);
    let canResume = cursor.lastEventId !== undefined && this.#peer.version !== MODERN_VERSION;
    for (; canResume && !pending.isOver; isPolite = true) {
      if (isPolite) await rest(pending, cursor.retryMs ?? DEFAULT_RETRY_MS);
      const reply = await this.#get({ task: pending, cursor, call, onEvent }).catch(() => undefined);
      canResume = reply !== undefined && reply.text === undefined;
    }
    throw new Failure('lost', 'its stream ended without an answer');
  }
}
