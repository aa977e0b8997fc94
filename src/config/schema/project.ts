import * as z from 'zod';
import { auth, key, policy } from './callers.ts';
import { remoteSource, restSource, stdioSource } from './sources.ts';
import { closed } from './validate.ts';
import { flag, name, names, origin, url, whole } from './values.ts';

export const settings = {
  separator: z
    .string()
    .regex(/^[\w.-]+$/, 'must be made of A-Z, a-z, 0-9, _, . and -')
    .optional()
    .describe("Between a source's name and a contested tool name."),
  prefix: z.enum(['on-collision', 'always']).optional(),
  reserved: names.optional().describe("The names of the host's own tools."),
  maxNameLength: whole(16, 128).optional(),
  resourcesAsTools: flag.optional(),
  promptsAsTools: flag.optional(),
  search: flag.optional().describe('List three tools that search, describe and call the others.'),
};

export const proxy = closed({
  sources: names.describe('Their order decides who keeps a contested name.'),
  ...settings,
  auth: auth.optional(),
  scopes: z.record(name, names).optional().describe('The scopes that a token needs, by tool.'),
});

const server = closed({
  host: name.optional(),
  port: whole(0, 65_535).optional(),
  publicUrl: url.optional(),
  allowedOrigins: z
    .array(
      z.union(
        [z.string().regex(/^(?:\*|(?!https?:)[a-z][\w+.-]*:\/\/[^/]+)$/), origin],
        'must be an origin, or *',
      ),
    )
    .optional(),
  allowedHosts: names.optional(),
  tls: closed({ cert: name, key: name }).optional().describe('Paths of PEM files.'),
});

const globals = {
  $schema: z.string().optional(),
  ...settings,
  auth: auth.optional(),
  keys: z.array(key).nullish(),
  policies: z.record(name, policy).nullish(),
  admin: closed({ secret: z.string().trim().optional() })
    .optional()
    .describe('A secret turns the admin API on.'),
  redis: z
    .string()
    .regex(/^(?:rediss?:\/\/.*)?$/, 'must be a URL that starts with redis:// or rediss://')
    .optional(),
  server: server.optional(),
};

const entries = z.record(z.string(), z.unknown()).nullish();

/** Sources and proxies are checked one by one, so that a fault in one leaves the others loaded. */
export const outline = closed({ ...globals, sources: entries, proxies: entries });

export const optionsOutline = closed({ ...outline.shape, mcpServers: entries, lock: name.optional() });

/** The whole of pegboard.yaml, from which the JSON Schema for editors is made. */
export const pegboardFile = closed({
  sources: z
    .record(name, z.union([restSource.extend({ openapi: name }), stdioSource, remoteSource]))
    .nullish()
    .describe('REST APIs and MCP servers. Their order decides who keeps a contested name.'),
  proxies: z
    .record(name, proxy)
    .nullish()
    .describe('Left out, there is one proxy, `default`, of all sources.'),
  ...globals,
});
