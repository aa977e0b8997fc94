import type { Call, IncomingHeaders } from '../model/call.ts';
import { MAX_REDIRECTS, MAX_TIMER_MS } from '../model/limits.ts';
import { HttpError } from './http-error.ts';
import { HttpReply } from './http-reply.ts';
import { type HttpRequest, type ReplyListener, Transfer } from './http-transfer.ts';
import { VERSION } from './version.ts';

export { HttpError, type HttpReply, type HttpRequest, type ReplyListener };

export const USER_AGENT = `pegboard/${VERSION}`;
export const ACCEPT_ENCODING = 'gzip, deflate, br';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export interface Bounds {
  /** Seconds, for the whole exchange. */
  readonly timeout: number;
  /** Counted after decompression. */
  readonly maxBytes: number;
}

/** The `origin` and `path` of a request. It parses the URL, so keep it off the call path. */
export function targetOf(url: string | URL): { origin: string; path: string } {
  const { origin, pathname, search } = new URL(url);
  return { origin, path: pathname + search };
}

/** A header of a reply as one text, even where it came more than once. */
export function headerOf(headers: IncomingHeaders, name: string): string | undefined {
  const value = headers[name];
  return typeof value === 'object' ? value.join(', ') : value;
}

/** Headers are read byte by byte, but servers write UTF-8 in them. */
export const asUtf8 = (header: string): string => Buffer.from(header, 'latin1').toString();

/** Where a redirect leads, if this is one. */
export function redirectOf(request: HttpRequest, status: number, headers: IncomingHeaders): URL | undefined {
  const location = REDIRECTS.has(status) && asUtf8(headerOf(headers, 'location') ?? '');
  const base = request.origin + request.path;
  return (location && URL.parse(location, base)) || undefined;
}

/**
 * Sends a request and passes its reply on as it comes. It has no deadline or size cap and follows no redirect.
 * The listener is never called before this returns, nor after `abort`.
 */
export const openStream = (
  request: HttpRequest,
  listener: ReplyListener,
): { abort(): void; readonly mayHaveArrived: boolean } => new Transfer(request, listener);

/**
 * Sends a request and reads its whole reply, of any status. GET and HEAD follow redirects within their origin.
 * Rejects with an HttpError. Cancelling `call` aborts the request.
 */
export function exchange(
  request: HttpRequest,
  { timeout, maxBytes }: Bounds,
  call?: Pick<Call, 'isCancelled' | 'onCancel'>,
): Promise<HttpReply> {
  if (call?.isCancelled) return Promise.reject(new HttpError('cancelled', 'the call was cancelled', false));
  return new Promise((resolve, reject) => {
    let status = 0;
    let headers: IncomingHeaders;
    let chunks: Buffer[] = [];
    let size = 0;
    let redirects = 0;

    function release(): void {
      clearTimeout(timer);
      transfer.abort();
      if (call) call.onCancel = undefined;
    }
    function fail(error: HttpError): void {
      release();
      reject(error);
    }
    function finish(): void {
      const next = redirectOf(request, status, headers);
      const isSafe = request.method === 'GET' || request.method === 'HEAD';
      if (isSafe && next?.origin === request.origin && redirects++ < MAX_REDIRECTS) {
        transfer.abort();
        [request, chunks, size] = [{ ...request, ...targetOf(next) }, [], 0];
        transfer = new Transfer(request, listener);
        return;
      }
      release();
      resolve(new HttpReply(request, status, headers, chunks, maxBytes));
    }

    const listener: ReplyListener = {
      onHead(replyStatus, replyHeaders) {
        status = replyStatus;
        headers = replyHeaders;
      },
      onData(chunk) {
        chunks.push(chunk);
        if ((size += chunk.length) > maxBytes) finish();
      },
      onEnd: finish,
      onError: fail,
    };
    let transfer = new Transfer(request, listener);
    const timer = setTimeout(
      () => fail(new HttpError('timeout', `it timed out after ${timeout} s`, transfer.mayHaveArrived)),
      Math.min(timeout * 1000, MAX_TIMER_MS),
    );
    // Named first, or V8 would make it in the old generation and keep the whole call alive.
    const cancel = () => fail(new HttpError('cancelled', 'the call was cancelled', transfer.mayHaveArrived));
    if (call) call.onCancel = cancel;
  });
}
