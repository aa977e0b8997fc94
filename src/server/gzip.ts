import type * as Zlib from 'node:zlib';
import { lazy, memoize } from '../io/lazy.ts';
import { bytesOf, type Part } from '../protocol/wire.ts';

const zlib = lazy<typeof Zlib>('node:zlib');

/** RFC 1952: deflate, with no name and no time. */
const HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
/** RFC 1951: the last block, which is empty. */
const LAST_BLOCK = [3, 0];

const TAKES_GZIP = /(?:^|,) *gzip *(?:$|,|; *q=(?:1|0\.0*[1-9]))/i;

export const takesGzip = (acceptEncoding: string | string[] | undefined): boolean =>
  typeof acceptEncoding === 'string' && TAKES_GZIP.test(acceptEncoding);

/** Blocks that end on a whole byte and refer to nothing before them, so that they fit into any stream. */
const deflated = memoize((shared: Buffer) =>
  zlib().deflateRawSync(shared, { finishFlush: zlib().constants.Z_SYNC_FLUSH }),
);

function stored(bytes: Buffer): Buffer {
  const head = Buffer.allocUnsafe(5).fill(0);
  head.writeUInt16LE(bytes.length, 1);
  head.writeUInt16LE(bytes.length ^ 0xffff, 3);
  return Buffer.concat([head, bytes]);
}

/** One gzip stream of a message. Each shared part is compressed once for all messages. The others must be under 64 KiB. */
export function gzip(parts: readonly Part[]): Buffer[] {
  let checksum = 0;
  let size = 0;
  const blocks = parts.map((part) => {
    const bytes = Buffer.isBuffer(part) ? part : bytesOf(part);
    checksum = zlib().crc32(bytes, checksum);
    size += bytes.length;
    return bytes === part ? deflated(bytes) : stored(bytes);
  });
  const end = Buffer.allocUnsafe(10);
  end.set(LAST_BLOCK);
  end.writeUInt32LE(checksum, 2);
  end.writeUInt32LE(size, 6);
  return [HEADER, ...blocks, end];
}
