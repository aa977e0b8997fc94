import { memoize } from '../io/lazy.ts';
import type { Grant, Policy } from '../model/access.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import type { ProxySnapshot } from './snapshot.ts';

/** Suggestions cost a pass over every name, so only a few are made. */
const MAX_SUGGESTIONS = 20;

type Rule = readonly [what: string, name: string];

const named = (what: string, rules: readonly { kind: string; name: string }[] = []): Rule[] =>
  rules.filter(({ kind }) => kind === 'tools').map(({ name }) => [what, name]);

const rulesOf = (owner: string, grant: Grant | undefined): Rule[] => [
  ...(grant?.rules.tools?.blocked ?? []).map((name): Rule => [`${owner} blocks`, name]),
  ...named(`${owner} limits`, grant?.limits),
];

/** Every name by which a restriction can catch one of a proxy's tools, hidden ones too. */
const spellingsOf = memoize(({ entries, tools }: ProxySnapshot): ReadonlySet<string> => {
  const subjects = [...tools.values()].map(({ subjects: [tool] }) => tool!);
  const others = subjects.flatMap(({ plainName, prefix = '' }) => [plainName, prefix + plainName]);
  return new Set([...entries.map(({ name }) => name), ...others]);
});

/** The restrictions that name no tool of a proxy. Such a slip leaves the tool that was meant unguarded. */
export function idleRules(snapshot: ProxySnapshot, policies: readonly Policy[]): Diagnostic[] {
  const { id, at, access, absent } = snapshot.config;
  if (absent?.length || [...snapshot.offers.values()].includes(undefined)) return [];
  const rules = [
    ...named('the proxy guards', access.guards),
    ...rulesOf('the proxy', access.grant),
    ...policies.flatMap((policy) =>
      policy.proxies.has(id) ? rulesOf(`the policy ${quote(policy.id)}`, policy.proxies.get(id)) : [],
    ),
  ];
  // A pattern may be a precaution against tools to come. A plain name is meant for one that is there.
  const idle = rules.filter(([, name]) => /^[\w-]+$/.test(name) && !spellingsOf(snapshot).has(name));
  return idle.map(([what, name], index) => {
    const guess = index < MAX_SUGGESTIONS ? didYouMean(name, spellingsOf(snapshot)) : '';
    const message = `${what} ${quote(name)}, which matches no tool.${guess}`;
    return { severity: 'warning', code: 'invalid-setting', message, at, proxy: id };
  });
}
