import * as z from 'zod';
import type { Access, Grant, Key, Limit, NameRule, Policy } from '../../model/access.ts';
import { closed } from './validate.ts';
import { flag, headerName, mapOf, name, names, pattern, period, url, whole } from './values.ts';

const oneOrMore = z.union([name.transform((one) => [one]), names.min(1)], 'must be given, as text or a list');

const jwt = closed({
  issuer: oneOrMore,
  audience: oneOrMore,
  jwksUrl: url.optional().describe("Found through the issuer's metadata where it is not given."),
  policyClaim: name.optional(),
  defaultPolicies: names.optional(),
  scopePolicies: z.record(name, name).optional().describe('Policy ids by scope.'),
  identityClaim: name.optional(),
  scopeClaims: names.min(1).optional(),
  scopes: names.optional().describe('Every request needs all of these.'),
});

const methods = closed({
  keys: z
    .union([flag, closed({ header: headerName.optional() })], 'must be true, or have a `header`')
    .optional(),
  jwt: jwt.optional(),
}).refine(({ keys, jwt }) => keys || jwt, {
  error: 'must have `keys` or `jwt`',
  when: ({ issues }) => !issues.length,
});

export const auth = z
  .union([z.enum(['none', 'keys']), methods], 'must be none, keys, or a map with `jwt` or `keys`')
  .transform((given): Access => {
    if (typeof given === 'string') return given === 'none' ? { anonymous: true } : { keys: {} };
    const keys = given.keys && { keys: given.keys === true ? {} : given.keys };
    if (!given.jwt) return { ...keys };
    const { issuer, audience, jwksUrl, scopePolicies, scopes, ...claims } = given.jwt;
    return {
      ...keys,
      jwt: {
        issuers: issuer,
        audiences: audience,
        jwksUrls: jwksUrl ? [jwksUrl] : [],
        ...(scopePolicies && { scopePolicies: mapOf(scopePolicies) }),
        ...claims,
      },
      ...(scopes && { scopes: [scopes] }),
    };
  })
  .describe('Who may call.');

const NOT_A_TIME = 'must be a date such as 2030-12-31 or 2030-12-31T23:00:00Z';

/** Tyk counts seconds and JavaScript milliseconds. 10^11 is the year 5138 in the one, and 1973 in the other. */
const moment = z.union(
  [
    z
      .number()
      .positive()
      .transform((time) => (time < 1e11 ? time * 1000 : time)),
    z
      .string()
      .refine(
        (text) => /^\d{4}-\d\d-\d\d(?:[T ].+(?:Z|[+-]\d\d:?\d\d))?$/.test(text) && Date.parse(text) > 0,
        NOT_A_TIME,
      )
      .transform(Date.parse),
  ],
  NOT_A_TIME,
);

export const key = closed({
  id: name,
  hash: z
    .string()
    .regex(/^sha256:[\dA-Fa-f]{64}$/, 'must be the hash that `pegboard key` prints, not the key')
    .toLowerCase(),
  policies: names.nullish(),
  expires: moment.optional(),
}).transform(({ policies, ...rest }): Key => ({ ...rest, policies: policies ?? [] }));

const patterns = z.array(pattern).nullish();

export const nameRule = closed({ allowed: patterns, blocked: patterns })
  .transform(({ allowed, blocked }): NameRule => ({ allowed: allowed ?? undefined, blocked: blocked ?? [] }))
  .describe('Regular expressions that match a whole name. Blocked wins.');

const rate = closed({ rate: whole(1), per: period.describe('Seconds.') });

const allowance = {
  rateLimit: rate.optional(),
  quota: closed({ max: whole(1), per: period.describe('Seconds.') })
    .transform(({ max, per }) => ({ rate: max, per }))
    .optional(),
};

function kindOfLimit(subject: string): Limit['kind'] {
  if (subject.includes(':')) return 'resources';
  return subject.includes('/') ? 'methods' : 'tools';
}

const grant = closed({
  tools: nameRule.optional(),
  resources: nameRule.optional(),
  prompts: nameRule.optional(),
  methods: nameRule.optional(),
  limits: z.record(name, rate).optional().describe("By a tool's name, a resource's URI or a method."),
  ...allowance,
}).transform(({ limits, rateLimit, quota, ...rules }): Grant => ({
  rules,
  limits: [...mapOf(limits)].map(([subject, limit]) => ({
    kind: kindOfLimit(subject),
    name: subject,
    ...limit,
  })),
  rateLimit,
  quota,
}));

export const policy = closed({ proxies: z.record(name, grant), ...allowance }).transform(
  ({ proxies, ...rest }): Omit<Policy, 'id'> => ({ proxies: mapOf(proxies), ...rest }),
);
