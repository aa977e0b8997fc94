import { isDeepStrictEqual } from 'node:util';
import { memoize, once } from '../io/lazy.ts';
import type { Rights, Subject } from '../model/call.ts';
import type { Entry } from '../model/gateway.ts';
import type { JsonObject } from '../model/json.ts';
import type { ListKind, ProxyEvent } from '../model/proxy.ts';
import { SEARCH_TOOLS } from './search-tools.ts';
import type { ProxySnapshot } from './snapshot.ts';

type Listed = { subject: Subject; definition: JsonObject };

/** What callers with these rights are shown. Each list is made once. */
export const listsOf = memoize((snapshot: ProxySnapshot) =>
  memoize((rights: Rights): Record<ListKind, () => readonly JsonObject[]> => {
    const allows = (subject: Subject) => rights.allows(subject);
    const visible = (items: Iterable<Listed>) =>
      once(() => [...items].filter(({ subject }) => allows(subject)).map(({ definition }) => definition));
    const tools = () =>
      [...snapshot.tools.values()]
        .filter(({ subjects }) => subjects.every(allows))
        .map(({ entry }) => entry.definition);
    return {
      tools: snapshot.config.settings.search ? () => SEARCH_TOOLS : once(tools),
      prompts: visible(snapshot.prompts.values()),
      resources: visible(snapshot.resources.resources),
      resourceTemplates: visible(snapshot.resources.templates),
    };
  }),
);

const isSameTool = (a: Entry, b: Entry): boolean =>
  a.name === b.name &&
  ((a.tool === b.tool &&
    isDeepStrictEqual(a.override, b.override) &&
    isDeepStrictEqual(a.arguments, b.arguments)) ||
    isDeepStrictEqual(a.definition, b.definition));

function hasSameTools(a: ProxySnapshot, b: ProxySnapshot): boolean {
  if (a.config.settings.search || b.config.settings.search)
    return a.config.settings.search === b.config.settings.search;
  const others = [...b.tools.values()];
  return (
    a.tools.size === others.length &&
    a.tools.values().every(({ entry }, index) => isSameTool(entry, others[index]!.entry))
  );
}

/** The lists that clients must be told to fetch again. */
export function changedLists(before: ProxySnapshot, after: ProxySnapshot): ProxyEvent[] {
  const differ = (itemsOf: (snapshot: ProxySnapshot) => Listed[]) =>
    !isDeepStrictEqual(
      itemsOf(before).map(({ definition }) => definition),
      itemsOf(after).map(({ definition }) => definition),
    );
  const changed: ProxyEvent[] = [];
  if (!hasSameTools(before, after)) changed.push('tools');
  if (differ(({ prompts }) => [...prompts.values()])) changed.push('prompts');
  if (differ(({ resources }) => [...resources.resources, ...resources.templates])) changed.push('resources');
  return changed;
}
