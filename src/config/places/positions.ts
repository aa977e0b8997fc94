import type * as Yaml from 'js-yaml';
import type * as Jsonc from 'jsonc-parser';
import { lazy } from '../../io/lazy.ts';
import { looksLikeJson } from '../../io/parse.ts';
import { eventsOf } from '../../io/yaml.ts';

const jsonc = lazy<typeof Jsonc>('jsonc-parser');
const yaml = lazy<typeof Yaml>('js-yaml');

type Path = readonly (string | number)[];

/** The paths wanted, as a tree, so that one pass over the text finds them all. */
interface Wanted {
  offset?: number;
  children: Map<string, Wanted>;
}

function treeOf(paths: readonly Path[]): Wanted {
  const root: Wanted = { children: new Map() };
  for (const path of paths) {
    let node = root;
    for (const step of path.map(String)) node = node.children.getOrInsert(step, { children: new Map() });
  }
  return root;
}

/** Follows a parser through a text, and notes the offsets of the paths wanted. */
function follow(root: Wanted) {
  const open: { node?: Wanted; index?: number }[] = [];
  let next: Wanted | undefined = root;
  function key(name: string, offset: number): void {
    next = open.at(-1)?.node?.children.get(name);
    if (next && offset >= 0) next.offset = offset;
  }
  function value(offset: number): void {
    const parent = open.at(-1);
    if (parent?.index !== undefined) key(String(parent.index++), offset);
  }
  /** Says whether anything inside is wanted. */
  function begin(offset: number, isList: boolean): boolean {
    value(offset);
    open.push({ node: next, index: isList ? 0 : undefined });
    return Boolean(next?.children.size);
  }
  return { key, value, begin, end: () => void open.pop() };
}

/** Says whether the text was JSON. */
function findInJson(text: string, root: Wanted): boolean {
  const { key, value, begin, end } = follow(root);
  let isJson = true;
  const visitor: Jsonc.JSONVisitor = {
    onObjectBegin: (offset) => begin(offset, false),
    onArrayBegin: (offset) => begin(offset, true),
    onObjectEnd: end,
    onArrayEnd: end,
    onObjectProperty: key,
    onLiteralValue: (_, offset) => value(offset),
    onError: () => void (isJson = false),
  };
  jsonc().visit(text, visitor, { allowTrailingComma: true });
  return isJson;
}

function eventsIn(text: string): Yaml.Event[] {
  try {
    return eventsOf(text);
  } catch {
    return [];
  }
}

function findInYaml(text: string, root: Wanted): void {
  const { EVENT_ID, getScalarValue } = yaml();
  const { key, value, begin, end } = follow(root);
  // For each open map, whether a key comes next. A list has no keys.
  const keyIsNext: (boolean | undefined)[] = [];
  for (const event of eventsIn(text)) {
    if (event.type === EVENT_ID.DOCUMENT) continue;
    if (event.type === EVENT_ID.POP) {
      keyIsNext.pop();
      end();
      continue;
    }
    const isKey = keyIsNext.at(-1);
    if (isKey !== undefined) keyIsNext[keyIsNext.length - 1] = !isKey;
    if (event.type === EVENT_ID.ALIAS) value(event.anchorStart);
    else if (event.type !== EVENT_ID.SCALAR) {
      begin(event.start, event.type === EVENT_ID.SEQUENCE);
      keyIsNext.push(event.type === EVENT_ID.MAPPING || undefined);
    } else if (isKey) key(getScalarValue(text, event), event.valueStart);
    else value(event.valueStart);
  }
}

/** Where each path starts in a JSON or YAML text. A path that is not there gives the nearest place above it. */
export function positionsOf(text: string, paths: readonly Path[]): number[] {
  const root = treeOf(paths);
  if (!looksLikeJson(text) || !findInJson(text, root)) findInYaml(text, root);
  return paths.map((path) => {
    let [node, offset] = [root, 0];
    for (const step of path) {
      node = node.children.get(String(step))!;
      offset = node.offset ?? offset;
    }
    return offset;
  });
}
