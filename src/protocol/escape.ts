import { once } from '../io/lazy.ts';
import type { Part } from './wire.ts';

// A reply is mostly JSON, with a quote to escape in every few bytes. JSON.stringify takes a branch for each. A table
// of byte pairs takes none, and is about twice as fast.

/** In characters. The escaped slice stays small enough for the young generation. */
const SLICE = 48 * 1024;

const escapeSlowly = (text: string): string => JSON.stringify(text).slice(1, -1);

// As constants, these let V8 compile a much tighter loop. They take no memory until they are written to.

/** For each pair of bytes, its escaped form and the length of that, or 0 where that is more than 4. */
const FORMS = new Int32Array(2 ** 16);
const LENGTHS = new Uint8Array(2 ** 16);
/** A character takes at most 3 bytes, before escaping and after. */
const FROM = new DataView(new ArrayBuffer(3 * SLICE + 8));
const TO = new DataView(new ArrayBuffer(3 * SLICE + 8));
const [FROM_BYTES, TO_BYTES] = [Buffer.from(FROM.buffer), Buffer.from(TO.buffer)];

const fillTables = once(() => {
  const singles = Array.from({ length: 256 }, (_, byte) =>
    Buffer.from(escapeSlowly(String.fromCharCode(byte)), 'latin1'),
  );
  const codes = singles.map((single) => single[0]! | ((single[1] ?? 0) << 8));
  for (let pair = 0; pair < 2 ** 16; pair++) {
    const first = singles[pair & 0xff]!.length;
    const length = first + singles[pair >> 8]!.length;
    if (length <= 4) LENGTHS[pair] = length;
    FORMS[pair] = codes[pair & 0xff]! | (codes[pair >> 8]! << (8 * first));
  }
});

/** Gives the number of bytes written, or -1 at a control character that has no short escape. */
function escapePairs(size: number): number {
  let written = 0;
  for (let at = 0; at < size; at += 2) {
    const pair = FROM.getUint16(at, true);
    const length = LENGTHS[pair]!;
    if (length === 0) return -1;
    TO.setInt32(written, FORMS[pair]!, true);
    written += length;
  }
  return written;
}

function escapeSlice(slice: string): Part {
  // Half of a surrogate pair has no UTF-8. Two halves that are escaped apart join again when they are parsed.
  if (!slice.isWellFormed()) return escapeSlowly(slice);
  const size = FROM_BYTES.write(slice);
  FROM_BYTES[size] = 0x20; // Fills the last pair, and is dropped again.
  const written = escapePairs(size);
  return written < 0 ? escapeSlowly(slice) : { octets: TO_BYTES.toString('latin1', 0, written - (size % 2)) };
}

/** The inside of the JSON string for a long text. */
export function escapeText(text: string): Part[] {
  fillTables();
  const parts: Part[] = [];
  for (let at = 0; at < text.length; at += SLICE) parts.push(escapeSlice(text.slice(at, at + SLICE)));
  return parts;
}
