import * as z from 'zod';
import type { Access, JwtAuth } from '../../model/access.ts';
import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import { asList, asObject, asText, type Json, type JsonObject } from '../../model/json.ts';
import type { OAuthClient } from '../../model/upstream.ts';
import { urlFault } from '../addresses.ts';
import type { Outcome } from '../outcome.ts';
import { headerName, name, url } from '../schema/values.ts';
import { isOn, only, section, texts, toggle, unsupported, validateSettings } from './settings.ts';

const text = z.string().optional();
const oneClaim = z.array(name).max(1, 'is not supported by Pegboard with more than one claim').optional();

const resourceMetadata = toggle({
  wellKnownPath: only('.well-known/oauth-protected-resource', '/.well-known/oauth-protected-resource'),
  resource: text,
  authorizationServers: z.array(url).optional(),
  scopesSupported: texts,
  autoDeriveScopes: z.boolean().optional(),
});

// The credential that opened a proxy never goes upstream, so `stripAuthorizationData` always holds.
export const authentication = toggle(
  {
    securitySchemes: z.record(z.string(), z.unknown()).optional(),
    securityProcessingMode: only('legacy', 'compliant'),
    protectedResourceMetadata: resourceMetadata,
  },
  ['stripAuthorizationData', 'baseIdentityProvider'],
);

const token = section({ enabled: z.boolean(), header: toggle({ name: headerName.optional() }) });

const decoded = (source: string): string =>
  urlFault(source) ? Buffer.from(source, 'base64').toString() : source;

// Tolerances for clock skew only ever admit more, and `kid` is never taken for the caller's identity.
const jwt = section(
  {
    enabled: z.boolean(),
    header: toggle({ name: only('Authorization', 'authorization') }),
    signingMethod: only('rsa', 'ecdsa'),
    source: z
      .string()
      .transform(decoded)
      .refine(
        (source) => !source || !urlFault(source),
        'is not supported by Pegboard, except as the URL of a JWKS',
      )
      .optional(),
    jwksURIs: z.array(section({ url }, ['cacheTimeout'])).optional(),
    allowedIssuers: texts,
    allowedAudiences: texts,
    identityBaseField: text,
    subjectClaims: oneClaim,
    policyFieldName: text,
    basePolicyClaims: oneClaim,
    defaultPolicies: texts,
    scopes: section({
      claimName: text,
      claims: texts,
      scopeToPolicyMapping: z.array(section({ scope: name, policyId: name })).optional(),
    }).optional(),
  },
  [
    'skipKid',
    'idpClientIdMappingDisabled',
    'issuedAtValidationSkew',
    'notBeforeValidationSkew',
    'expiresAtValidationSkew',
  ],
).refine(
  (given) => given.source || given.jwksURIs?.length || given.allowedIssuers?.length,
  'needs jwksURIs, from which to take the signing keys',
);

const provider = section(
  {
    issuers: texts,
    tokenEndpoint: url,
    clientAuth: section({
      method: only('client_secret_basic', 'client_secret_post'),
      clientId: name,
      clientSecret: z.string(),
    }),
    defaultTarget: section({ audience: text, scopes: texts }).optional(),
  },
  ['name', 'cache', 'timeout'],
);

const oauth2 = section({
  enabled: z.boolean(),
  header: toggle({ name: only('Authorization', 'authorization') }),
  scopeCheck: toggle({
    claimNames: texts,
    separator: text,
    scopeSource: only('union', 'operation', 'global'),
  }),
  protectedResourceMetadata: resourceMetadata,
  tokenExchange: toggle({
    providers: z.array(provider).min(1).max(1, 'is not supported by Pegboard with more than one provider'),
  }),
});

const SCHEMAS = { token, jwt, oauth2 };
type Schemes = {
  [Kind in keyof typeof SCHEMAS]?: z.output<(typeof SCHEMAS)[Kind]> & { id: string; at: Place };
};

