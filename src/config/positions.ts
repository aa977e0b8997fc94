import type * as Jsonc from 'jsonc-parser';
import type * as Yaml from 'yaml';
import { lazy } from '../io/lazy.ts';

const jsonc = lazy<typeof Jsonc>('jsonc-parser');
const yaml = lazy<typeof Yaml>('yaml');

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
    for (const step of path.map(String)) {
      if (!node.children.has(step)) node.children.set(step, { children: new Map() });
      node = node.children.get(step)!;
    }
  }
  return root;
}

/** Says whether the text was JSON. */
function findInJson(text: string, root: Wanted): boolean {
  const open: { node?: Wanted; index?: number }[] = [];
  let next: Wanted | undefined = root;
  let isJson = true;
  function step(key: string, offset: number): void {
    next = open.at(-1)?.node?.children.get(key);
    if (next) next.offset = offset;
  }
  function value(offset: number): void {
    const parent = open.at(-1);
    if (parent?.index !== undefined) step(String(parent.index++), offset);
  }
  function begin(offset: number, index?: number): boolean {
    value(offset);
    open.push({ node: next, index });
    return Boolean(next?.children.size);
  }
  const visitor: Jsonc.JSONVisitor = {
    onObjectBegin: (offset) => begin(offset),
    onArrayBegin: (offset) => begin(offset, 0),
    onObjectEnd: () => void open.pop(),
    onArrayEnd: () => void open.pop(),
    onObjectProperty: step,
    onLiteralValue: (_, offset) => value(offset),
    onError: () => void (isJson = false),
  };
  jsonc().visit(text, visitor, { allowTrailingComma: true });
  return isJson;
}

function findInYaml(node: unknown, wanted: Wanted): void {
  const { isMap, isNode, isScalar, isSeq } = yaml();
  function enter(key: string, marker: unknown, value: unknown): void {
    const child = wanted.children.get(key);
    if (!child || !isNode(marker)) return;
    child.offset = marker.range?.[0];
    findInYaml(value, child);
  }
  if (isSeq(node)) node.items.forEach((item, index) => enter(String(index), item, item));
  if (isMap(node))
    for (const { key, value } of node.items) if (isScalar(key)) enter(String(key.value), key, value);
}

export const looksLikeJson = (text: string): boolean => /^\s*(?:[{[]|\/[/*])/.test(text);

/** Where each path starts in a JSON or YAML text. A path that is not there gives the nearest place above it. */
export function positionsOf(text: string, paths: readonly Path[]): number[] {
  const root = treeOf(paths);
  if (!looksLikeJson(text) || !findInJson(text, root))
    findInYaml(yaml().parseDocument(text, { uniqueKeys: false }).contents, root);
  return paths.map((path) => {
    let [node, offset] = [root, 0];
    for (const step of path) {
      node = node.children.get(String(step))!;
      offset = node.offset ?? offset;
    }
    return offset;
  });
}
