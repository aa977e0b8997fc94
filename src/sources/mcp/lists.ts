import { digest } from '../../io/digest.ts';
import { stringifyJson } from '../../io/json.ts';
import { isList, type Json } from '../../model/json.ts';
import { MAX_DOCUMENT_BYTES, MiB } from '../../model/limits.ts';
import type { ListKind } from '../../model/proxy.ts';
import { METHOD_NOT_FOUND, RpcError } from '../../model/rpc-error.ts';
import type { Connection } from './connection.ts';
import { Failure } from './failure.ts';

const MAX_PAGES = 10_000;

/** Each list's method, and the capability and notice that stand for it. */
const LISTS: Readonly<Record<ListKind, { method: string; feature: string }>> = {
  tools: { method: 'tools/list', feature: 'tools' },
  prompts: { method: 'prompts/list', feature: 'prompts' },
  resources: { method: 'resources/list', feature: 'resources' },
  resourceTemplates: { method: 'resources/templates/list', feature: 'resources' },
};
export const KINDS = Object.keys(LISTS) as readonly ListKind[];

export const listsChangedBy = (notice: string): ListKind[] =>
  KINDS.filter((kind) => notice === `notifications/${LISTS[kind].feature}/list_changed`);

export interface List {
  readonly items: readonly Json[];
  /** Tells whether a list has changed. */
  readonly digest: string;
  /** The server said that shared caches must not keep it. */
  readonly isPrivate: boolean;
}

async function readPages(connection: Connection, kind: ListKind): Promise<List> {
  const { method } = LISTS[kind];
  const pages = new Map<string, readonly Json[]>();
  const cursors = new Set<Json | undefined>();
  let cursor: Json | undefined;
  let size = 0;
  let isPrivate = false;
  // An empty cursor is a cursor.
  while (!cursors.has(cursor)) {
    cursors.add(cursor);
    const {
      [kind]: items,
      nextCursor,
      cacheScope,
    } = await connection.request({ method, params: { cursor } });
    // Servers written in Go send null for an empty list.
    if (items !== null && !isList(items))
      throw new Failure('unusable', `its answer to ${method} holds no list`);
    const text = stringifyJson(items);
    // A server that ignores the cursor sends the same page again.
    pages.set(digest(text), items ?? []);
    if ((size += text.length) > MAX_DOCUMENT_BYTES || cursors.size > MAX_PAGES) {
      throw new Failure(
        'unusable',
        `its ${method} goes past ${MAX_PAGES} pages or ${MAX_DOCUMENT_BYTES / MiB} MiB`,
      );
    }
    isPrivate ||= cacheScope === 'private';
    cursor = typeof nextCursor === 'object' ? undefined : nextCursor;
  }
  return {
    items: [...pages.values()].flat(),
    digest: digest([...pages.keys(), isPrivate].join()),
    isPrivate,
  };
}

/** Every page of a list. Undefined if the server has no such list. */
export async function readList(connection: Connection, kind: ListKind): Promise<List | undefined> {
  const { capabilities } = connection;
  const declaresNothing = KINDS.every((each) => !capabilities[LISTS[each].feature]);
  if (!capabilities[LISTS[kind].feature] && !(kind === 'tools' && declaresNothing)) return undefined;
  try {
    return await readPages(connection, kind);
  } catch (error) {
    if (error instanceof RpcError && error.code === METHOD_NOT_FOUND) return undefined;
    throw error;
  }
}