/** By what the document declares, or else by the settings. Tyk's own examples often declare nothing. */
function kindOfScheme(declared: JsonObject, settings: JsonObject): keyof Schemes | undefined {
  const has = (...keys: string[]): boolean => keys.some((key) => key in settings);
  const [type, scheme, format] = ['type', 'scheme', 'bearerFormat'].map((key) =>
    asText(declared[key])?.toLowerCase(),
  );
  if (type === 'oauth2' || has('scopeCheck', 'protectedResourceMetadata', 'tokenExchange')) return 'oauth2';
  if (format === 'jwt' || has('jwksURIs', 'signingMethod', 'source')) return 'jwt';
  const isHeader = type === 'apikey' ? declared.in === 'header' : type === 'http' && scheme === 'bearer';
  return type === undefined || isHeader ? 'token' : undefined;
}

const declarationOf = (document: JsonObject, id: string): JsonObject =>
  asObject(asObject(asObject(document.components).securitySchemes)[id]);

function readSchemes(
  written: Record<string, unknown>,
  document: JsonObject,
  parent: Place,
  faults: Diagnostic[],
): Schemes {
  const schemes: Schemes = {};
  for (const [id, settings] of Object.entries(written as JsonObject)) {
    if (!isOn(settings)) continue;
    const at = within(parent, 'securitySchemes', id);
    const kind = kindOfScheme(declarationOf(document, id), asObject(settings));
    if (!kind) faults.push(unsupported(at, ': it takes only tokens in a header, and JWTs'));
    else if (schemes[kind]) faults.push(unsupported(at, ', a second scheme of its kind'));
    else {
      const { value, diagnostics } = validateSettings<object>(SCHEMAS[kind], settings, at);
      faults.push(...diagnostics);
      if (value) Object.assign(schemes, { [kind]: { ...value, id, at } });
    }
  }
  return schemes;
}

/** The alternatives of a `security` list that name the scheme, as lists of scopes. */
export const scopesIn = (security: Json | undefined, scheme: string): string[][] =>
  asList(security)
    .map(asObject)
    .filter((requirement) => Object.hasOwn(requirement, scheme))
    .map((requirement) => asList(requirement[scheme]).flatMap((scope) => asText(scope) ?? []));

function jwtOf({ jwt: given, oauth2: idp }: Schemes, faults: Diagnostic[]): JwtAuth | undefined {
  if (!given) return undefined;
  const mapping = given.scopes?.scopeToPolicyMapping ?? [];
  const mapped = given.scopes?.claims?.length ? given.scopes.claims : [given.scopes?.claimName || 'scope'];
  const checked =
    idp?.scopeCheck && (idp.scopeCheck.claimNames?.length ? idp.scopeCheck.claimNames : ['scope', 'scp']);
  if (mapping.length > 0 && checked && !mapped.every((claim) => checked.includes(claim)))
    faults.push(unsupported(within(given.at, 'scopes'), ' with other claims than those of scopeCheck'));

  // A token from an issuer that the exchange does not know could reach no tool.
  const allowed = given.allowedIssuers ?? [];
  const exchanged = idp?.tokenExchange?.providers[0]?.issuers ?? [];
  const issuers =
    allowed.length && exchanged.length
      ? allowed.filter((each) => exchanged.includes(each))
      : [...allowed, ...exchanged];
  if (issuers.length === 0 && allowed.length > 0)
    faults.push(unsupported(within(given.at, 'allowedIssuers'), ' without an issuer of the token exchange'));
  return {
    issuers,
    audiences: given.allowedAudiences ?? [],
    jwksUrls: given.jwksURIs?.length
      ? given.jwksURIs.map((each) => each.url)
      : given.source
        ? [given.source]
        : [],
    identityClaim: given.subjectClaims?.[0] ?? (given.identityBaseField || undefined),
    policyClaim: given.basePolicyClaims?.[0] ?? (given.policyFieldName || undefined),
    defaultPolicies: given.defaultPolicies?.length ? given.defaultPolicies : undefined,
    scopePolicies:
      mapping.length > 0 ? new Map(mapping.map(({ scope, policyId }) => [scope, policyId])) : undefined,
    scopeClaims: checked ?? (mapping.length > 0 ? mapped : undefined),
    scopeSeparator: idp?.scopeCheck?.separator || undefined,
  };
}

