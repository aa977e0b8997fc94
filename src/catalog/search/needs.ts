import type { Entry } from '../../model/gateway.ts';
import type { Input } from '../../model/source.ts';
import { FILLER_WORDS, ID_WORDS, KEY_WORDS } from './english.ts';
import { stem, stemsOf, termsOf } from './words.ts';

const MAX_NEEDS = 8;
const IDS = stemsOf(ID_WORDS);
const KEYS = stemsOf(KEY_WORDS);
const FILLERS = stemsOf(FILLER_WORDS);
const NAME = stem('name');

/** An argument whose value comes from another tool's reply. */
export interface Need {
  /** What it may identify, as terms. */
  readonly kinds: readonly string[];
  readonly isRequired: boolean;
  /** For a path parameter, the path before it. */
  readonly collection?: string;
}

export const withoutParameters = (path: string): string => path.replaceAll(/\{[^{}]*\}/g, '{}');

/** The terms of a path or a name that may stand for things. */
export const nounsOf = (text: string): string[] =>
  termsOf(withoutParameters(text)).filter((term) => !FILLERS.has(term) && !/^\d/.test(term));

/** The kind that a name such as `order_id` identifies. */
export function kindNamedBy(name: string): string | undefined {
  const [kind, last] = nounsOf(name).slice(-2);
  return last !== undefined && IDS.has(last) && !IDS.has(kind!) ? kind : undefined;
}

/** The kinds of thing that a catalog deals in: what its paths collect, and what its arguments identify. */
export function kindsIn(entries: readonly Entry[]): Set<string> {
  const collections = new Set<string>();
  const names = new Set<string>();
  for (const { tool } of entries) {
    for (const collection of tool.route?.path.match(/\/[^/{}]+(?=\/\{)/g) ?? []) collections.add(collection);
    for (const { name } of tool.inputs) names.add(name);
  }
  const identifiers = [...names, ...[...collections].map((collection) => `${collection} id`)];
  return new Set(identifiers.flatMap((name) => kindNamedBy(name) ?? []));
}

function needOf(
  input: Input,
  path: string,
  topic: readonly string[],
  known: ReadonlySet<string>,
): Need | undefined {
  if (input.in === 'header' || input.in === 'cookie') return undefined;
  const isRequired = input.required;
  const terms = termsOf(input.name);
  const named = terms.findLast((term) => !IDS.has(term) && !KEYS.has(term) && (term !== NAME || !isRequired));
  if (input.in === 'path') {
    const collection = path.slice(0, path.indexOf(`{${input.name}}`)).replace(/\/$/, '');
    const segment = nounsOf(collection.slice(collection.lastIndexOf('/') + 1)).at(-1);
    return {
      kinds: [...new Set([segment, named])].filter((kind) => kind !== undefined),
      isRequired,
      collection,
    };
  }
  const isId = IDS.has(terms.at(-1) ?? '');
  if (named !== undefined && (isId || known.has(named))) return { kinds: [named], isRequired };

  // A bare `ids`, or a `parent` that is "the id of the folder", says its kind only in its description.
  const described = termsOf(input.description?.slice(0, 120) ?? '');
  if (!isId && !(terms.length === 1 && described.some((term) => IDS.has(term)))) return undefined;
  const mentioned = [...new Set(described.filter((term) => known.has(term)))];
  if (named !== undefined) return { kinds: [named, ...mentioned.slice(0, 1)], isRequired };
  return { kinds: mentioned.length > 0 ? mentioned.slice(0, 3) : topic.slice(-1), isRequired };
}

/** The ids that a tool takes, one need for each kind, the required ones first. */
export function needsOf({ tool }: Entry, topic: readonly string[], known: ReadonlySet<string>): Need[] {
  const needs = new Map<string, Need>();
  for (const input of tool.inputs.toSorted((a, b) => Number(b.required) - Number(a.required))) {
    const need = needOf(input, tool.route?.path ?? '', topic, known);
    if (need && !needs.has(need.kinds.join())) needs.set(need.kinds.join(), need);
    if (needs.size === MAX_NEEDS) break;
  }
  return [...needs.values()];
}
