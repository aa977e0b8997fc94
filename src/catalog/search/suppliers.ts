import { bestOf, type Chances, raise } from './chances.ts';
import { coverageOf, type Search } from './matches.ts';
import type { Need } from './needs.ts';
import type { Profile } from './profile.ts';
import { topOf } from './text-index.ts';
import { SUPPLY } from './weights.ts';

const MAX_STEPS = 3;
/** How many tools have their needs followed at each step. */
const BREADTH = 8;
/** How many candidates come from each place where a supplier may be found. */
const CANDIDATES = 24;
/** Past so many detours and unasked words, or below this chance, a tool is not worth weighing. */
const MAX_STRETCH = 2;
const MIN_CHANCE = 0.02;

interface Context extends Search {
  /** The tools that may supply anything: the searches, and the best matches. */
  readonly usual: readonly Profile[];
  /** From 0 to 1: how well a tool's text fits the whole query. */
  relevanceOf(tool: Profile): number;
}

const overlap = (a: Need, b: Need): boolean => a.kinds.some((kind) => b.kinds.includes(kind));

function firstVisible(
  positions: Iterable<number>,
  { corpus, isVisible }: Search,
  source?: string,
): Profile[] {
  const found: Profile[] = [];
  for (const position of positions) {
    if (source !== undefined && corpus.entries[position]!.source !== source) continue;
    if (isVisible(position) && found.push(corpus.profileAt(position)) === CANDIDATES) break;
  }
  return found;
}

/** How surely a tool's reply holds things of a kind. */
function holdingOf(tool: Profile, kind: string): number {
  const { subject, isSearch } = tool;
  if (subject.at(-1) === kind || (kind === 'user' && subject.join() === 'me')) return 1;
  if (subject.includes(kind)) return SUPPLY.inSubject;
  return Math.max(tool.holdings().get(kind) ?? 0, isSearch && subject.length === 0 ? SUPPLY.anySearch : 0);
}

/** The tools that can meet a need, each with its share of the chance. */
function suppliersOf(consumer: Profile, need: Need, context: Context): [Profile, number][] {
  const { corpus, terms, naming } = context;
  const { source } = consumer.entry;
  const listed = need.collection === undefined ? undefined : corpus.readerOf(source, need.collection);
  const [collection] = firstVisible(listed === undefined ? [] : [listed], context);
  const given = consumer.required.filter((other) => other !== need);

  function meritOf(tool: Profile): number {
    if (tool === consumer || tool.action !== 'read' || tool.entry.source !== source) return 0;
    if (tool !== collection && tool.required.some((own) => overlap(own, need))) return 0;
    const detours = tool.required.filter((own) => !given.some((other) => overlap(own, other))).length;
    const unasked = tool.subject.filter((term) => !need.kinds.includes(term) && !terms.has(term)).length;
    if (tool !== collection && detours + unasked > MAX_STRETCH) return 0;
    const holding =
      tool === collection
        ? SUPPLY.collection
        : SUPPLY.unasked ** unasked * Math.max(0, ...need.kinds.map((kind) => holdingOf(tool, kind)));
    const fit =
      (tool.isSearch ? SUPPLY.search + SUPPLY.naming * naming : 1) * (1 + context.relevanceOf(tool));
    return (holding * SUPPLY.detour ** detours * fit) ** SUPPLY.sharpness;
  }

  const mentioning = need.kinds.flatMap((kind) => firstVisible(corpus.mentioning(kind), context, source));
  const candidates = new Set([...(collection ? [collection] : []), ...context.usual, ...mentioning]);
  const merits = bestOf([...candidates].map((tool) => [tool, meritOf(tool)])).filter(
    ([, merit]) => merit > 0,
  );
  const sum = merits.reduce((total, [, merit]) => total + merit, SUPPLY.none);
  return merits.map(([tool, merit], rank) => [tool, (merit / sum) * SUPPLY.rival ** rank]);
}

function urgencyOf({ kinds, isRequired }: Need, { terms }: Search): number {
  if (kinds.some((kind) => terms.has(kind))) return isRequired ? 1 : SUPPLY.mentioned;
  return isRequired ? SUPPLY.required : SUPPLY.optional;
}

/** Passes the chance of the likeliest tools on to those that supply their ids, and so on. */
function addSuppliers(chances: Chances, context: Context): void {
  let consumers = chances;
  for (let step = 0; step < MAX_STEPS; step++) {
    const suppliers: Chances = new Map();
    for (const [consumer, chance] of bestOf(consumers, BREADTH)) {
      for (const need of consumer.needs) {
        const passed = chance * urgencyOf(need, context);
        if (passed < MIN_CHANCE) continue;
        for (const [tool, share] of suppliersOf(consumer, need, context))
          raise(suppliers, tool, passed * share);
      }
    }
    for (const [tool, chance] of suppliers) raise(chances, tool, chance);
    consumers = suppliers;
  }
}

/** A name has to be searched for, even where the query does not say what it names. */
function addSearches(chances: Chances, searches: readonly Profile[], context: Context): void {
  const merits = searches.map(
    (tool) => ((0.2 + context.relevanceOf(tool)) * coverageOf(tool, context)) / (1 + tool.required.length),
  );
  const sum = merits.reduce((total, merit) => total + merit, 0);
  for (const [at, tool] of searches.entries())
    raise(chances, tool, (SUPPLY.lookUp * context.naming * merits[at]!) / sum);
}

/** Lists give things in brief, so the tool that reads one in full often comes next. */
function addDetails(chances: Chances, search: Search): void {
  const { corpus } = search;
  for (const [{ entry, action, subject, summary }, chance] of bestOf(chances, 6)) {
    const kind = [...summary, ...subject].findLast((term) => corpus.kinds.has(term));
    if (action !== 'read' || subject.length === 0 || kind === undefined) continue;
    const reader = firstVisible(corpus.mentioning(kind), search, entry.source).find(
      (tool) => tool.action === 'read' && tool.subject.length === 0 && tool.topic.at(-1) === kind,
    );
    if (reader) raise(chances, reader, chance * SUPPLY.details);
  }
}

/** Adds the tools that must be called before the matches can be. */
export function addLookUps(chances: Chances, search: Search): void {
  const { corpus, clauses, naming } = search;
  const scores = corpus.index.score(clauses.flatMap(({ words }) => words));
  const [best] = topOf(scores, 1, search.isVisible);
  const searches = firstVisible(corpus.searching(), search).filter(({ isSearch }) => isSearch);
  const context: Context = {
    ...search,
    usual: [...searches, ...bestOf(chances, CANDIDATES).map(([tool]) => tool)],
    relevanceOf: ({ position }) => (best === undefined ? 0 : scores[position]! / scores[best]!),
  };
  addSuppliers(chances, context);
  // Unknown words alone are more likely a miss than a name.
  if (naming === 1 || (naming > 0 && chances.size > 0)) addSearches(chances, searches, context);
  addDetails(chances, search);
}
