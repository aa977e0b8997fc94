import { isUtf8 } from 'node:buffer';
import { exchange, HttpError, type HttpReply, type HttpRequest } from '../../io/http.ts';
import type { Call } from '../../model/call.ts';
import { MASK } from '../../model/credentials.ts';
import { messageOf } from '../../model/diagnostic.ts';
import type { Api } from './api.ts';
import type { Key } from './keys.ts';
import { type UnsignedRequest, sign } from './request.ts';
import { escapeAll } from './style.ts';

/** Read past the limit, so that a secret that straddles it is masked whole. */
const MASKING_MARGIN = 8192;

/** Sends a request with the source's credentials, and once more if a 401 calls for a new token. No `keys` means no credentials. */
export async function send(
  api: Api,
  draft: UnsignedRequest,
  keys: readonly Key[] | undefined,
  call: Call,
): Promise<HttpReply> {
  const { credentials, upstream } = api;
  const timeout = call.timeout ?? upstream.timeout;
  if (call.trace) Object.assign(draft.headers, call.trace);
  if (!keys) return await exchange(draft, { timeout, maxBytes: upstream.maxResponseBytes }, call);

  const bounds = { timeout, maxBytes: upstream.maxResponseBytes + MASKING_MARGIN };
  for (let isRetry = false; ; isRetry = true) {
    const pending = credentials.headers(call);
    const configured = pending instanceof Promise ? await pending : pending;
    const reply = await exchange(sign(draft, configured, keys), bounds, call);
    if (reply.status !== 401 || isRetry || !credentials.renew(configured, call)) return reply;
  }
}

/** Why there is no reply, and whether it is safe to try again. */
export function failureOf(source: string, error: unknown): string {
  const outcome =
    error instanceof HttpError && error.mayHaveArrived
      ? 'The request may have been carried out.'
      : 'The request was not sent, so it was not carried out.';
  return `The call to the source "${source}" failed: ${messageOf(error).replace(/\.$/, '')}. ${outcome}`;
}

function print({ method, origin, path, headers, body = '' }: HttpRequest): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  const text =
    typeof body === 'string' ? body : isUtf8(body) ? Buffer.from(body).toString() : `[${body.length} bytes]`;
  return [`${method} ${origin}${path}`, ...lines, ...(text ? ['', text] : [])].join('\n');
}

/** The request as text. Credentials are hidden by their place, since a short one would not be masked by its text. */
export function preview(
  { credentials }: Api,
  draft: UnsignedRequest,
  keys: readonly Key[] | undefined,
): string {
  const hidden = keys?.map((key) => ({ ...key, value: MASK }));
  const request = hidden ? sign(draft, credentials.preview(), hidden) : draft;
  return credentials.mask(print(request).replaceAll(`=${escapeAll(MASK)}`, `=${MASK}`));
}
