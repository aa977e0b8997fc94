import { digest } from '../io/digest.ts';
import { memoize } from '../io/lazy.ts';
import { isList, type Json, type JsonObject } from '../model/json.ts';
import type { Operation } from './model.ts';
import { isAside, leniently, perDocument, targetOf } from './refs.ts';

/** The keywords whose values are published whole. A list of examples is too, unlike the map that a parameter has. */
const isData = (key: string, value: Json): boolean =>
  key === 'default' || key === 'enum' || key === 'const' || (key === 'examples' && isList(value));

/** A value as text that does not depend on the order of keys. Its references are added to `refs`. */
function spell(value: Json | undefined, parentKey: string, refs: string[], isWhole = false): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (typeof value !== 'object' || value === null) return `${value};`;
  let text = '';
  if (isList(value)) {
    for (const item of value) text += spell(item, '', refs, isWhole);
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const child = value[key];
    if (child === undefined) continue;
    const isKept = isWhole || (parentKey !== 'properties' && isData(key, child));
    if (!isKept && isAside(key, parentKey)) continue;
    if (key === '$ref' && typeof child === 'string') refs.push(child);
    text += `${key.length}:${key}${spell(child, parentKey === 'properties' ? '' : key, refs, isKept)}`;
  }
  return `{${text}}`;
}

interface Component {
  readonly own: string;
  readonly refs: readonly string[];
  /** Tarjan's numbers. */
  readonly index: number;
  low: number;
  /** How many of `refs` have been followed. */
  next: number;
  /** Of itself and all that it reaches. The members of a cycle share one. */
  hash?: string;
}

const componentsOf = memoize<JsonObject, Map<string, Component>>(() => new Map());

/** Hashes each component once. This is Tarjan's algorithm, with its own stack, since chains run to thousands. */
function hashOf(document: JsonObject, start: string): string {
  const components = componentsOf(document);
  const trail: Component[] = [];
  const open: Component[] = [];
  function enter(ref: string): void {
    const refs: string[] = [];
    const own = digest(
      ref +
        spell(
          leniently(() => targetOf(document, ref)),
          '',
          refs,
        ),
    );
    const component = { own, refs, index: components.size, low: components.size, next: 0 };
    components.set(ref, component);
    trail.push(component);
    open.push(component);
  }

  if (!components.has(start)) enter(start);
  for (let top = trail.at(-1); top; top = trail.at(-1)) {
    const ref = top.refs[top.next];
    if (ref !== undefined) {
      const reached = components.get(ref);
      if (!reached) enter(ref);
      else top.next++;
      if (reached && reached.hash === undefined) top.low = Math.min(top.low, reached.low);
      continue;
    }
    trail.pop();
    if (top.low < top.index) continue;
    const cycle = open.splice(open.lastIndexOf(top));
    const parts = cycle.flatMap(({ own, refs }) => [
      own,
      ...refs.map((one) => components.get(one)!.hash ?? ''),
    ]);
    const hash = parts.length === 1 ? top.own : digest(parts.sort().join());
    for (const member of cycle) member.hash = hash;
  }
  return components.get(start)!.hash!;
}

/** A hash of an operation's method, path, texts and inputs, and of the components that those reach. */
export const fingerprintOf = perDocument((document, { method, path, raw, item }: Operation): string => {
  const { summary, description, deprecated, parameters, requestBody, consumes = document.consumes } = raw;
  const refs: string[] = [];
  const parts = [
    method,
    path,
    summary,
    description,
    deprecated,
    item.parameters,
    parameters,
    requestBody,
    consumes,
  ];
  const own = spell(
    parts.map((part) => part ?? null),
    '',
    refs,
  );
  return digest(own + refs.map((ref) => hashOf(document, ref)).join(''));
});
