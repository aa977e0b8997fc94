import { type Node as JsonNode, type ParseError, parseTree } from 'jsonc-parser';
import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { looksLikeJson } from '../../io/parse.ts';

/** Where a value lies in a JSON or YAML text. An alias counts as a scalar: it is replaced, never followed. */
export interface Span {
  kind: 'map' | 'list' | 'scalar';
  /** In brackets, as JSON always is. */
  isFlow: boolean;
  start: number;
  end: number;
  /** By key or index. `from` is where the key or the item starts. */
  children: Map<string, Span & { from: number }>;
}

function fromJson({ type, offset, length, children = [] }: JsonNode): Span {
  const entries = children.map((child, index) => {
    const [key, value] = type === 'object' ? child.children! : [undefined, child];
    return [String(key?.value ?? index), { ...fromJson(value!), from: child.offset }] as const;
  });
  const kind = type === 'object' ? 'map' : type === 'array' ? 'list' : 'scalar';
  return { kind, isFlow: true, start: offset, end: offset + length, children: new Map(entries) };
}

function fromYaml(node: unknown, fallback: number): Span {
  const [start = fallback, end = fallback] = (isNode(node) && node.range) || [];
  const children: Span['children'] = new Map();
  if (!isMap(node) && !isSeq(node)) return { kind: 'scalar', isFlow: false, start, end, children };
  if (isSeq(node)) {
    for (const item of node.items.map((each) => fromYaml(each, start)))
      children.set(String(children.size), { ...item, from: item.start });
  } else {
    for (const { key, value } of node.items) {
      const name = fromYaml(key, start);
      children.set(String(isScalar(key) ? key.source : name.start), {
        ...fromYaml(value, name.end),
        from: name.start,
      });
    }
  }
  // A block's own range takes in the comments after it, which belong to what follows.
  const last = node.flow ? end : ([...children.values()].at(-1)?.end ?? end);
  return { kind: isSeq(node) ? 'list' : 'map', isFlow: node.flow === true, start, end: last, children };
}

export function parseSpans(text: string): { root: Span; isJson: boolean } {
  const errors: ParseError[] = [];
  const json = looksLikeJson(text) ? parseTree(text, errors, { allowTrailingComma: true }) : undefined;
  if (json && errors.length === 0) return { root: fromJson(json), isJson: true };
  return { root: fromYaml(parseDocument(text, { uniqueKeys: false }).contents, 0), isJson: false };
}
