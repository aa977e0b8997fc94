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

/** Tools and prompts are called by the names in them, so a password such as "postgres" is masked in their prose alone. */
const DEFINITIONS = /^\.result\.(?:tools|prompts)$/;
/** Nor is that password masked in `postgres://`, or the resource could not be read. */
const URI = /\.uri(?:Template)?$/;
const SCHEME = /^[a-z]+:/;
const PROSE = new Set(['description', 'title', 'default', 'examples', '_meta']);

function maskValue(value: Json, mask: (text: string) => string, path = '', isSpared = false): Json {
  if (isList(value)) return value.map((item) => maskValue(item, mask, path, isSpared));
  if (!isObject(value)) {
    if (isSpared) return value;
    const text = String(value);
    const scheme = (URI.test(path) && SCHEME.exec(text)?.[0]) || '';
    const masked = scheme + mask(text.slice(scheme.length));
    return masked === text ? value : masked;
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      const place = `${path}.${key}`;
      const sparesItem = isSpared ? !PROSE.has(key) || path.endsWith('.properties') : DEFINITIONS.test(place);
      return [isSpared ? key : mask(key), maskValue(item ?? null, mask, place, sparesItem)];
    }),
  );
}

/** The messages in a server's text, with every secret hidden. Throws an RpcError. */
export function readMessages(text: string, secrets: Pick<Credentials, 'mask'>, call?: Call): Message[] {
  let value = parseMessage(text);
  // Masking the text itself could break its syntax, so that only tells whether there is anything to hide.
  if (secrets.mask(text, call) !== text) value = maskValue(value, (part) => secrets.mask(part, call));
  return isList(value) ? value.map(asMessage) : [asMessage(value)];
}

/** The id of a response that cannot be read. A server's own requests have ids too, which mean nothing here. */
export function guessId(text: string): Id | null {
  const [start, end] = [text.slice(0, 256), text.slice(-256)];
  if (/^[^{]*\{[^{]*"method"/.test(start)) return null;
  return leadingId(Buffer.from(start)) ?? trailingId(Buffer.from(end));
}
