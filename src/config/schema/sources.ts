import * as z from 'zod';
import { isObject } from '../../model/json.ts';
import type { UpstreamAuth } from '../../model/upstream.ts';
import { primitives } from './primitives.ts';
import { closed } from './validate.ts';
import {
  flag,
  headerName,
  headerValue,
  mapOf,
  name,
  names,
  origin,
  scalar,
  seconds,
  url,
  whole,
} from './values.ts';

const filter = closed({
  names: names.optional().describe('Globs for tool names.'),
  tags: names.optional(),
  methods: z.array(name.toUpperCase()).optional(),
  paths: names.optional().describe('Globs for paths, such as /orders/**.'),
});

const login = closed({ username: z.string(), password: z.string() });

const oauthClient = closed({
  tokenUrl: url,
  clientId: name,
  clientSecret: z.string(),
  scopes: names.optional(),
  audience: name.optional(),
  resource: name.optional(),
  authMethod: z.enum(['basic', 'post']).optional(),
});

const apiKey = closed({
  value: headerValue,
  in: z.enum(['header', 'query', 'cookie']).optional(),
  name: name.optional(),
}).refine(
  (key) => (key.in === undefined) === (key.name === undefined),
  'must have both `in` and `name`, or neither',
);

const isBlank = (secret: string | z.output<typeof login>): boolean =>
  typeof secret === 'string' ? secret === '' : secret.username + secret.password === '';

const auth = closed({
  bearer: headerValue.optional(),
  basic: login.optional(),
  apiKey: z.union([headerValue, apiKey], 'must be text, or have a `value`').optional(),
  schemes: z
    .record(name, z.union([headerValue, login], 'must be text, or a username and a password'))
    .optional()
    .describe("Values by the names of the document's security schemes."),
  clientCredentials: oauthClient.optional(),
  tokenExchange: oauthClient.optional(),
})
  .refine((given) => Object.values(given).filter((each) => each !== undefined).length <= 1, {
    error: 'must have only one kind of credential; for several, use `schemes`',
  })
  // A blank is no credential, so that `${TOKEN:-}` can wait to be filled in.
  .transform(
    ({ bearer, basic, apiKey, schemes, clientCredentials, tokenExchange }): UpstreamAuth | undefined => {
      const key = typeof apiKey === 'string' ? { value: apiKey } : apiKey;
      const filled = [...mapOf(schemes)].filter(([, secret]) => !isBlank(secret));
      if (bearer) return { bearer };
      if (basic && !isBlank(basic)) return { basic };
      if (key?.value) return { apiKey: key };
      if (filled.length > 0) return { schemes: new Map(filled) };
      return clientCredentials ? { clientCredentials } : tokenExchange && { tokenExchange };
    },
  );

const common = {
  include: filter.optional().describe('Only tools that match every key here.'),
  exclude: filter.optional().describe('No tool that matches any key here.'),
  readOnly: flag.optional().describe('Only tools whose hints say that they change nothing.'),
  primitives,
  strict: flag.optional().describe('Refuse bad names instead of repairing them.'),
  disabled: flag.optional(),
  timeout: seconds.optional().describe('Seconds.'),
};

const http = {
  auth: auth.optional().describe('The credential that goes upstream.'),
  headers: z.record(headerName, scalar.pipe(headerValue)).nullish(),
  forwardHeaders: z.array(headerName).optional().describe("The client's headers that may go upstream."),
};

export const restSource = closed({
  openapi: z
    .union(
      [name, z.custom<object>((value) => isObject(value) && !(value instanceof URL))],
      'must be a path or a URL, as text',
    )
    .describe('The API document: a URL, or a path relative to this file.'),
  baseUrl: url.optional().describe("In place of the document's server."),
  ...http,
  credentialOrigins: z.array(origin).optional().describe('Other origins that get the credentials.'),
  fixed: z.record(name, z.unknown()).nullish().describe('Arguments that are always sent, and never shown.'),
  ...common,
  outputSchemas: flag.optional(),
  maxResponseBytes: whole(1).optional(),
  maxSchemaBytes: whole(1).optional(),
});

export const stdioSource = closed({
  command: name.describe('The program that is the MCP server.'),
  args: z.array(scalar).nullish(),
  env: z.record(name, scalar.nullable()).nullish(),
  envFile: name.optional(),
  cwd: name.optional(),
  type: z.literal('stdio').optional(),
  transport: z.literal('stdio').optional(),
  ...common,
});

export const REMOTE_TRANSPORTS = [
  'http',
  'sse',
  'streamable_http',
  'streamable-http',
  'streamableHttp',
] as const;

export const remoteSource = closed({
  url: url.describe('The address of the MCP server.'),
  type: z.enum(REMOTE_TRANSPORTS).optional(),
  transport: z.enum(REMOTE_TRANSPORTS).optional().describe('Found out where it is not given.'),
  ...http,
  sessions: z.enum(['per-client', 'shared']).optional(),
  sse_read_timeout: seconds.optional(),
  ...common,
});
