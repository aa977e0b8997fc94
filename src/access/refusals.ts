import type { Access } from '../model/access.ts';
import type { JsonObject } from '../model/json.ts';
import { Refusal } from '../model/rpc-error.ts';

export type Scopes = readonly (readonly string[])[];

/** RFC 9728, 3.1: the well-known part goes between the origin and the path. */
const metadataUrl = (endpoint: string): string =>
  endpoint.replace(/^\w+:\/\/[^/]*/, '$&/.well-known/oauth-protected-resource');

/** RFC 6750, 3: a value has no quote, backslash or control character. */
const quote = (value: string): string => `"${value.replaceAll(/[^ !#-[\]-~]/g, '')}"`;

const serversOf = ({ metadata, jwt }: Access): readonly string[] =>
  metadata?.authorizationServers ?? jwt?.issuers ?? [];

/** MCP wants at least one authorization server in the metadata, and a Tyk definition may name none. */
const hasMetadata = (access: Access): boolean => serversOf(access).length > 0;

export function metadataOf(access: Access, endpoint: string): JsonObject | undefined {
  if (!hasMetadata(access)) return undefined;
  const { resource = endpoint, scopes = access.scopes?.[0] } = access.metadata ?? {};
  return {
    resource,
    authorization_servers: serversOf(access),
    // Clients ask for all of these at first, so the scopes of single tools are left to a later challenge.
    scopes_supported: scopes,
    bearer_methods_supported: ['header'],
  };
}

function challenge(
  access: Access,
  endpoint: string,
  fields: Record<string, string | undefined>,
): Record<string, string> {
  const all = {
    realm: 'pegboard',
    ...fields,
    resource_metadata: hasMetadata(access) ? metadataUrl(endpoint) : undefined,
  };
  const pairs = Object.entries(all).flatMap(([name, value]) => (value ? [`${name}=${quote(value)}`] : []));
  return { 'www-authenticate': `Bearer ${pairs.join(', ')}` };
}

/** Without `fault`, the request had no credential, and RFC 6750, 3.1 wants no error code. */
export function unauthorized(access: Access, endpoint: string, fault?: string): Refusal {
  const wanted = [access.keys && 'an API key', access.jwt && 'an access token'].filter(Boolean).join(' or ');
  return new Refusal(
    401,
    `Unauthorized: ${fault ?? `send ${wanted} as "Authorization: Bearer ..."`}`,
    challenge(access, endpoint, {
      error: fault && 'invalid_token',
      error_description: fault,
      scope: access.scopes?.[0]?.join(' '),
    }),
  );
}

export const satisfies = (held: ReadonlySet<string>, needed: Scopes | undefined): boolean =>
  !needed?.length || needed.some((scopes) => scopes.every((scope) => held.has(scope)));

/** Names all that the request needs in one challenge, each by the alternative that the token is nearest to. */
export function insufficientScope(
  access: Access,
  endpoint: string,
  held: ReadonlySet<string>,
  demands: readonly (Scopes | undefined)[],
): Refusal {
  const lacking = (scopes: readonly string[]): number => scopes.filter((scope) => !held.has(scope)).length;
  const nearest = demands.flatMap((needed) => needed?.toSorted((a, b) => lacking(a) - lacking(b))[0] ?? []);
  const scope = [...new Set(nearest)].join(' ');
  return new Refusal(
    403,
    `Forbidden: this needs an access token with the scopes: ${scope}`,
    challenge(access, endpoint, { error: 'insufficient_scope', scope }),
  );
}

export const forbidden = (method: string): Refusal =>
  new Refusal(403, `Forbidden: the method ${method} is not allowed here`);

export function tooManyRequests(seconds: number): Refusal {
  const retryAfter = Math.ceil(seconds);
  return new Refusal(
    429,
    `A rate limit or quota is used up. Try again in ${retryAfter} s.`,
    { 'retry-after': String(retryAfter) },
    { retryAfter },
  );
}
