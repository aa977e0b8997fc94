import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import type * as z from 'zod';
import type { SourceConfig } from '../../model/config.ts';
import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import { didYouMean } from '../../model/nearest.ts';
import type { Selection } from '../../model/selection.ts';
import { MCP_TIMEOUT, type RemoteUpstream, type StdioUpstream } from '../../model/upstream.ts';
import type { Files } from '../files.ts';
import { dotted, error, failed, type Outcome } from '../outcome.ts';
import { remoteSource, restSource, stdioSource } from '../schema/sources.ts';
import { flag, mapOf } from '../schema/values.ts';
import { validateFilled } from '../variables.ts';
import { restSourceOf } from './rest-entry.ts';

export interface EntryPlace {
  id: string;
  at: Place;
  /** What relative paths start from. */
  folder: string;
}

/** An entry that has been checked. It is completed at each load with the files that it names, which may have changed. */
export type OpenSource = (files: Files) => Outcome<SourceConfig>;

type Settings = z.output<typeof restSource | typeof stdioSource | typeof remoteSource>;

const selectionOf = ({ strict, primitives, include, exclude, readOnly }: Settings, at: Place): Selection => ({
  naming: strict ? 'strict' : 'repairing',
  primitives: primitives ?? [],
  primitivesAt: within(at, 'primitives'),
  include: include ? [include] : [],
  ...(exclude && { exclude }),
  ...(readOnly && { readOnly }),
});

function stdioOf(
  settings: z.output<typeof stdioSource>,
  { at, folder }: EntryPlace,
  files: Files,
): Outcome<StdioUpstream> {
  const { command, args, env, envFile, cwd = '.', timeout = MCP_TIMEOUT } = settings;
  const text = envFile === undefined ? '' : files.read(resolve(folder, envFile)).text;
  if (text === undefined) {
    const place = within(at, 'envFile');
    return failed(error('unreadable-file', `the file of ${dotted(place)} cannot be read`, place));
  }
  const variables = [...mapOf(parseEnv(text) as Record<string, string>), ...mapOf(env)];
  return {
    diagnostics: [],
    value: {
      kind: 'stdio',
      command,
      args: args ?? [],
      env: new Map(variables.flatMap(([name, value]) => (value === null ? [] : [[name, value]]))),
      cwd: resolve(folder, cwd),
      timeout,
    },
  };
}

function remoteOf(settings: z.output<typeof remoteSource>): RemoteUpstream {
  const transport = settings.transport ?? settings.type;
  return {
    kind: 'remote',
    url: settings.url,
    transport: transport && (transport === 'sse' ? 'sse' : 'http'),
    auth: settings.auth,
    headers: mapOf(settings.headers),
    forwardHeaders: settings.forwardHeaders ?? [],
    sessions: settings.sessions ?? 'per-client',
    timeout: settings.timeout ?? MCP_TIMEOUT,
    sseReadTimeout: settings.sse_read_timeout,
  };
}

const SCHEMAS = new Map<string, z.ZodType<Settings>>([
  ['openapi', restSource],
  ['command', stdioSource],
  ['url', remoteSource],
]);

/** For an entry with none of the keys that tell what kind of source it is. */
export function noKind(written: JsonObject, at: Place, kinds: readonly string[]): Diagnostic {
  const hints = Object.keys(written).map((key) => (kinds.includes(key) ? '' : didYouMean(key, kinds)));
  return error('invalid-setting', `${dotted(at)} needs one of: ${kinds.join(', ')}`, at, hints.find(Boolean));
}

function check(data: unknown, { at, folder }: EntryPlace): Outcome<Settings> {
  const written: JsonObject = isObject(data) ? data : {};
  const [, schema] = [...SCHEMAS].find(([key]) => written[key] !== undefined) ?? [];
  if (validateFilled(flag, written.disabled, at, folder).value) return { diagnostics: [] };
  if (!schema) return failed(noKind(written, at, [...SCHEMAS.keys()]));
  // A document that is given in place holds no variables.
  return validateFilled(schema, written, at, folder, (value) => value === written.openapi);
}

/** Reads one entry of `sources` or of a client's servers. */
export function readEntry(data: unknown, entry: EntryPlace): OpenSource {
  const { value: settings, diagnostics } = check(data, entry);
  if (!settings) return () => ({ diagnostics });
  const source = { id: entry.id, at: entry.at, selection: selectionOf(settings, entry.at) };
  if ('openapi' in settings) return (files) => restSourceOf(settings, source, entry.folder, files);
  if ('url' in settings) return () => ({ diagnostics, value: { ...source, upstream: remoteOf(settings) } });
  return (files) => {
    const { value: upstream, diagnostics: faults } = stdioOf(settings, entry, files);
    return { diagnostics: faults, value: upstream && { ...source, upstream } };
  };
}
