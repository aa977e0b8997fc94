import type { Readable, Writable } from 'node:stream';
import { MAX_MESSAGE_BYTES } from '../model/limits.ts';
import { type Wire, writeParts } from './wire.ts';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const EDGE_BYTES = 256;

/**
 * Reads newline-delimited messages, looking at each byte once. Empty lines are skipped. A line over the size limit is
 * thrown away as it comes. Its id may stand at either edge, so its first bytes are reported as soon as it passes the
 * limit, and its last when it ends.
 */
export function readLines(
  input: Readable,
  onLine: (line: Buffer) => void,
  onTooLarge: (start: Buffer) => void,
  onTooLargeEnd?: (end: Buffer) => void,
): void {
  let parts: Buffer[] = [];
  let size = 0;

  function add(part: Buffer): void {
    const didFit = size <= MAX_MESSAGE_BYTES;
    parts.push(part);
    size += part.length;
    if (size <= MAX_MESSAGE_BYTES) return;
    if (didFit) onTooLarge(Buffer.concat(parts, EDGE_BYTES));
    parts = [Buffer.concat(parts.slice(-2)).subarray(-EDGE_BYTES)];
  }

  function endLine(): void {
    const line = parts.length === 1 ? parts[0]! : Buffer.concat(parts);
    const didFit = size <= MAX_MESSAGE_BYTES;
    parts = [];
    size = 0;
    if (!didFit) onTooLargeEnd?.(line);
    else if (line.length > (line[0] === RETURN ? 1 : 0)) onLine(line);
  }

  input.on('end', endLine).on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      add(chunk.subarray(start, end));
      endLine();
    }
    if (start < chunk.length) add(chunk.subarray(start));
  });
}

export interface LineWriter {
  write(message: Wire): void;
  /** Hands what is waiting to the stream now, as is needed before ending it. */
  flush(): void;
}

/** Writes one message a line. All messages of one turn of the event loop share a system call. */
export function createLineWriter(output: Writable): LineWriter {
  let isCorked = false;

  function flush(): void {
    if (isCorked) output.uncork();
    isCorked = false;
  }

  function write(message: Wire): void {
    if (!output.writable) return;
    if (!isCorked) {
      isCorked = true;
      output.cork();
      setImmediate(flush);
    }
    if (typeof message === 'string') output.write(`${message}\n`);
    else writeParts(output, [...message, '\n']);
  }

  return { write, flush };
}
