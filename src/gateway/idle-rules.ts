import { catches, compileRule, isAbout } from '../access/names.ts';
import type { Grant, Policy } from '../model/access.ts';
import type { Subject } from '../model/call.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import type { ProxySnapshot } from './snapshot.ts';

interface Rule {
  readonly what: string;
  readonly name: string;
  readonly holds: (subject: Subject) => boolean;
}

const named = (what: string, rules: readonly { kind: string; name: string }[] = []): Rule[] =>
  rules.flatMap(({ kind, name }) =>
    kind === 'tools' ? { what, name, holds: (tool) => isAbout({ kind, name }, tool) } : [],
  );

/** A pattern may be a precaution against tools to come. A plain name is meant for one that is there. */
const blocks = (what: string, { rules }: Grant): Rule[] =>
  (rules.tools?.blocked ?? [])
    .filter((name) => /^[\w-]+$/.test(name))
    .map((name) => {
      const { isBlocked } = compileRule({ blocked: [name] });
      return { what, name, holds: (tool) => catches(isBlocked, tool) };
    });

const rulesOf = (owner: string, grant: Grant | undefined): Rule[] =>
  grant ? [...blocks(`${owner} blocks`, grant), ...named(`${owner} limits`, grant.limits)] : [];

/** The restrictions that name no tool of a proxy. Such a slip leaves the tool that was meant unguarded. */
export function idleRules(snapshot: ProxySnapshot, policies: readonly Policy[]): Diagnostic[] {
  const { id, at, access, absent } = snapshot.config;
  const rules = [
    ...named('the proxy guards', access.guards),
    ...rulesOf('the proxy', access.grant),
    ...policies.flatMap((policy) => rulesOf(`the policy ${quote(policy.id)}`, policy.proxies.get(id))),
  ];
  if (rules.length === 0 || absent?.length || [...snapshot.offers.values()].includes(undefined)) return [];
  const names = new Set(snapshot.entries.map(({ name }) => name));
  const tools = [...snapshot.tools.values()].map(({ subjects }) => subjects[0]!);
  return rules
    .filter(({ name, holds }) => !names.has(name) && !tools.some(holds))
    .map(({ what, name }) => ({
      severity: 'warning',
      code: 'invalid-setting',
      message: `${what} ${quote(name)}, which matches no tool.${didYouMean(name, names)}`,
      at,
      proxy: id,
    }));
}
