import type { Writable } from 'node:stream';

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

export function writeParts(output: Writable, parts: readonly Part[]): void {
  for (const part of parts) {
    if (isOctets(part)) output.write(part.octets, 'latin1');
    else output.write(part);
  }
}
