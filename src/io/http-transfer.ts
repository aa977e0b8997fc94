import type { Transform } from 'node:stream';
import type * as Zlib from 'node:zlib';
import type * as Undici from 'undici';
import type { IncomingHeaders } from '../model/call.ts';
import { isIdempotent } from '../model/http.ts';
import { codeOf, type HttpError, toHttpError } from './http-error.ts';
import { lazy, once } from './lazy.ts';

export interface HttpRequest {
  readonly origin: string;
  /** With the query, percent-encoded. It is sent as it is. */
  readonly path: string;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
}

/** Exactly one of `onEnd` and `onError` is called, and nothing after it. */
export interface ReplyListener {
  onHead(status: number, headers: IncomingHeaders): void;
  /** Decompressed bytes. */
  onData(chunk: Buffer): void;
  onEnd(): void;
  onError(error: HttpError): void;
}

type Controller = Undici.Dispatcher.DispatchController;

// undici's index would load a second copy of itself, Node's own, and replace the dispatcher of the global `fetch`.
const agent = lazy<typeof Undici.Agent>('undici/lib/dispatcher/agent.js');
const proxyAgent = lazy<typeof Undici.EnvHttpProxyAgent>('undici/lib/dispatcher/env-http-proxy-agent.js');
const connect = lazy<Undici.Dispatcher['connect']>('undici/lib/api/api-connect.js');
const base = lazy<typeof Undici.Dispatcher>('undici/lib/dispatcher/dispatcher.js');
const zlib = lazy<typeof Zlib>('node:zlib');

/** The proxy that a variable names. As with curl, it may leave out `http://`. */
const proxyIn = (name: string): string | undefined =>
  (process.env[name] || process.env[name.toUpperCase()])?.replace(/^(?!\w+:\/\/|$)/, 'http://');

const dispatcher = once((): ((request: HttpRequest, transfer: Transfer) => void) => {
  // Deadlines are the caller's. Idle sockets are unreferenced, so they keep no process alive.
  const options = {
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: 65_536,
    proxyTunnel: false,
    allowH2: false,
  };
  const [httpProxy, httpsProxy] = ['http_proxy', 'https_proxy'].map(proxyIn);
  if (!httpProxy && !httpsProxy) {
    const direct = new (agent())(options);
    return (request, transfer) => direct.dispatch(request, transfer);
  }
  // A tunnel is opened through this method, which only undici's index would add.
  base().prototype.connect = connect();
  // This one parses a URL for every request, and writes `host` into the headers that it is given.
  const proxied = new (proxyAgent())({ ...options, httpProxy, httpsProxy, proxyTls: { allowH2: false } });
  return (request, transfer) => proxied.dispatch({ ...request, headers: { ...request.headers } }, transfer);
});

const LOST = new Set(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);

const DECODERS = new Map<string, (firstByte: number) => Transform>([
  ['gzip', () => zlib().createGunzip()],
  ['x-gzip', () => zlib().createGunzip()],
  ['zstd', () => zlib().createZstdDecompress()],
  ['br', () => zlib().createBrotliDecompress()],
  // RFC 9110, 8.4.1.2: some servers leave out the zlib wrapper.
  ['deflate', (firstByte) => ((firstByte & 0x0f) === 8 ? zlib().createInflate() : zlib().createInflateRaw())],
]);

/** Those of a Content-Encoding that compress. Servers also put `identity`, `none` and charsets there. */
const compressionsOf = (header: string): string[] =>
  header.toLowerCase().match(/\b(?:(?:x-)?gzip|br|deflate|zstd|compress)\b/g) ?? [];

/** One request and its reply, from dispatch to the last byte. */
export class Transfer implements Undici.Dispatcher.DispatchHandler {
  readonly #request: HttpRequest;
  readonly #listener: ReplyListener;
  #controller: Controller | undefined;
  #encoding: string | undefined;
  #decoder: Transform | undefined;
  #failure: NodeJS.Immediate | undefined;
  #isAnswered = false;
  #isRetry = false;
  #isOver = false;

  constructor(request: HttpRequest, listener: ReplyListener) {
    this.#request = request;
    this.#listener = listener;
    this.#dispatch();
  }

  get mayHaveArrived(): boolean {
    return this.#controller !== undefined;
  }

  /** Ends the request. The listener hears nothing more. */
  abort(): void {
    clearImmediate(this.#failure);
    if (this.#isOver) return;
    this.#isOver = true;
    this.#decoder?.destroy();
    this.#controller?.abort(new Error('aborted'));
  }

  #dispatch(): void {
    try {
      dispatcher()(this.#request, this);
    } catch (error) {
      this.#fail(error as Error);
    }
  }

  #fail(error: Error): void {
    if (this.#isOver) return;
    this.abort();
    // A request can be refused before its maker holds the transfer.
    this.#failure = setImmediate(() => this.#listener.onError(toHttpError(error, this.mayHaveArrived)));
  }

  #end(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#listener.onEnd();
  }

  /** Once, for what cannot have arrived, or for an idempotent method on a connection that had gone stale. */
  #shouldRetry(error: Error): boolean {
    if (this.#isOver || this.#isRetry || this.#isAnswered || !LOST.has(codeOf(error))) return false;
    const wasFresh = (error as Partial<Undici.errors.SocketError>).socket?.bytesRead === 0;
    return !this.mayHaveArrived || (isIdempotent(this.#request.method) && !wasFresh);
  }

  onRequestStart(controller: Controller): void {
    if (this.#isOver) controller.abort(new Error('aborted'));
    else this.#controller = controller;
  }

  onResponseStart(_: Controller, status: number, headers: IncomingHeaders): void {
    this.#isAnswered = true;
    if (status < 200) return;
    this.#encoding = headers['content-encoding']?.toString();
    this.#listener.onHead(status, headers);
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (this.#isOver || chunk.length === 0) return;
    if (this.#encoding !== undefined) {
      const [name = '', second] = compressionsOf(this.#encoding);
      if (second || (name && !DECODERS.has(name)))
        return this.#fail(Object.assign(new Error(), { code: 'UNKNOWN_ENCODING' }));
      this.#decoder = DECODERS.get(name)?.(chunk[0]!)
        .on('data', (bytes: Buffer) => this.#isOver || this.#listener.onData(bytes))
        .on('drain', () => controller.resume())
        .on('end', () => this.#end())
        .on('error', (error) => this.#fail(error));
      this.#encoding = undefined;
    }
    if (!this.#decoder) this.#listener.onData(chunk);
    else if (!this.#decoder.write(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    if (this.#decoder) this.#decoder.end();
    else this.#end();
  }

  onResponseError(_: Controller, error: Error): void {
    if (!this.#shouldRetry(error)) return this.#fail(error);
    this.#isRetry = true;
    this.#dispatch();
  }
}
