import { ACCEPT_ENCODING, exchange, redirectOf, targetOf, USER_AGENT } from '../../io/http.ts';
import { parseDocument } from '../../io/parse.ts';
import { decodeText, tooLarge } from '../../io/read-text.ts';
import type { Credentials } from '../../model/credentials.ts';
import { LoadError, loadError, messageOf } from '../../model/diagnostic.ts';
import type { Json } from '../../model/json.ts';
import { MAX_DOCUMENT_BYTES, MAX_REDIRECTS } from '../../model/limits.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import { placedKey } from './keys.ts';
import { type UnsignedRequest, sign } from './request.ts';

const MIN_TIMEOUT = 30;
const HEADERS = {
  'user-agent': USER_AGENT,
  accept: 'application/json, application/yaml, */*;q=0.8',
  'accept-encoding': ACCEPT_ENCODING,
};

/** A URL without the parts that may hold a secret. */
export const shownUrl = (url: string): string => url.replace(/[?#].*/s, '').replace(/\/\/[^/]*@/, '//');

/** Why a request for a document went without the source's credentials, if it did. */
function whyUnsigned(isHome: boolean, { auth }: RestUpstream): string | undefined {
  if (!isHome) return 'Credentials are sent for it only if baseUrl (--base-url) has its origin.';
  const needsDocument = auth?.schemes ?? (auth?.apiKey && !placedKey(auth));
  return needsDocument
    ? 'Only the document says where this credential goes. Give apiKey with `in` and `name`.'
    : undefined;
}

/**
 * Fetches and parses a document, and tells where it was found. Only the origin of `baseUrl` gets the source's
 * credentials. With `within`, no redirect may leave that origin.
 */
export async function fetchDocument(
  location: string,
  upstream: RestUpstream,
  credentials: Credentials,
  within?: string,
): Promise<{ data: Json; url: string; bytes: number }> {
  const file = shownUrl(location);
  const bounds = { timeout: Math.max(upstream.timeout, MIN_TIMEOUT), maxBytes: MAX_DOCUMENT_BYTES };
  const key = placedKey(upstream.auth);
  const unreadable = (reason: string, hint?: string): LoadError =>
    loadError('unreadable-file', credentials.mask(`the document cannot be fetched: ${reason}`), {
      at: { file },
      hint,
    });
  try {
    const home = upstream.baseUrl === undefined ? undefined : new URL(upstream.baseUrl).origin;
    for (let url = new URL(location), hops = 0; ; hops++) {
      const draft: UnsignedRequest = { ...targetOf(url), method: 'GET', headers: HEADERS };
      const signed = url.origin === home ? sign(draft, await credentials.headers(), key ? [key] : []) : draft;
      const { request, status, headers, body, isCut } = await exchange(signed, bounds);
      const next = redirectOf(request, status, headers);
      if (
        next &&
        hops < MAX_REDIRECTS &&
        /^https?:$/.test(next.protocol) &&
        next.origin === (within ?? next.origin)
      ) {
        url = next;
        continue;
      }
      if (status >= 300)
        throw unreadable(
          `the server answered ${status}`,
          status === 401 || status === 403 ? whyUnsigned(url.origin === home, upstream) : undefined,
        );
      if (isCut) throw tooLarge(file);
      return {
        data: parseDocument(decodeText(body, file), file),
        url: shownUrl(request.origin + request.path),
        bytes: body.length,
      };
    }
  } catch (error) {
    throw error instanceof LoadError ? error : unreadable(messageOf(error));
  }
}
