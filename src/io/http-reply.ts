import { StringDecoder } from 'node:string_decoder';
import type { IncomingHeaders } from '../model/call.ts';
import type { HttpRequest } from './http-transfer.ts';

/** A whole reply. Its chunks are joined only on demand, since each large Buffer brings the next full collection nearer. */
export class HttpReply {
  /** What it answers, which after a redirect is not the first request. */
  readonly request: HttpRequest;
  readonly status: number;
  readonly headers: IncomingHeaders;
  /** The length of `body`. */
  readonly size: number;
  /** Reading stopped at `maxBytes`, and `body` is the start. */
  readonly isCut: boolean;
  #chunks: readonly Buffer[];

  constructor(
    request: HttpRequest,
    status: number,
    headers: IncomingHeaders,
    chunks: readonly Buffer[],
    maxBytes: number,
  ) {
    const received = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    this.request = request;
    this.status = status;
    this.headers = headers;
    this.size = Math.min(received, maxBytes);
    this.isCut = received > maxBytes;
    this.#chunks = this.isCut ? [Buffer.concat(chunks, maxBytes)] : chunks;
  }

  get body(): Buffer {
    if (this.#chunks.length !== 1) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0]!;
  }

  /** The body, read as UTF-8. */
  text(): string {
    if (this.#chunks.length === 1) return this.body.toString();
    const decoder = new StringDecoder();
    return this.#chunks.reduce((text, chunk) => text + decoder.write(chunk), '') + decoder.end();
  }
}