function metadataOf(
  given: z.output<typeof resourceMetadata>,
  catalog: string[],
  used: string[],
): Access['metadata'] {
  if (!given) return undefined;
  const scopes = [
    ...new Set(given.scopesSupported ?? [...catalog, ...(given.autoDeriveScopes === false ? [] : used)]),
  ];
  return {
    // One that Tyk would make from the request is left to be derived.
    resource: given.resource?.includes('$tyk_') ? undefined : given.resource || undefined,
    authorizationServers: given.authorizationServers,
    scopes: scopes.length > 0 ? scopes : undefined,
  };
}

export interface Authentication {
  access: Access;
  tokenExchange?: OAuthClient;
  /** The OAuth scheme, under whose name a primitive lists its scopes, and whose scopes are to be checked. */
  scopes?: { scheme: string; source?: string };
}

/** `securities` are the `security` lists of the proxy's primitives. */
export function readAuthentication(
  given: z.output<typeof authentication>,
  document: JsonObject,
  securities: readonly Json[],
  at: Place,
): Outcome<Authentication> {
  if (!given) return { value: { access: {} }, diagnostics: [] };
  const faults: Diagnostic[] = [];
  const schemes = readSchemes(given.securitySchemes ?? {}, document, at, faults);
  if (faults.length > 0) return { diagnostics: faults };
  const { token: byKey, jwt: byJwt, oauth2: idp } = schemes;

  if (idp && !byJwt) faults.push(unsupported(idp.at, ' without a JWT scheme beside it to verify the tokens'));
  if (byKey && byJwt) {
    const requirements = asList(document.security).map(asObject);
    const isAlone = (one: string, other: string): boolean =>
      requirements.some((each) => one in each && !(other in each));
    if (
      given.securityProcessingMode !== 'compliant' ||
      !isAlone(byKey.id, byJwt.id) ||
      !isAlone(byJwt.id, byKey.id)
    )
      faults.push(unsupported(within(at, 'securitySchemes'), ' that demand a token and a JWT at once'));
  }
  const declaredHeader = byKey && asText(declarationOf(document, byKey.id).name)?.toLowerCase();
  const header = byKey?.header?.name ?? declaredHeader;
  const published = idp?.protectedResourceMetadata ?? given.protectedResourceMetadata;
  const flows = Object.values(asObject(declarationOf(document, idp?.id ?? '').flows));
  const catalog = flows.flatMap((flow) => Object.keys(asObject(asObject(flow).scopes)));
  const used = [document.security, ...securities].flatMap((security) =>
    scopesIn(security, idp?.id ?? '').flat(),
  );
  const source = idp?.scopeCheck && (idp.scopeCheck.scopeSource || 'union');
  const required = idp && source && source !== 'operation' ? scopesIn(document.security, idp.id) : [];

  const access: Access = {
    // With no scheme turned on, Tyk asks for a token.
    ...((byKey || !byJwt) && { keys: header && header !== 'authorization' ? { header } : {} }),
    ...(byJwt && { jwt: jwtOf(schemes, faults) }),
    ...(required.length > 0 && { scopes: required }),
    ...(published && { metadata: metadataOf(published, catalog, used) }),
  };
  const exchange = idp?.tokenExchange?.providers[0];
  const tokenExchange: OAuthClient | undefined = exchange && {
    tokenUrl: exchange.tokenEndpoint,
    clientId: exchange.clientAuth.clientId,
    clientSecret: exchange.clientAuth.clientSecret,
    authMethod: exchange.clientAuth.method === 'client_secret_post' ? 'post' : 'basic',
    ...exchange.defaultTarget,
  };
  if (faults.length > 0) return { diagnostics: faults };
  return { diagnostics: [], value: { access, tokenExchange, scopes: idp && { scheme: idp.id, source } } };
}
