import { PassThrough } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { headerOf, type HttpRequest, openStream, targetOf, USER_AGENT } from '../io/http.ts';
import { stringifyJson } from '../io/json.ts';
import type { IncomingHeaders } from '../model/call.ts';
import { MASK } from '../model/credentials.ts';
import { messageOf } from '../model/diagnostic.ts';
import { isHttpUrl } from '../model/http.ts';
import type { JsonObject } from '../model/json.ts';
import { MiB } from '../model/limits.ts';
import { complaintIn, readReply, type Reply } from './reply.ts';
import { type AgentEvent, type Model, ModelError } from './types.ts';

/** A streamed token costs some 300 bytes. */
const MAX_REPLY_MIB = 64;
const MAX_RETRIES = 3;
const MAX_WAIT_SECONDS = 60;
const PASSING_FAULTS = new Set([429, 500, 502, 503, 504]);

interface Response {
  readonly status: number;
  readonly headers: IncomingHeaders;
  readonly body: PassThrough;
}

function requestOf(model: Model, messages: readonly JsonObject[], tools: readonly JsonObject[]): HttpRequest {
  const base = model.baseUrl || 'https://api.openai.com/v1';
  if (!isHttpUrl(base) || !URL.canParse(base))
    throw new ModelError(
      "the model's base URL must be an http or https URL, such as http://localhost:11434/v1",
    );
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/chat/completions`;
  const key = model.apiKey?.trim();
  return {
    ...targetOf(url),
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'text/event-stream, application/json',
      'user-agent': USER_AGENT,
      ...(key && { authorization: `Bearer ${key}` }),
    },
    body: stringifyJson({
      model: model.name,
      messages,
      // An empty list is refused.
      tools: tools.length > 0 ? tools : undefined,
      stream: true,
      stream_options: { include_usage: true },
    }),
  };
}

/** Resolves at the head of the reply. The request lives as long as the stream of its body. */
function send(request: HttpRequest, seconds: number, signal: AbortSignal): Promise<Response> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const body = new PassThrough({ signal });
    const fail = (reason: string): void => void body.destroy(new Error(reason));
    const timer = setTimeout(fail, Math.min(seconds, 86_400) * 1000, `it timed out after ${seconds} s`);
    let size = 0;
    const transfer = openStream(request, {
      onHead: (status, headers) => resolve({ status, headers, body }),
      onData(chunk) {
        if ((size += chunk.length) > MAX_REPLY_MIB * MiB)
          fail(`the reply is larger than ${MAX_REPLY_MIB} MiB`);
        else body.write(chunk);
      },
      onEnd() {
        clearTimeout(timer);
        body.end();
      },
      onError: (error) => body.destroy(error),
    });
    body.on('error', reject).on('close', () => {
      clearTimeout(timer);
      transfer.abort();
    });
  });
}

/** Retry-After holds seconds or a date (RFC 9110, 10.2.3). Without it, each wait doubles. */
function secondsToWait(headers: IncomingHeaders, attempt: number): number {
  const asked = headerOf(headers, 'retry-after') ?? '';
  const seconds = /^[\d.]+$/.test(asked) ? Number(asked) : Math.ceil((Date.parse(asked) - Date.now()) / 1000);
  return Number.isNaN(seconds) ? 2 ** attempt / 2 : Math.max(seconds, 0);
}

/** Asks the model for one turn, and yields its text as it comes. */
export async function* complete(
  model: Model,
  messages: readonly JsonObject[],
  tools: readonly JsonObject[],
  signal: AbortSignal,
): AsyncGenerator<AgentEvent, Reply> {
  const request = requestOf(model, messages, tools);
  function failure(what: string, detail: string, status?: number): ModelError {
    const key = model.apiKey?.trim();
    const safe = (key ? detail.replaceAll(key, MASK) : detail).replaceAll(/\s+/g, ' ').trim().slice(0, 500);
    return new ModelError(`the model at ${request.origin} ${what}${safe && `: ${safe}`}`, status);
  }

  try {
    for (let attempt = 0; ; attempt++) {
      const { status, headers, body } = await send(request, model.timeout ?? 600, signal);
      if (status < 300)
        return yield* readReply(body, /event-stream/i.test(headerOf(headers, 'content-type') ?? ''));
      const complaint = complaintIn(await readText(body));
      const seconds = secondsToWait(headers, attempt);
      if (!PASSING_FAULTS.has(status) || attempt === MAX_RETRIES)
        throw failure(`answered ${status}`, complaint, status);
      if (seconds > MAX_WAIT_SECONDS)
        throw failure(`answered ${status} and asks to wait ${seconds} s`, complaint, status);
      yield { type: 'retry', status, seconds };
      await sleep(seconds * 1000, undefined, { signal });
    }
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof ModelError ? error : failure('gave no reply', messageOf(error));
  }
}
