import { cached, once } from '../../io/lazy.ts';
import type { Entry } from '../../model/gateway.ts';
import { kindsIn, withoutParameters } from './needs.ts';
import { descriptionOf, type Profile, profileOf, SEARCHES, summaryOf } from './profile.ts';
import { createTextIndex, type Field, type TextIndex } from './text-index.ts';
import { FIELD } from './weights.ts';

/** Reading every reply's schema would take seconds in a larger catalog. */
const MAX_TOOLS_WITH_REPLIES = 3000;

/** A catalog made ready for searching. Only the text index is built at once; the rest is worked out on first use. */
export interface Corpus {
  readonly entries: readonly Entry[];
  readonly index: TextIndex;
  readonly kinds: ReadonlySet<string>;
  profileAt(position: number): Profile;
  /** The tool that GETs a path, whatever its parameters are called. */
  readerOf(source: string, path: string): number | undefined;
  /** The tools that speak of a term, those first that read and need few ids. */
  mentioning(term: string): Iterable<number>;
  /** Likewise for the words that mean "search". */
  searching(): Iterable<number>;
}

function replyWords({ tool, hints }: Entry): string {
  const yields = hints.readOnlyHint ? tool.yields?.() : undefined;
  return [
    ...new Set(yields?.flatMap(({ names, fields, depth }) => (depth === 0 ? [...names, ...fields] : []))),
  ].join(' ');
}

function fieldsFor(entries: readonly Entry[]): Field<Entry>[] {
  const isFederated = entries.some(({ source }) => source !== entries[0]!.source);
  return [
    { weight: FIELD.name, text: ({ name, hints }) => `${name} ${hints.title ?? ''}` },
    { weight: FIELD.path, text: ({ tool }) => withoutParameters(tool.route?.path ?? '') },
    { weight: FIELD.summary, text: summaryOf },
    { weight: FIELD.description, text: descriptionOf },
    { weight: FIELD.tags, text: ({ tool, source }) => `${tool.tags.join(' ')} ${isFederated ? source : ''}` },
    { weight: FIELD.arguments, text: (entry) => entry.arguments.map(({ name }) => name).join(' ') },
    ...(entries.length > MAX_TOOLS_WITH_REPLIES
      ? []
      : [
          {
            weight: FIELD.help,
            text: ({ tool }: Entry) =>
              tool.inputs.map(({ description }) => description?.slice(0, 100)).join(' '),
          },
          { weight: FIELD.reply, text: replyWords },
        ]),
  ];
}

const routeKey = (source: string, path: string): string =>
  `${source} ${withoutParameters(path).replace(/\/$/, '')}`;

export function createCorpus(entries: readonly Entry[]): Corpus {
  const index = createTextIndex(entries, fieldsFor(entries));
  const kinds = kindsIn(entries);
  const readers = new Map<string, number>();
  const ease = entries.map(({ source, tool, hints }, position) => {
    if (tool.route?.method === 'GET') readers.set(routeKey(source, tool.route.path), position);
    return (
      (hints.readOnlyHint || !tool.route ? 1 : 0.2) /
      (1 + tool.inputs.filter((input) => input.in === 'path').length)
    );
  });

  function order(terms: Iterable<string>): Float64Array {
    const scores = index.score([new Map([...terms].map((term) => [term, 1]))]);
    // With its rank and its position packed into one number, thousands of tools sort natively, with no callback.
    const { length } = entries;
    const keys: number[] = [];
    for (let position = 0; position < length; position++) {
      if (scores[position]! > 0)
        keys.push(Math.floor(1e6 / (1 + scores[position]! * ease[position]!)) * length + position);
    }
    return new Float64Array(keys).sort().map((key) => key % length);
  }

  return {
    entries,
    index,
    kinds,
    profileAt: cached((position: number) => profileOf(entries[position]!, position, kinds)),
    readerOf: (source, path) => readers.get(routeKey(source, path)),
    mentioning: cached((term: string) => order([term])),
    searching: once(() => order(SEARCHES)),
  };
}
