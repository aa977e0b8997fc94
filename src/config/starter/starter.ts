import { relative, resolve, sep } from 'node:path';
import { stringify } from 'yaml';
import { isSecretName } from '../../model/credentials.ts';
import { isHttpUrl } from '../../model/http.ts';
import { asList, asObject, type Json, type JsonObject } from '../../model/json.ts';
import { ownKeys } from '../entries/client-file.ts';
import { claimId } from '../project.ts';
import { type ConfigRequest, parseHeader } from '../request.ts';
import { mapTexts } from '../variables.ts';
import { type Blanks, blanksFor } from './blanks.ts';

// The pegboard.yaml that `init` writes. It is meant for git, so no secret goes into it.

export interface StarterApi {
  id: string;
  location: string;
  hasServer: boolean;
  credentials: readonly { scheme: string; kind: 'bearer' | 'basic' | 'apiKey' }[];
}

export interface StarterServer {
  id: string;
  written: Json | undefined;
  /** What its relative paths start from. */
  folder: string;
}

const HEAD = `# What Pegboard serves. \`pegboard check\` finds faults in it, and \`pegboard tools\` prints the catalog.
# \${NAME} reads an environment variable, and \${NAME:-} is blank until that variable is set.

# Where two sources have a tool of one name, the first keeps it and the later one becomes SOURCE__name.
sources:`;

const NO_SOURCES = `  # orders:
  #   openapi: ./orders.yaml
  # notes:
  #   command: npx
  #   args: [-y, "@modelcontextprotocol/server-memory"]`;

const SEARCH = '# Three tools that search, describe and call the others, for a catalog too large to list.';

const TAIL = `# Callers need a key from \`pegboard key\`. Without this, Pegboard listens on loopback only.
# auth: keys

# Endpoints of their own, each at /ID/mcp. Left out, all sources are served at /mcp.
# proxies:
#   support: { sources: [SOURCE] }`;

const lines = (value: unknown): string[] =>
  stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd().split('\n');

function pathFrom(folder: string, path: string): string {
  const local = relative(folder, path).replaceAll(sep, '/');
  return /^(?:\.\.(?:\/|$)|[A-Z]:)/.test(local) ? local : `./${local}`;
}

function authOf(credentials: StarterApi['credentials'], blanks: Blanks): JsonObject | undefined {
  const valueOf = (kind: string, scheme?: string): Json =>
    kind === 'basic'
      ? { username: blanks.blank(scheme ?? '', 'username'), password: blanks.blank(scheme ?? '', 'password') }
      : blanks.blank(scheme ?? (kind === 'bearer' ? 'token' : 'api key'));
  const [first, second] = credentials;
  if (!second) return first && { [first.kind]: valueOf(first.kind) };
  return {
    schemes: Object.fromEntries(credentials.map(({ scheme, kind }) => [scheme, valueOf(kind, scheme)])),
  };
}

const unlessEmpty = <T extends object>(object: T): T | undefined =>
  Object.keys(object).length > 0 ? object : undefined;
const headersOf = ({ headers = [] }: ConfigRequest): JsonObject =>
  Object.fromEntries(headers.map(parseHeader));

/** The keys that do what the flags did. */
const selectionOf = ({ tags = [], readOnly, strict }: ConfigRequest, include?: JsonObject): JsonObject => ({
  ...(tags.length > 0 && { include: { ...include, tags } }),
  ...(readOnly && { readOnly }),
  ...(strict && { strict }),
});

function apiLines(
  { location, hasServer, credentials }: StarterApi,
  request: ConfigRequest,
  folder: string,
  blanks: Blanks,
): string[] {
  const { baseUrl } = request;
  const headers = headersOf(request);
  const selection = selectionOf(request);
  const server = hasServer
    ? "in place of the document's server"
    : 'needed for calls: the document names no server';
  return [
    ...lines({
      openapi: isHttpUrl(location) ? blanks.inUrl(location) : pathFrom(folder, location),
      baseUrl: baseUrl && blanks.inUrl(baseUrl),
      auth: Object.keys(headers).some(isSecretName) ? undefined : authOf(credentials, blanks),
      headers: unlessEmpty(blanks.inValues(headers)),
      ...selection,
    }),
    ...(baseUrl ? [] : [`# baseUrl: https://api.example.com  # ${server}`]),
    ...(selection.include
      ? []
      : ['# include: { methods: [GET] }       # also tags, paths and names; `exclude` is alike']),
    '# primitives:                       # rename, describe or hide single tools',
    '#   - { source: { operationId: OPERATION }, name: NAME }',
  ];
}

function serverLines(
  { written, folder: workspace }: StarterServer,
  request: ConfigRequest,
  folder: string,
  blanks: Blanks,
): string[] {
  const isMoved = workspace !== folder;
  const portable = (text: string): string =>
    blanks.inVariables(isMoved ? text.replaceAll('${workspaceFolder}', () => workspace) : text);
  const moved = (path: Json | undefined): Json | undefined =>
    isMoved && typeof path === 'string' && !path.startsWith('${')
      ? pathFrom(folder, resolve(workspace, path))
      : path;
  const entry = mapTexts(ownKeys(asObject(written)), { file: '' }, portable) as JsonObject;
  const { url, command, args, env, cwd, envFile, headers } = entry;
  return lines({
    ...entry,
    url: typeof url === 'string' ? blanks.inUrl(url) : undefined,
    args: args && blanks.inArgs(asList(args)),
    env: unlessEmpty(blanks.inValues(asObject(env))),
    headers: unlessEmpty(blanks.inValues({ ...asObject(headers), ...headersOf(request) })),
    cwd: command && moved(cwd ?? (isMoved ? '.' : undefined)),
    envFile: moved(envFile),
    ...selectionOf(request, asObject(entry.include)),
  });
}

/** Gives the text of the file for `folder`, and the variables that stand for its credentials. */
export function starterFile(
  sources: readonly (StarterApi | StarterServer)[],
  request: ConfigRequest,
  folder: string,
): { text: string; variables: string[] } {
  const variables = new Set<string>();
  const taken = new Set<string>();
  const entries = sources.map((source) => {
    const id = claimId(source.id, taken);
    const blanks = blanksFor(id, variables);
    const body =
      'location' in source
        ? apiLines(source, request, folder, blanks)
        : serverLines(source, request, folder, blanks);
    const key = /^[\w .-]+$/.test(id) ? lines(id)[0] : JSON.stringify(id);
    return [`  ${key}:`, ...body.map((line) => `    ${line}`)].join('\n');
  });
  const search = `${SEARCH}\n${request.search ? '' : '# '}search: true`;
  return {
    text: `${HEAD}\n${entries.join('\n\n') || NO_SOURCES}\n\n${search}\n\n${TAIL}\n`,
    variables: [...variables],
  };
}
