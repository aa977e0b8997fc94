import type { Call } from '../../model/call.ts';
import type { Credentials } from '../../model/credentials.ts';
import { isList, isObject, type Json } from '../../model/json.ts';
import {
  asMessage,
  type Id,
  leadingId,
  type Message,
  parseMessage,
  trailingId,
} from '../../protocol/message.ts';

function maskStrings(value: Json, mask: (text: string) => string): Json {
  if (typeof value === 'string') return mask(value);
  if (typeof value === 'number' || typeof value === 'bigint') {
    const masked = mask(String(value));
    return masked === String(value) ? value : masked;
  }
  if (isList(value)) return value.map((item) => maskStrings(item, mask));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [mask(key), maskStrings(item ?? null, mask)]),
  );
}

/** The messages in a server's text, with every secret hidden. Throws an RpcError. */
export function readMessages(text: string, secrets: Pick<Credentials, 'mask'>, call?: Call): Message[] {
  let value = parseMessage(text);
  // Masking the text itself could break its syntax, so that only tells whether there is anything to hide.
  if (secrets.mask(text, call) !== text) value = maskStrings(value, (part) => secrets.mask(part, call));
  return isList(value) ? value.map(asMessage) : [asMessage(value)];
}

/** The id of a response that cannot be read. A server's own requests have ids too, which mean nothing here. */
export function guessId(text: string): Id | null {
  const [start, end] = [text.slice(0, 256), text.slice(-256)];
  return /^[^{]*\{[^{]*"method"/.test(start)
    ? null
    : (leadingId(Buffer.from(start)) ?? trailingId(Buffer.from(end)));
}
