import * as z from 'zod';
import { memoize } from '../../io/lazy.ts';
import type { Grant, Key, Limit, NameRule, Policy, Rate } from '../../model/access.ts';
import { asObject } from '../../model/json.ts';
import type { InputFile } from '../files.ts';
import { STORED_KEY } from '../kind.ts';
import type { Outcome } from '../outcome.ts';
import { key, nameRule } from '../schema/callers.ts';
import { closed, validate } from '../schema/validate.ts';
import { name } from '../schema/values.ts';
import { section, validateSettings } from './settings.ts';

const number = z.number().optional();
const on = z.boolean().optional();
const never = z
  .number()
  .max(0, 'is not supported by Pegboard, which refuses a request over its limit at once')
  .optional();

const allowance = {
  rate: number,
  per: number,
  quota_max: number,
  quota_renewal_rate: number,
  throttle_interval: number,
  throttle_retry_limit: never,
};
type Allowance = Partial<Record<keyof typeof allowance, number>>;

const renews = (given: Allowance): boolean =>
  (given.quota_max ?? 0) <= 0 || (given.quota_renewal_rate ?? 0) > 0;
const RENEWS = {
  path: ['quota_renewal_rate'],
  error: 'must be more than 0: Pegboard has no quota that never renews',
};

// The state of a session, and limits of GraphQL.
const limit = section(allowance, [
  'max_query_depth',
  'quota_remaining',
  'quota_renews',
  'set_by_policy',
]).refine(renews, RENEWS);
// To Tyk, an empty list is no list.
const rule = nameRule
  .transform(({ allowed, blocked }): NameRule => (allowed?.length ? { allowed, blocked } : { blocked }))
  .nullish();

const right = section(
  {
    api_id: z.string().optional(),
    limit: limit.optional(),
    mcp_access_rights: section({ tools: rule, resources: rule, prompts: rule }).optional(),
    json_rpc_methods_access_rights: rule,
    mcp_primitives: z
      .array(section({ type: z.enum(['tool', 'resource', 'prompt']), name, limit }))
      .optional(),
    json_rpc_methods: z.array(section({ name, limit })).optional(),
  },
  ['api_name', 'versions', 'allowance_scope'],
);

const policy = section(
  {
    ...allowance,
    access_rights: z.record(z.string(), right).optional(),
    active: on,
    is_inactive: on,
    state: z.enum(['', 'active', 'draft', 'deny']).optional(),
    partitions: section({ acl: on, rate_limit: on, quota: on, complexity: on, per_api: on })
      .refine(({ acl, rate_limit, quota, complexity }) => acl || !(rate_limit || quota || complexity), {
        error: 'is not supported by Pegboard without acl: a policy limits only the proxies that it grants',
      })
      .optional(),
  },
  [
    'id',
    '_id',
    'name',
    'org_id',
    'tags',
    'meta_data',
    'last_updated',
    'date_created',
    'auth_type',
    'key_expires_in',
    'max_query_depth',
    'access_rights_array',
  ],
).refine(renews, RENEWS);

const UNLIMITED: Rate = { rate: Infinity, per: 1 };

/** A negative number says "unlimited". 0 says nothing, except where `zero` gives it a meaning. */
function rateOf(rate = 0, per = 0, zero?: Rate): Rate | undefined {
  if (rate < 0) return UNLIMITED;
  return rate > 0 && per > 0 ? { rate, per } : zero;
}

function grantOf(
  given: z.output<typeof right>,
  limitsOf: (given?: Allowance) => Pick<Grant, 'rateLimit' | 'quota'>,
): Grant {
  const rules = { ...given.mcp_access_rights, methods: given.json_rpc_methods_access_rights };
  const named = [
    ...(given.mcp_primitives ?? []).map((each) => ({ ...each, kind: `${each.type}s` as const })),
    ...(given.json_rpc_methods ?? []).map((each) => ({ ...each, kind: 'methods' as const })),
  ];
  return {
    rules: Object.fromEntries(Object.entries(rules).filter(([, each]) => each)),
    limits: named.map(({ kind, name, limit }): Limit => ({
      kind,
      name,
      ...rateOf(limit.rate, limit.per, UNLIMITED)!,
    })),
    ...limitsOf(given.limit),
  };
}

export interface TykPolicy extends Omit<Policy, 'id'> {
  /** Tyk turns away every key that holds such a policy, whatever else it holds. */
  denies: boolean;
}

export const readPolicy = memoize((file: InputFile): Outcome<TykPolicy> => {
  const { value: given, diagnostics } = validateSettings(policy, file.data().value, { file: file.path });
  if (!given) return { diagnostics };
  const { partitions } = given;
  const limitsOf = (allowed: Allowance = {}) => ({
    rateLimit: partitions?.acl && !partitions.rate_limit ? undefined : rateOf(allowed.rate, allowed.per),
    quota:
      partitions?.acl && !partitions.quota
        ? undefined
        : rateOf(allowed.quota_max, allowed.quota_renewal_rate),
  });
  const denies = given.is_inactive === true || given.state === 'deny';
  const isInForce = !denies && given.active !== false && given.state !== 'draft';
  const rights = isInForce ? Object.entries(given.access_rights ?? {}) : [];
  const proxies = new Map(rights.map(([id, each]) => [id, grantOf(each, limitsOf)]));
  return { diagnostics, value: { proxies, denies, ...(isInForce && limitsOf(given)) } };
});

const keyFile = closed({ [STORED_KEY]: key });

export const readStoredKey = memoize((file: InputFile): Outcome<Key> => {
  const { value, diagnostics } = validate(keyFile, asObject(file.data().value), { file: file.path });
  return { value: value?.[STORED_KEY], diagnostics };
});
