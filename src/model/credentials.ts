import type { Call } from './call.ts';

export type OutgoingHeaders = Readonly<Record<string, string>>;

/** What one source adds to its HTTP requests, and hides in their replies. */
export interface Credentials {
  /**
   * The configured headers, `bearer`, `basic` or a fetched token, and the call's forwarded headers, with names in lower case.
   * Returns no promise unless it has to fetch a token; a rejection's message is fit for the caller.
   */
  headers(call?: Call): OutgoingHeaders | Promise<OutgoingHeaders>;
  /** The headers as a dry run shows them, with every credential masked. Fetches nothing. */
  preview(): OutgoingHeaders;
  /** After a 401 to a request with these headers: forgets their token, and says whether a second try could do better. */
  renew(sent: OutgoingHeaders, call?: Call): boolean;
  /** Hides every secret of the source, fetched tokens too, in raw, percent-encoded and JSON-escaped form. */
  mask(text: string, call?: Call): string;
}

/** What stands in the place of a secret. */
export const MASK = '[masked]';

const SECRET_NAME =
  /authorization|cookie|token(?!iz)|secret|passw|credential|signature|(?:api|app|access|private|subscription)key|(?:^|(?<!idempotency)[-_])(?:key|auth|pat|sig|jwt)(?:$|[-_])/i;

/** Whether a header or a query parameter is named like a credential. */
export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

const IDENTIFIER =
  /(?:project|issue|space|board|repo|repository|team|tenant|partition|sort|row|object|cache)[-_]key$/i;
const MIN_KEY_LENGTH = 16;

/** Whether a setting holds a secret. A short `project_key` is a name, `max_tokens` is a number, and masking them spoils results. */
export function isSecretSetting(name: string, value: string): boolean {
  const isName = IDENTIFIER.test(name) && value.length < MIN_KEY_LENGTH;
  return isSecretName(name) && !isName && !(/tokens/i.test(name) && /^\d+$/.test(value));
}
