import * as z from 'zod';
import type { Grant, Guard, Limit } from '../../model/access.ts';
import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import type { Json } from '../../model/json.ts';
import { MAX_SECONDS } from '../schema/values.ts';
import { type Authentication, scopesIn } from './authentication.ts';
import { HARMLESS, rateLimit, section, toggle, unsupported } from './settings.ts';
import { globalShape, HARMLESS_GLOBALS } from './upstream.ts';

const mark = toggle({ ignoreCase: z.boolean().optional() });

const primitive = section(
  {
    allow: mark,
    block: mark,
    rateLimit,
    requestSizeLimit: toggle({ value: z.int().min(0) }),
    enforceTimeout: toggle({ value: z.number().min(0).max(MAX_SECONDS) }),
    security: z.array(z.record(z.string(), z.array(z.string()).nullable())).optional(),
    scopeCheck: section({ enabled: z.boolean() }).optional(),
  },
  HARMLESS,
);

const primitives = z.record(z.string(), primitive.nullable()).optional();

const origin = z
  .string()
  .regex(/^(?:\*|[^*?]*)$/, 'is not supported by Pegboard with a wildcard inside an origin');

// Which methods and headers a browser may use follows from MCP itself.
const cors = toggle({ allowedOrigins: z.array(origin).optional() }, [
  'allowedMethods',
  'allowedHeaders',
  'exposedHeaders',
  'allowCredentials',
  'maxAge',
  'debug',
]);

export const middleware = section({
  global: section({ ...globalShape, cors }, HARMLESS_GLOBALS).optional(),
  operations: z.record(z.string(), section({ rateLimit }, HARMLESS).nullable()).optional(),
  mcpTools: primitives,
  mcpResources: primitives,
  mcpPrompts: primitives,
}).prefault({});

type Middleware = z.output<typeof middleware>;

const PRIMITIVE_MAPS = [
  ['mcpTools', 'tools'],
  ['mcpResources', 'resources'],
  ['mcpPrompts', 'prompts'],
] as const;

export const securitiesOf = (given: Middleware): Json[] =>
  PRIMITIVE_MAPS.flatMap(([map]) => Object.values(given[map] ?? {}).map((each) => each?.security ?? []));

/** Only a resource's key may hold a wildcard. */
function patternOf(key: string, kind: Guard['kind'], ignoreCase?: boolean): string {
  const escaped = key.replaceAll(/[\\.+*?()|[\]{}^$]/g, (char) =>
    char === '*' && kind === 'resources' ? '(?s:.*)' : `\\${char}`,
  );
  return ignoreCase ? `(?i)${escaped}` : escaped;
}

/** The rules, limits and guards that hold for every caller of a proxy. */
export function readMiddleware(
  given: Middleware,
  scopeCheck: Authentication['scopes'],
  at: Place,
): { rules: Grant['rules']; limits: Limit[]; guards: Guard[]; faults: Diagnostic[] } {
  const rules: Grant['rules'] = {};
  const limits: Limit[] = [];
  const guards: Guard[] = [];
  const faults: Diagnostic[] = [];

  for (const [id, operation] of Object.entries(given.operations ?? {})) {
    if (!operation?.rateLimit) continue;
    const method = /^(.+)POST$/.exec(id)?.[1];
    if (method) limits.push({ kind: 'methods', name: method, ...operation.rateLimit });
    else
      faults.push(
        unsupported(
          within(at, 'operations', id, 'rateLimit'),
          ', which is on no method such as tools/callPOST',
        ),
      );
  }

  function scopesOf(
    { security, scopeCheck: own }: z.output<typeof primitive>,
    place: Place,
  ): string[][] | undefined {
    if (own?.enabled && !scopeCheck)
      faults.push(unsupported(within(place, 'scopeCheck'), ' without an oauth2 scheme'));
    if (!scopeCheck || scopeCheck.source === 'global' || !(own?.enabled ?? scopeCheck.source))
      return undefined;
    const scopes = scopesIn(security, scopeCheck.scheme);
    if (scopes.length > 0) return scopes;
    if (security?.some((each) => Object.values(each).some((listed) => listed?.length)))
      faults.push(
        unsupported(within(place, 'security'), `, which does not name the scheme ${scopeCheck.scheme}`),
      );
    return undefined;
  }

  for (const [map, kind] of PRIMITIVE_MAPS) {
    const rule = { allowed: [] as string[], blocked: [] as string[] };
    for (const [name, settings] of Object.entries(given[map] ?? {})) {
      if (!settings) continue;
      const place = within(at, map, name);
      const { allow, block, rateLimit: rate, requestSizeLimit, enforceTimeout } = settings;
      if (allow) rule.allowed.push(patternOf(name, kind, allow.ignoreCase));
      if (block) rule.blocked.push(patternOf(name, kind, block.ignoreCase));
      if (rate) limits.push({ kind, name, ...rate });
      const demands = {
        scopes: scopesOf(settings, place),
        maxRequestBytes: requestSizeLimit?.value || undefined,
        timeout: enforceTimeout?.value || undefined,
      };
      const isGuarded = Object.values(demands).some(Boolean);
      if (isGuarded) guards.push({ kind, name, ...demands });
      if ((rate || isGuarded) && name.slice(0, -1).includes('*'))
        faults.push(unsupported(place, ': a limit or a scope may have a * only at the end of its name'));
    }
    if (rule.allowed.length > 0) rules[kind] = rule;
    else if (rule.blocked.length > 0) rules[kind] = { blocked: rule.blocked };
  }
  return { rules, limits, guards, faults };
}
