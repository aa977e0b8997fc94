import { once } from '../../io/lazy.ts';
import type { Entry } from '../../model/gateway.ts';
import { type Action, actionOf, SEARCH_WORDS } from './english.ts';
import { kindNamedBy, type Need, needsOf, nounsOf } from './needs.ts';
import { SUPPLY } from './weights.ts';
import { stem, stemsOf, termsOf, wordsOf } from './words.ts';

export const SEARCHES = stemsOf(SEARCH_WORDS);
const MARKUP = /<\/?[a-z][^<>]*>|https?:\/\/[^\s)]+/g;
const BY_METHOD = new Map<string | undefined, Action>([
  ['POST', 'create'],
  ['PUT', 'update'],
  ['PATCH', 'update'],
]);

/** What a tool does, as far as its name, route, arguments and reply tell. */
export interface Profile {
  readonly entry: Entry;
  /** Its place in the catalog and in the text index. */
  readonly position: number;
  readonly action: Action | undefined;
  readonly isSearch: boolean;
  /** The terms that say what it is about: the fixed parts of its path, or else its name. */
  readonly topic: readonly string[];
  /** What it gives: the topic after the last path parameter, without the word "search". */
  readonly subject: readonly string[];
  readonly summary: readonly string[];
  readonly needs: readonly Need[];
  readonly required: readonly Need[];
  /** From 0 to 1 for each kind of thing: how plainly its reply holds one. */
  holdings(): ReadonlyMap<string, number>;
}

export const descriptionOf = ({ override, tool }: Entry): string =>
  (override?.description ?? tool.description() ?? '').slice(0, 600).replaceAll(MARKUP, ' ');

/** The first sentence or line of the description. */
export const summaryOf = (entry: Entry): string =>
  descriptionOf(entry)
    .trimStart()
    .slice(0, 160)
    .split(/\.\s|\n/, 1)[0]!;

function actionIn(entry: Entry, verb: string): Action | undefined {
  const method = entry.tool.route?.method;
  if (entry.hints.readOnlyHint) return 'read';
  if (method === 'DELETE') return 'delete';
  if (method) return actionOf(verb) ?? BY_METHOD.get(method);
  return [...wordsOf(entry.plainName).slice(0, 1), verb, ...wordsOf(entry.plainName)]
    .map(actionOf)
    .find(Boolean);
}

function holdingsOf(entry: Entry, isOpenSearch: boolean): Map<string, number> {
  const holdings = new Map<string, number>();
  function hold(kind: string | undefined, share: number): void {
    if (kind !== undefined && share > (holdings.get(kind) ?? 0)) holdings.set(kind, share);
  }
  for (const { names, fields, depth } of entry.tool.yields?.() ?? []) {
    const share = SUPPLY.inReply * SUPPLY.nested ** depth;
    for (const term of termsOf(names.join(' '))) hold(term, share);
    for (const field of fields) if (/id$/i.test(field)) hold(kindNamedBy(field), share * SUPPLY.nested);
  }
  // A search across the whole API lists in its description what it finds.
  if (isOpenSearch) for (const term of termsOf(descriptionOf(entry))) hold(term, 1);
  return holdings;
}

export function profileOf(entry: Entry, position: number, kinds: ReadonlySet<string>): Profile {
  const path = entry.tool.route?.path;
  const topic = nounsOf(path ?? entry.tool.original ?? entry.plainName);
  const end = path === undefined ? topic : nounsOf(path.slice(path.lastIndexOf('}') + 1));
  const subject = end.filter((term) => !SEARCHES.has(term));
  const summary = summaryOf(entry);
  const verb = wordsOf(summary)[0] ?? '';
  // Some APIs search by POST.
  const action = end.at(-1) === 'search' ? 'read' : actionIn(entry, verb);
  const isSearch = action === 'read' && (subject.length < end.length || SEARCHES.has(stem(verb)));
  const needs = needsOf(entry, topic, kinds);
  return {
    entry,
    position,
    action,
    isSearch,
    topic,
    subject,
    summary: termsOf(summary),
    needs,
    required: needs.filter(({ isRequired }) => isRequired),
    holdings: once(() => holdingsOf(entry, isSearch && subject.length === 0)),
  };
}
