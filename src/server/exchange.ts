import { type Call, type Caller, cancel, type IncomingHeaders } from '../model/call.ts';
import { asText, isObject, type JsonObject } from '../model/json.ts';
import { INTERNAL_ERROR, Refusal, RpcError } from '../model/rpc-error.ts';
import { type Claims, type Codec, LOG_LEVELS } from '../protocol/codec.ts';
import { LEGACY } from '../protocol/legacy.ts';
import { type Id, type Request, writeError, writeNotification } from '../protocol/message.ts';
import { MODERN } from '../protocol/modern.ts';
import { readTraceContext } from '../protocol/trace-context.ts';
import type { Wire } from '../protocol/wire.ts';
import type { Channel } from './channel.ts';
import { Questions } from './questions.ts';
import { readmit, type Sender } from './sender.ts';
import type { Session } from './session.ts';
import { weigh } from './workload.ts';

const NO_PARAMS: JsonObject = {};

/** One request, from its arrival to its answer. The rest of the gateway sees it as a Call. */
export class Exchange implements Call {
  readonly id: Id;
  readonly method: string;
  readonly params: JsonObject;
  readonly sender: Sender;
  readonly channel: Channel;
  readonly codec: Codec;

  readonly caller: Caller;
  readonly era: Codec['era'];
  readonly session: Session | undefined;
  readonly capabilities: JsonObject | undefined;
  readonly meta: JsonObject | undefined;
  readonly logLevel: string | undefined;
  readonly parentTrace: Call['parentTrace'];
  readonly bytes: number;
  readonly weight: number;
  readonly ask: Call['ask'];
  // Declared here although others set them, so that every call has one shape.
  retry: Call['retry'];
  trace: Call['trace'];
  subjects: Call['subjects'];
  timeout: Call['timeout'];
  replyBytes: Call['replyBytes'];
  onCancel: Call['onCancel'];
  isCancelled = false;

  #isOver = false;
  #slot = 0;
  #slotInSession = 0;
  #questions: Questions | undefined;
  #unwatch: (() => void) | undefined;

  /** A request is modern if it comes with claims. */
  constructor(
    { id, method, params = NO_PARAMS }: Request,
    sender: Sender,
    channel: Channel,
    claims?: Claims,
  ) {
    const session = claims ? undefined : sender.session;
    this.id = id;
    this.method = method;
    this.params = params;
    this.sender = sender;
    this.channel = channel;
    this.codec = claims ? MODERN : LEGACY;
    this.caller = sender.caller;
    this.era = this.codec.era;
    this.session = session;
    this.capabilities = (claims ?? session?.terms)?.capabilities;
    this.meta = isObject(params._meta) ? params._meta : undefined;
    this.parentTrace = readTraceContext(this.meta) ?? readTraceContext(sender.headers);
    this.logLevel = (claims ?? session)?.logLevel;
    this.bytes = sender.bytes;
    this.weight = weigh(params, sender.bytes);
    this.ask = session && ((question, details) => this.#askClient(session, question, details));
    const { inputResponses, requestState } = params;
    if (claims && (inputResponses !== undefined || requestState !== undefined)) {
      this.retry = { inputResponses, requestState };
    }
  }

  /** Copied only for the few calls that read them. */
  get headers(): IncomingHeaders | undefined {
    const { headers, proxy } = this.sender;
    if (!headers) return undefined;
    let rest = headers;
    for (const name of proxy.door.credentialHeaders) if (name in rest) rest = { ...rest, [name]: undefined };
    return rest;
  }

  notify(method: string, params: JsonObject): void {
    if (this.#isOver) return;
    if (method === 'notifications/progress') {
      const progressToken = this.meta?.progressToken;
      if (progressToken === undefined) return;
      params = { ...params, progressToken };
    } else if (method === 'notifications/message' && !this.#wantsLog(params)) return;
    this.#watchAccess();
    this.send(method, params);
  }

  send(method: string, params: JsonObject): void {
    if (!this.#isOver && this.channel.canStream) this.channel.send(writeNotification(method, params));
  }

  /** Counts it as in flight. Throws a Refusal if there is no room. */
  begin(): void {
    this.#slot = this.sender.workload.enter(this);
    this.#slotInSession = this.sender.session?.calls.add(this) ?? 0;
  }

  leaveWorkload(): void {
    this.sender.workload.leave(this.#slot, this);
  }

  end(answer?: Wire, status?: number, headers?: Refusal['headers']): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#questions?.withdrawAll();
    this.#unwatch?.();
    this.channel.end(answer, status, headers);
    this.sender.session?.calls.delete(this.#slotInSession, this);
    this.leaveWorkload();
  }

  endWithError(error: RpcError): void {
    const written = this.codec.writeError(error);
    const refusal = error instanceof Refusal ? error : undefined;
    this.end(writeError(this.id, written), refusal?.status ?? written.status, refusal?.headers);
  }

  /** Stops whatever still works on the call. One that its client cancelled has no error, and gets no answer. */
  abort(error?: RpcError): void {
    if (this.#isOver) return;
    if (error) this.endWithError(error);
    else this.end();
    cancel(this);
  }

  /** A legacy client that set no level gets every message, and a modern one gets none. */
  #wantsLog({ level }: JsonObject): boolean {
    if (this.logLevel === undefined) return this.era === 'legacy';
    return LOG_LEVELS.indexOf(asText(level) ?? '') >= LOG_LEVELS.indexOf(this.logLevel);
  }

  #askClient(session: Session, method: string, params: JsonObject): Promise<JsonObject> {
    if (this.#isOver) return Promise.reject(new RpcError(INTERNAL_ERROR, 'The call has ended.'));
    this.#watchAccess();
    this.#questions ??= new Questions(session, this.channel);
    return this.#questions.ask(method, params);
  }

  /** A call that streams may go on for long, so it ends when its caller loses the right to make it. */
  #watchAccess(): void {
    if (this.#unwatch) return;
    const { proxy } = this.sender;
    const review = ({ rights }: Caller) => {
      if (
        rights.allowsMethod(this.method) &&
        (this.subjects ?? []).every((subject) => rights.allows(subject))
      )
        return;
      this.abort(new Refusal(403, 'The caller may no longer make this request.'));
    };
    const check = () => readmit(this.sender, review, (refusal) => this.abort(refusal));
    this.#unwatch = proxy.watch((event) => {
      if (event === 'access') check();
    });
    check();
  }
}
