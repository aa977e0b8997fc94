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

/** Definitions are used by the names and URIs in them, so a password such as "postgres" is masked in their prose alone. */
const DEFINITIONS = /^\.result\.(?:tools|prompts|resources|resourceTemplates)$/;
const PROSE = new Set(['description', 'title', 'default', 'examples', '_meta']);

function maskValue(value: Json, mask: (text: string) => string, path = '', isSpared = false): Json {
  if (isList(value)) return value.map((item) => maskValue(item, mask, path, isSpared));
  if (!isObject(value)) {
    const masked = isSpared ? undefined : mask(String(value));
    return masked === undefined || masked === String(value) ? value : masked;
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
