import { StringDecoder } from 'node:string_decoder';
import type * as EventSource from 'eventsource-parser';
import { headerOf, type HttpRequest, openStream } from '../../../io/http.ts';
import { lazy } from '../../../io/lazy.ts';
import type { IncomingHeaders } from '../../../model/call.ts';
import { MAX_MESSAGE_BYTES, MAX_TIMER_MS } from '../../../model/limits.ts';
import { cancelled, Failure, toFailure, tooLarge } from '../failure.ts';
import type { Task } from '../task.ts';

const eventSource = lazy<typeof EventSource>('eventsource-parser');

/** A stream that has given its answer gets this long to end, so that its socket can be used again. */
const LINGER_MS = 1000;

/** Where a stream can be taken up again. */
export interface Cursor {
  lastEventId?: string;
  retryMs?: number;
}

export interface Reading {
  readonly task: Task;
  readonly cursor?: Cursor;
  /** Seconds after which a silent request fails. */
  readonly silence?: number;
  /** Called for a reply with a status of success. */
  onHead?(headers: IncomingHeaders, isStream: boolean): void;
  onEvent?(data: string, type: string): void;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHeaders;
  /** Absent for a stream of events. */
  readonly text: string | undefined;
}

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

function createEventReader(reading: Reading, onTooLarge: () => void): (chunk: Buffer) => void {
  const { cursor = {} } = reading;
  const decoder = new StringDecoder();
  const parser = eventSource().createParser({
    // This bounds memory, in characters and with room for the field's name. The exact limit is in bytes.
    maxBufferSize: MAX_MESSAGE_BYTES + 256,
    onError: ({ type }) => type === 'max-buffer-size-exceeded' && onTooLarge(),
    onRetry: (ms) => (cursor.retryMs = ms),
    onId: (id) => (cursor.lastEventId = id || undefined),
    onEvent({ event, data }) {
      if (data.length > MAX_MESSAGE_BYTES / 3 && Buffer.byteLength(data) > MAX_MESSAGE_BYTES) onTooLarge();
      else if (data) reading.onEvent?.(data, event || 'message');
    },
  });
  return (chunk) => parser.feed(decoder.write(chunk));
}

/** Sends a request and reads its reply to the end, as events or as one text. Rejects with a Failure. */
export function readReply(request: HttpRequest, reading: Reading): Promise<Reply> {
  const { task, silence } = reading;
  if (task.isOver) return Promise.reject(cancelled());
  return new Promise((resolve, reject) => {
    let status: number;
    let headers: IncomingHeaders;
    let readEvents: ((chunk: Buffer) => void) | undefined;
    const chunks: Buffer[] = [];
    let size = 0;

    function fail(failure: Failure): void {
      clearTimeout(timer);
      transfer.abort();
      reject(failure);
    }
    const failAfter = (ms: number): NodeJS.Timeout =>
      setTimeout(
        () => fail(new Failure('timeout', `it was silent for ${ms / 1000} s`)),
        Math.min(ms, MAX_TIMER_MS),
      );
    let timer = silence ? failAfter(silence * 1000) : undefined;

    const transfer = openStream(request, {
      onHead(replyStatus, replyHeaders) {
        status = replyStatus;
        headers = replyHeaders;
        if (!isSuccess(status)) return;
        const isStream = /^text\/event-stream/i.test(headerOf(headers, 'content-type') ?? '');
        if (isStream) readEvents = createEventReader(reading, () => fail(tooLarge()));
        reading.onHead?.(headers, isStream);
      },
      onData(chunk) {
        if (!task.isOver) timer?.refresh();
        if (readEvents) readEvents(chunk);
        else if ((size += chunk.length) > MAX_MESSAGE_BYTES) fail(tooLarge());
        else chunks.push(chunk);
        if (task.isOver) timer ??= failAfter(LINGER_MS).unref();
      },
      onEnd() {
        clearTimeout(timer);
        const text = readEvents
          ? undefined
          : (chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)).toString();
        resolve({ status, headers, text });
      },
      onError: (error) => fail(toFailure(error)),
    });
    // Named first, or V8 would make it in the old generation and keep the whole call alive.
    const abort = () => fail(cancelled());
    task.abort = abort;
  });
}
