import { relative, resolve, sep } from 'node:path';
import { stringify } from 'yaml';
import { isSecretName } from '../model/credentials.ts';
import { asList, asObject, asText, type Json, type JsonObject } from '../model/json.ts';
import { ownKeys } from './client-file.ts';
import { isUrl } from './inputs.ts';
import { type ConfigRequest, parseHeader } from './request.ts';
import { mapTexts } from './variables.ts';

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

/** Gives the file's text, and the variables that stand for its credentials. */
export function starterFile(
  sources: readonly (StarterApi | StarterServer)[],
  { baseUrl, headers = [], tags = [], readOnly, strict, search }: ConfigRequest,
  folder: string,
): { text: string; variables: string[] } {
  const variables = new Set<string>();
  function blank(...words: string[]): string {
    const name = words.join('_').toUpperCase().replaceAll(/[^A-Z\d]+/g, '_').replace(/^(?=\d)/, '_');
    variables.add(name);
    return `\${${name}:-}`;
  }
  const concealed = (values: JsonObject, ...words: string[]): JsonObject =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => {
        if (typeof value !== 'string' || !isSecretName(name) || value.includes('${')) return [name, value];
        return [name, (/^(?:Bearer|Basic|token) /i.exec(value)?.[0] ?? '') + blank(...words, name)];
      }),
    );
  const concealedUrl = (url: string, id: string): string =>
    url
      .replaceAll(/(?<=[?&])([^=&#]+)=(?!\$\{)[^&#]+/g, (pair, name: string) => (isSecretName(name) ? `${name}=${blank(id, name)}` : pair))
      .replace(/(?<=^https?:\/\/[^:/@]*:)[^/@]*(?=@)/i, () => blank(id, 'password'));
  const concealedArgs = (args: readonly Json[], id: string): Json[] =>
    args.map((arg, index) => {
      if (typeof arg !== 'string' || arg.includes('${')) return arg;
      const [, name, sign] = /^([\w-]+)(=|: ?)(?!\/\/)./.exec(arg) ?? [];
      if (name && isSecretName(name)) return name + sign! + blank(id, name);
      const before = asText(args[index - 1]) ?? '';
      if (/^--[\w-]+$/.test(before) && isSecretName(before) && !arg.startsWith('-')) return blank(id, before);
      return concealedUrl(arg, id);
    });
  const flagHeaders = Object.fromEntries(headers.map(parseHeader));

  function authOf({ id, credentials }: StarterApi): JsonObject | undefined {
    const valueOf = (kind: string, ...words: string[]): Json =>
      kind === 'basic'
        ? { username: blank(...words, 'username'), password: blank(...words, 'password') }
        : blank(...words, kind === 'bearer' ? 'token' : 'api key');
    const [first, second] = credentials;
    if (!first || Object.keys(flagHeaders).some(isSecretName)) return undefined;
    if (!second) return { [first.kind]: valueOf(first.kind, id) };
    return { schemes: Object.fromEntries(credentials.map(({ scheme, kind }) => [scheme, valueOf(kind, id, scheme)])) };
  }

  function apiLines(api: StarterApi): string[] {
    const { id, location, hasServer } = api;
    const include = { ...(tags.length > 0 && { tags }), ...(readOnly && { methods: ['GET', 'HEAD', 'OPTIONS'] }) };
    const isNarrowed = Object.keys(include).length > 0;
    const server = hasServer ? "in place of the document's server" : 'needed for calls: the document names no server';
    return [
      ...lines({
        openapi: isUrl(location) ? concealedUrl(location, id) : pathFrom(folder, location),
        baseUrl,
        auth: authOf(api),
        headers: headers.length > 0 ? concealed(flagHeaders, id) : undefined,
        include: isNarrowed ? include : undefined,
        strict: strict || undefined,
      }),
      ...(baseUrl ? [] : [`# baseUrl: https://api.example.com  # ${server}`]),
      ...(isNarrowed ? [] : ['# include: { methods: [GET] }       # also tags, paths and names; `exclude` is alike']),
      '# primitives:                       # rename, describe or hide single tools',
      '#   - { source: { operationId: OPERATION }, name: NAME }',
    ];
  }

  function serverLines({ id, written, folder: workspace }: StarterServer): string[] {
    // What only an editor could fill in, or what would mean another folder here.
    const portable = (text: string): string =>
      text
        .replaceAll(/\$\{input:([\w.-]+)\}/g, (_, name: string) => blank(name))
        .replaceAll('${workspaceFolder}', (same) => (workspace === folder ? same : workspace));
    const entry = mapTexts(ownKeys(asObject(written)), { file: '' }, portable) as JsonObject;
    const { url, command, args, env, cwd, envFile } = entry;
    const moved = (path: Json | undefined): Json | undefined =>
      typeof path === 'string' && !path.startsWith('${') && workspace !== folder ? pathFrom(folder, resolve(workspace, path)) : path;
    const allHeaders = { ...asObject(entry['headers']), ...flagHeaders };
    return lines({
      ...entry,
      url: typeof url === 'string' ? concealedUrl(url, id) : undefined,
      args: args && concealedArgs(asList(args), id),
      env: env && concealed(asObject(env)),
      headers: Object.keys(allHeaders).length > 0 ? concealed(allHeaders, id) : undefined,
      cwd: command && moved(cwd ?? (workspace === folder ? undefined : '.')),
      envFile: moved(envFile),
      strict: strict || entry['strict'],
    });
  }

  const entries = sources.map((source) => {
    const body = 'location' in source ? apiLines(source) : serverLines(source);
    return [`  ${/^[A-Za-z][\w .-]*\w$/.test(source.id) ? lines(source.id)[0] : JSON.stringify(source.id)}:`, ...body.map((line) => `    ${line}`)].join('\n');
  });
  const searching = `# Three tools that search, describe and call the others, for a catalog too large to list.\n${search ? '' : '# '}search: true`;
  return { text: `${HEAD}\n${entries.join('\n\n') || NO_SOURCES}\n\n${searching}\n\n${TAIL}\n`, variables: [...variables] };
}
