import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { atEndOfTurn } from '../../io/end-of-turn.ts';
import { type Part, sizeOf, type Wire, writeParts } from '../../protocol/wire.ts';
import type { Channel } from '../channel.ts';
import { HEARTBEAT_MS, MAX_BACKLOG_BYTES, SMALL_BYTES, TRANSIT_MS } from '../limits.ts';
import type { Traffic } from './traffic.ts';

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

const TAKES_STREAM = /text\/event-stream|(?:\*|text)\/\*/i;

const sharedSizeOf = (parts: readonly Part[]): number =>
  parts.reduce((sum, part) => sum + (Buffer.isBuffer(part) ? part.length : 0), 0);

/** The response to one HTTP request: JSON in one write, or an event stream from the first message before the answer. */
export class Reply implements Channel {
  /** Called if the connection closes before the reply has ended. */
  onLeave: (() => void) | undefined;
  /** False for a notification or a client's response, which get 202. */
  needsAnswer = false;
  readonly response: ServerResponse;
  readonly #traffic: Traffic;
  readonly #slot: number;
  #isStreaming = false;
  #isOver = false;
  #heartbeats = 0;
  #stalls = 0;

  constructor(response: ServerResponse, traffic: Traffic) {
    this.response = response;
    this.#traffic = traffic;
    this.#slot = traffic.add(this);
    response.on('close', () => this.#closed());
  }

  get isOpen(): boolean {
    return !this.#isOver;
  }

  get canStream(): boolean {
    return !this.#isOver && TAKES_STREAM.test(this.response.req.headers.accept ?? '*/*');
  }

  send(message: string): void {
    this.#stream(`event: message\ndata: ${message}\n\n`);
  }

  /** Sends a comment, which also makes proxies on the way pass the headers on. */
  keepAlive(): void {
    this.#stream(':\n\n');
  }

  end(answer?: Wire, status?: number, headers?: Readonly<Record<string, string>>): void {
    // A request that was cancelled gets a stream with no answer in it.
    if (answer === undefined && this.needsAnswer && !this.#isStreaming) this.keepAlive();
    if (this.#isOver) return;
    this.#isOver = true;
    const { response } = this;
    if (this.#traffic.isClosing) response.shouldKeepAlive = false;
    if (answer === undefined) {
      if (!this.#isStreaming) response.writeHead(status ?? 202, { 'content-length': 0 });
      response.end();
    } else if (this.#isStreaming) {
      this.#finish(['event: message\ndata: ', answer, '\n\n'].flat());
    } else {
      const body = typeof answer === 'string' ? [answer] : answer;
      const size = sizeOf(body);
      const own: OutgoingHttpHeaders = { 'content-type': 'application/json', 'content-length': size };
      response.writeHead(status ?? 200, headers ? { ...headers, ...own } : own);
      // Waking the reader costs more than a short write itself, and writes that go together wake it once.
      if (size > SMALL_BYTES) this.#finish(body);
      else atEndOfTurn(() => this.#finish(body));
    }
  }

  /** Keeps a long reply's connection alive, and drops a client that has stalled. */
  heartbeat(): void {
    const { req: request, writableLength } = this.response;
    // A response that waited behind another on its connection is told of no close.
    if (request.socket.destroyed) return this.#closed();
    this.#stalls = !request.complete || writableLength > 0 ? this.#stalls + 1 : 0;
    if (this.#stalls * HEARTBEAT_MS > TRANSIT_MS) this.drop();
    else if (this.#stalls === 0 && this.needsAnswer && this.#heartbeats++ > 0) this.keepAlive();
  }

  drop(): void {
    this.response.req.socket.destroy();
    this.#closed();
  }

  #stream(text: string): void {
    const { response } = this;
    if (!this.canStream) return;
    if (response.writableLength > MAX_BACKLOG_BYTES) return this.drop();
    if (!this.#isStreaming) response.writeHead(200, STREAM_HEADERS);
    this.#isStreaming = true;
    response.write(text);
    this.#traffic.setHeld(this, response.writableLength > SMALL_BYTES ? response.writableLength : 0);
  }

  #finish(body: readonly Part[]): void {
    const { response } = this;
    const { socket } = response.req;
    if (socket.destroyed) return;
    // `end(body)` would add an empty write. `response.cork` has been seen to end a chunked body before its last parts.
    socket.cork();
    writeParts(response, body);
    socket.uncork();
    response.end();
    const held = response.writableLength - sharedSizeOf(body);
    if (held > SMALL_BYTES) this.#traffic.setHeld(this, held);
  }

  #closed(): void {
    this.#traffic.remove(this.#slot, this);
    if (this.#isOver) return;
    this.#isOver = true;
    this.onLeave?.();
  }
}
