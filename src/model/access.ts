import type { Subject } from './call.ts';

/** At most `rate` requests in `per` seconds. A rate of Infinity says outright that there is no limit. */
export interface Rate {
  rate: number;
  per: number;
}

/** Patterns that match a whole name. Without `allowed`, everything that is not blocked is allowed. */
export interface NameRule {
  allowed?: readonly string[];
  blocked: readonly string[];
}

export type RuleKind = Subject['kind'] | 'methods';

/** A rate for one tool, prompt, resource or method, by its name. */
export interface Limit extends Rate {
  kind: RuleKind;
  /** For a tool, prompt or resource it may end in `*`. */
  name: string;
  /** In a proxy's own grant: names a counter that several proxies share. */
  shared?: string;
}

export interface Grant {
  rules: Partial<Record<RuleKind, NameRule>>;
  limits: readonly Limit[];
  /** Replace the policy's own on this proxy. */
  rateLimit?: Rate;
  quota?: Rate;
}

export interface Policy {
  id: string;
  /** By proxy id. */
  proxies: ReadonlyMap<string, Grant>;
  rateLimit?: Rate;
  quota?: Rate;
}

export interface Key {
  id: string;
  /** `sha256:` and 64 hex digits. */
  hash: string;
  policies: readonly string[];
  /** Milliseconds since 1970. */
  expires?: number;
}

export interface JwtAuth {
  /** Only a Tyk definition may leave the issuers or audiences empty, which leaves them unchecked. */
  issuers: readonly string[];
  audiences: readonly string[];
  /** Where empty, the keys are found through the issuer's metadata. */
  jwksUrls: readonly string[];
  /** The claim that names the caller's policies. With none of these three, a valid token may use the whole proxy. */
  policyClaim?: string;
  defaultPolicies?: readonly string[];
  scopePolicies?: ReadonlyMap<string, string>;
  /** The claim that tells callers apart, in place of `sub`. */
  identityClaim?: string;
  /** In place of `scope` and `scp`, and of the space between scopes. */
  scopeClaims?: readonly string[];
  scopeSeparator?: string;
}

/** What a proxy demands of every caller for one tool, prompt or resource, named exactly or with a `*` at the end. */
export interface Guard {
  kind: Subject['kind'];
  name: string;
  /** Alternatives: the token needs every scope of one of them. */
  scopes?: readonly (readonly string[])[];
  maxRequestBytes?: number;
  /** Seconds. */
  timeout?: number;
}

/** A proxy's access rule. */
export interface Access {
  /** With neither `keys` nor `jwt`, anyone may call. `header` is where a key comes, besides `Authorization`. */
  keys?: { header?: string };
  jwt?: JwtAuth;
  /** `auth: none` was written out, so the proxy may be served beyond loopback. */
  anonymous?: boolean;
  /** Alternatives, as on a guard, for every request. */
  scopes?: readonly (readonly string[])[];
  /** What to publish under RFC 9728, where it is not to be derived from `jwt`. */
  metadata?: { resource?: string; authorizationServers?: readonly string[]; scopes?: readonly string[] };
  /** Holds for every caller, and its limits count all of them together. */
  grant?: Grant;
  guards?: readonly Guard[];
  /** Adds to the server's. */
  allowedOrigins?: readonly string[];
}

export const needsCredentials = ({ keys, jwt }: Access): boolean => keys !== undefined || jwt !== undefined;
