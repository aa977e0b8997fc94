import { once } from '../io/lazy.ts';
import type { Part } from './wire.ts';

// A reply is mostly JSON, with a quote to escape in every few bytes. JSON.stringify takes a branch for each. A table
// of byte pairs takes none, and is about five times as fast.

/** In characters. The escaped slice stays small enough for the young generation. */
const SLICE = 48 * 1024;

const escapeSlowly = (text: string): string => JSON.stringify(text).slice(1, -1);

/** For each pair of bytes, its escaped form and the length of that, or 0 where that is more than 4. */
const tables = once(() => {
  const singles = Array.from({ length: 256 }, (_, byte) =>
    Buffer.from(escapeSlowly(String.fromCharCode(byte)), 'latin1'),
  );
  const codes = singles.map((single) => single[0]! | ((single[1] ?? 0) << 8));
  const forms = new Int32Array(2 ** 16);
  const lengths = new Uint8Array(2 ** 16);
  for (let pair = 0; pair < 2 ** 16; pair++) {
    const first = singles[pair & 0xff]!.length;
    const length = first + singles[pair >> 8]!.length;
    if (length <= 4) lengths[pair] = length;
    forms[pair] = codes[pair & 0xff]! | (codes[pair >> 8]! << (8 * first));
  }
  return { forms, lengths };
});

/** A character takes at most 3 bytes, before escaping and after. */
function createRoom(): { bytes: Buffer; view: DataView } {
  const memory = new ArrayBuffer(3 * SLICE + 8);
  return { bytes: Buffer.from(memory), view: new DataView(memory) };
}

const rooms = once(() => [createRoom(), createRoom()] as const);

/** Gives the number of bytes written, or -1 at a control character that has no short escape. */
function escapePairs(from: DataView, size: number, to: DataView): number {
  const { forms, lengths } = tables();
  let written = 0;
  for (let at = 0; at < size; at += 2) {
    const pair = from.getUint16(at, true);
    const length = lengths[pair]!;
    if (length === 0) return -1;
    to.setInt32(written, forms[pair]!, true);
    written += length;
  }
  return written;
}

function escapeSlice(slice: string): Part {
  // Half of a surrogate pair has no UTF-8. Two halves that are escaped apart join again when they are parsed.
  if (!slice.isWellFormed()) return escapeSlowly(slice);
  const [from, to] = rooms();
  const size = from.bytes.write(slice);
  from.bytes[size] = 0x20; // Fills the last pair, and is dropped again.
  const written = escapePairs(from.view, size, to.view);
  return written < 0 ? escapeSlowly(slice) : { octets: to.bytes.toString('latin1', 0, written - (size % 2)) };
}

/** The inside of the JSON string for a long text. */
export function escapeText(text: string): Part[] {
  const parts: Part[] = [];
  for (let at = 0; at < text.length; at += SLICE) parts.push(escapeSlice(text.slice(at, at + SLICE)));
  return parts;
}
