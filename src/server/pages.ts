import { digest } from '../io/digest.ts';
import { stringifyJson } from '../io/json.ts';
import { memoize } from '../io/lazy.ts';
import type { Json, JsonObject } from '../model/json.ts';
import type { ListKind } from '../model/proxy.ts';
import { INVALID_PARAMS, RpcError } from '../model/rpc-error.ts';
import { MAX_PAGE_BYTES } from './limits.ts';

/** The rest of a page's size is for its envelope. */
const ROOM = MAX_PAGE_BYTES - 1024;

function fill(items: readonly JsonObject[]): string[] {
  const pages: string[][] = [[]];
  let size = 0;
  for (const item of items) {
    const text = stringifyJson(item);
    const bytes = Buffer.byteLength(text) + 1;
    if (size > 0 && size + bytes > ROOM) {
      pages.push([]);
      size = 0;
    }
    pages.at(-1)?.push(text);
    size += bytes;
  }
  return pages.map((page) => page.join());
}

/** A cursor comes from the content, so it means the same on every node and nothing once the list has changed. */
function paginate(kind: ListKind, items: readonly JsonObject[]): Map<Json | undefined, Buffer> {
  const pages = fill(items);
  const edition = pages.length > 1 ? digest(pages.map(digest).join()) : '';
  return new Map(
    pages.map((page, index) => {
      const next = index + 1 < pages.length ? `,"nextCursor":"${edition}-${index + 1}"` : '';
      return [index > 0 ? `${edition}-${index}` : undefined, Buffer.from(`"${kind}":[${page}]${next}`)];
    }),
  );
}

/** Makes the reader of one kind of list, which gives the members of a page's result. Each list is serialised once. */
export function createPager(
  kind: ListKind,
): (items: readonly JsonObject[], cursor: Json | undefined) => Buffer {
  const pagesOf = memoize((items: readonly JsonObject[]) => paginate(kind, items));
  return (items, cursor) => {
    const page = pagesOf(items).get(cursor ?? undefined);
    if (page) return page;
    throw new RpcError(
      INVALID_PARAMS,
      'The cursor is unknown, or the list has changed since. List again without one.',
    );
  };
}
