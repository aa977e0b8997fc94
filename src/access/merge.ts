import type { Grant, Limit, NameRule, Policy, Rate, RuleKind } from '../model/access.ts';

/** A rate, and the requests that it counts. */
export interface Meter extends Rate {
  /** The start of its counters' keys. It outlasts reloads, and is the same on every node. */
  key: string;
  /** One counter serves all callers together. */
  isShared: boolean;
  counts: 'requests' | 'calls' | Pick<Limit, 'kind' | 'name'>;
}

/** One layer of rules: the proxy's own, or a caller's policies merged. A request must pass every layer. */
export interface Layer {
  rules: Grant['rules'];
  meters: readonly Meter[];
}

const KINDS: readonly RuleKind[] = ['tools', 'prompts', 'resources', 'methods'];

const meter = ({ rate, per }: Rate, counts: Meter['counts'], scope: string[], isShared = false): Meter => ({
  rate,
  per,
  counts,
  isShared,
  key: JSON.stringify([...scope, ...(typeof counts === 'string' ? [counts] : [counts.kind, counts.name])]),
});

function metersOf(grant: Grant, scope: string[], isShared = false): Meter[] {
  return [
    ...(grant.rateLimit ? [meter(grant.rateLimit, 'requests', scope, isShared)] : []),
    ...(grant.quota ? [meter(grant.quota, 'calls', scope, isShared)] : []),
    ...grant.limits.map(({ kind, name, shared, ...rate }) =>
      meter(rate, { kind, name }, isShared && shared ? ['shared', shared] : scope, isShared),
    ),
  ];
}

/** Of the meters that count the same requests, keeps the one that lets most through. */
function mostGenerous(meters: readonly Meter[]): Meter[] {
  const bySpeed = meters.toSorted((a, b) => a.rate / a.per - b.rate / b.per || a.rate - b.rate);
  const kept = new Map(bySpeed.map((each) => [JSON.stringify(each.counts), each]));
  return [...kept.values()].filter(({ rate }) => rate !== Infinity);
}

function unite(rules: readonly NameRule[]): NameRule {
  return {
    allowed: rules.some(({ allowed }) => allowed)
      ? [...new Set(rules.flatMap(({ allowed = [] }) => allowed))]
      : undefined,
    blocked: [...new Set(rules.flatMap(({ blocked }) => blocked))],
  };
}

export const layerOfProxy = (proxy: string, grant: Grant): Layer => ({
  rules: grant.rules,
  meters: metersOf(grant, ['all', proxy], true).filter(({ rate }) => rate !== Infinity),
});

/** Undefined where none of the policies names the proxy. */
export function layerOfPolicies(proxy: string, policies: readonly Policy[]): Layer | undefined {
  const grants = policies.flatMap((policy) => {
    const grant = policy.proxies.get(proxy);
    return grant ? [{ policy, grant }] : [];
  });
  if (grants.length === 0) return undefined;
  const meters = grants.flatMap(({ policy: { id, rateLimit, quota }, grant }) => [
    ...metersOf(grant, ['proxy', proxy]),
    // A policy's own limits count across its proxies.
    ...(rateLimit && !grant.rateLimit ? [meter(rateLimit, 'requests', ['policy', id])] : []),
    ...(quota && !grant.quota ? [meter(quota, 'calls', ['policy', id])] : []),
  ]);
  return {
    rules: Object.fromEntries(
      KINDS.map((kind) => [kind, unite(grants.flatMap(({ grant }) => grant.rules[kind] ?? []))]),
    ),
    meters: mostGenerous(meters),
  };
}
