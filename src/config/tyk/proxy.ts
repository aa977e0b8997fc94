import * as z from 'zod';
import { memoize } from '../../io/lazy.ts';
import type { Access } from '../../model/access.ts';
import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import { asObject, type JsonObject } from '../../model/json.ts';
import type { Primitive } from '../../model/selection.ts';
import type { UpstreamAuth } from '../../model/upstream.ts';
import type { InputFile } from '../files.ts';
import { GATEWAY, MCP_SERVER } from '../kind.ts';
import { error, failed, type Outcome } from '../outcome.ts';
import { primitives } from '../schema/primitives.ts';
import { closed, validate } from '../schema/validate.ts';
import { url } from '../schema/values.ts';
import { type Authentication, authentication, readAuthentication, scopesIn } from './authentication.ts';
import { operationsOf, apiIdOf } from './classify.ts';
import { middleware, readMiddleware, securitiesOf } from './middleware.ts';
import { checkOutline, fillReferences } from './references.ts';
import { only, section, unsupported, validateSettings } from './settings.ts';
import { type HeaderTransform, upstreamSection } from './upstream.ts';

/** What a proxy's own file says, before it is paired with its API. */
export interface TykProxy {
  url: string;
  /** Absent without a listen path. */
  path?: string;
  access: Access;
  auth?: UpstreamAuth;
  transform?: HeaderTransform;
  primitives: readonly Primitive[];
}

const listenPath = section(
  {
    value: z
      .string()
      .trim()
      .regex(/^[^{}*?#\\]*$/, 'is not supported by Pegboard with a pattern, a query or a fragment'),
  },
  ['strip'],
);

const settingsWith = (address: z.ZodType<string>) =>
  section({
    server: section({ listenPath: listenPath.optional(), authentication, protocol: only('http') }, [
      'detailedActivityLogs',
      'detailedTracing',
      'gatewayTags',
    ]).prefault({}),
    upstream: upstreamSection(address),
    middleware,
  });

const restSettings = settingsWith(z.string());
const remoteSettings = settingsWith(url);
const extension = closed({ primitives }).nullish();

const endpointAt = (listen: string): string =>
  new URL(`/${listen}/mcp`.replaceAll(/\/+/g, '/'), 'http://host').pathname;

/** Scopes on the operations of `paths`, which have no counterpart among an MCP request's parts. */
function operationScopes(data: JsonObject, { scopes }: Authentication, file: string): Diagnostic[] {
  if (!scopes?.source || scopes.source === 'global') return [];
  return operationsOf(data)
    .filter(({ operation }) => scopesIn(operation.security, scopes.scheme).flat().length > 0)
    .map(({ path, method }) => unsupported({ file, path: ['paths', path, method, 'security'] }));
}

function fromSettings(
  given: z.output<typeof restSettings>,
  data: JsonObject,
  at: Place,
): Outcome<Omit<TykProxy, 'primitives'>> {
  const { server, upstream } = given;
  const authAt = within(at, 'server', 'authentication');
  const { value: callers, diagnostics } = readAuthentication(
    server.authentication,
    data,
    securitiesOf(given.middleware),
    authAt,
  );
  if (!callers) return { diagnostics };
  const { rules, limits, guards, faults } = readMiddleware(
    given.middleware,
    callers.scopes,
    within(at, 'middleware'),
  );
  faults.push(...operationScopes(data, callers, at.file));
  const { tokenExchange } = callers;
  if (tokenExchange && upstream.authentication) {
    const message = 'upstream.authentication and tokenExchange both set the credential that goes upstream';
    faults.push(
      error('invalid-setting', message, within(at, 'upstream', 'authentication'), 'Turn one of them off.'),
    );
  }
  if (faults.length > 0) return { diagnostics: faults };

  const { rateLimit } = upstream;
  const { cors, transformRequestHeaders } = given.middleware.global ?? {};
  const hasGrant = rateLimit !== undefined || limits.length > 0 || Object.keys(rules).length > 0;
  return {
    diagnostics: [],
    value: {
      url: upstream.url,
      path: server.listenPath?.value ? endpointAt(server.listenPath.value) : undefined,
      access: {
        ...callers.access,
        ...(hasGrant && { grant: { rules, limits, rateLimit } }),
        ...(guards.length > 0 && { guards }),
        ...(cors?.allowedOrigins && { allowedOrigins: cors.allowedOrigins }),
      },
      auth: tokenExchange ? { tokenExchange } : upstream.authentication,
      transform: transformRequestHeaders,
    },
  };
}

export const readProxy = memoize((file: InputFile): Outcome<TykProxy> => {
  const data = asObject(file.data().value);
  const at = { file: file.path, path: [GATEWAY] };
  const isRest = apiIdOf(data) !== undefined;
  const filled = fillReferences(file, ['info']);
  const checked = filled.value
    ? validateSettings(isRest ? restSettings : remoteSettings, filled.value, at)
    : failed(...filled.diagnostics);
  const own = checked.value ? fromSettings(checked.value, data, at) : failed(...checked.diagnostics);
  const overrides = validate(extension, isRest ? data[MCP_SERVER] : undefined, {
    file: file.path,
    path: [MCP_SERVER],
  });
  const diagnostics = [...checkOutline(file, isRest), ...own.diagnostics, ...overrides.diagnostics];
  if (!own.value || diagnostics.length > 0) return { diagnostics };
  return { diagnostics, value: { ...own.value, primitives: overrides.value?.primitives ?? [] } };
});
