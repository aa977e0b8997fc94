import type { Writable } from 'node:stream';
import { MiB } from '../model/limits.ts';

/** Bytes, one to a character. A long string costs the garbage collector much less than a Buffer of its size. */
export interface Octets {
  readonly octets: string;
}

/** A Buffer is shared between messages, and never changes. */
export type Part = string | Buffer | Octets;

/** A written message. It is in parts where most of it was serialised apart. */
export type Wire = string | readonly Part[];

const isOctets = (part: Part): part is Octets => typeof part === 'object' && 'octets' in part;

export const sizeOf = (parts: readonly Part[]): number =>
  parts.reduce((sum, part) => sum + (isOctets(part) ? part.octets.length : Buffer.byteLength(part)), 0);

const lengthOf = (part: Part): number => (isOctets(part) ? part.octets : part).length;

/** A longer message may have to wait for a slow reader, and so is moved off the heap. */
const MAX_ON_HEAP = MiB;

export function writeParts(output: Writable, parts: readonly Part[]): void {
  const isLong = parts.reduce((sum, part) => sum + lengthOf(part), 0) > MAX_ON_HEAP;
  const write = (text: string, encoding: BufferEncoding) =>
    isLong ? output.write(Buffer.from(text, encoding)) : output.write(text, encoding);
  for (const part of parts) {
    if (typeof part === 'string') write(part, 'utf8');
    else if (isOctets(part)) write(part.octets, 'latin1');
    else output.write(part);
  }
}
