import * as z from 'zod';
import type { HttpSettings, UpstreamAuth } from '../../model/upstream.ts';
import { headerName, headerValue, name, url } from '../schema/values.ts';
import { only, rateLimit, section, texts, toggle } from './settings.ts';

// What APIs and proxies share: how a request reaches the upstream.

const TYK_VARIABLE = /\$(?:tyk|secret)_[a-z]+\./;

const literal = (schema: z.ZodString) =>
  schema.refine(
    (text) => !TYK_VARIABLE.test(text),
    'uses a $tyk_ or $secret_ variable, which Pegboard does not fill in; use env://NAME',
  );

const inAuthorization = toggle({
  name: z
    .string()
    .regex(/^(?:authorization)?$/i, 'is not supported by Pegboard, except as Authorization')
    .optional(),
});

const authentication = toggle({
  basicAuth: toggle({
    username: literal(z.string()),
    password: literal(z.string()),
    header: inAuthorization,
  }),
  oauth: toggle({
    allowedAuthorizeTypes: z.array(only('clientCredentials')).optional(),
    clientCredentials: section(
      {
        clientId: name,
        clientSecret: literal(z.string()),
        tokenUrl: url,
        scopes: texts,
        header: inAuthorization,
      },
      ['extraMetadata'],
    ),
  }),
})
  .refine((given) => !(given?.basicAuth && given.oauth), 'must not turn on both basicAuth and oauth')
  .transform((given): UpstreamAuth | undefined => {
    if (given?.basicAuth)
      return { basic: { username: given.basicAuth.username, password: given.basicAuth.password } };
    if (!given?.oauth) return undefined;
    const { header: _, ...clientCredentials } = given.oauth.clientCredentials;
    return { clientCredentials };
  })
  .optional();

export const upstreamSection = (address: z.ZodType<string>) =>
  section({ url: address, authentication, rateLimit });

const transformRequestHeaders = toggle({
  add: z.array(section({ name: headerName, value: literal(headerValue) })).optional(),
  remove: z.array(z.string().toLowerCase()).optional(),
});

export type HeaderTransform = z.output<typeof transformRequestHeaders>;

/** The keys of `middleware.global` that both kinds honour. A plugin driver alone runs nothing. */
export const globalShape = { transformRequestHeaders, pluginConfig: section({}, ['driver']).optional() };
export const HARMLESS_GLOBALS = ['contextVariables', 'trafficLogs', 'cache'];

/** No header of the client's goes upstream, so `remove` has only earlier transforms to act on. */
export function headersOf(...transforms: HeaderTransform[]): HttpSettings['headers'] {
  const headers = new Map<string, string>();
  for (const transform of transforms) {
    for (const removed of transform?.remove ?? []) headers.delete(removed);
    for (const added of transform?.add ?? []) headers.set(added.name, added.value);
  }
  return headers;
}
