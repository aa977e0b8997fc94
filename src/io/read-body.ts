import type { IncomingMessage } from 'node:http';
import { MAX_MESSAGE_BYTES } from '../model/limits.ts';
import { messageTooLarge, Refusal } from '../model/rpc-error.ts';

/**
 * Reads a request's body up to the size limit. The rest of a larger one is thrown away as it comes, so that the client
 * can read the refusal. If the client leaves first, `done` is never called. `onPart` hears the size of each part kept.
 */
export function readBody(
  request: IncomingMessage,
  done: (body: Buffer | Refusal) => void,
  onPart?: (bytes: number) => void,
): void {
  if (Number(request.headers['content-length']) > MAX_MESSAGE_BYTES) return done(messageTooLarge());
  if (request.readableEnded) {
    return done(
      new Refusal(500, "The body has been read already. Mount Pegboard's handler before any body parser."),
    );
  }
  const parts: Buffer[] = [];
  let size = 0;
  request.on('data', (part: Buffer) => {
    if (size > MAX_MESSAGE_BYTES) return;
    size += part.length;
    if (size > MAX_MESSAGE_BYTES) {
      parts.length = 0;
      return done(messageTooLarge());
    }
    parts.push(part);
    onPart?.(part.length);
  });
  request.on('end', () => {
    if (size <= MAX_MESSAGE_BYTES) done(parts.length === 1 ? parts.pop()! : Buffer.concat(parts.splice(0)));
  });
}
