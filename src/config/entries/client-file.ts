import { basename, dirname } from 'node:path';
import { memoize } from '../../io/lazy.ts';
import { type Diagnostic, within } from '../../model/diagnostic.ts';
import { asList, asObject, asText, isList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { quote } from '../../model/quote.ts';
import type { ReadSource } from '../document.ts';
import type { Files, InputFile } from '../files.ts';
import { serversPath, URL_KEYS } from '../kind.ts';
import { failed, warning } from '../outcome.ts';
import { entriesAsWritten } from '../places/key-order.ts';
import { REMOTE_TRANSPORTS, remoteSource, stdioSource } from '../schema/sources.ts';
import { skippingSelf } from './self-entry.ts';
import { type EntryPlace, noKind, type OpenSource, readEntry } from './source-entry.ts';

const TRANSPORTS = new Set<string>(['stdio', ...REMOTE_TRANSPORTS]);

/** A tool that its user has turned off in the client must not come back through the gateway. */
function filtersOf({ includeTools, excludeTools, disabledTools }: JsonObject): JsonObject {
  const hidden = [...asList(excludeTools), ...asList(disabledTools)];
  return {
    ...(isList(includeTools) && { include: { names: includeTools } }),
    ...(hidden.length > 0 && { exclude: { names: hidden } }),
  };
}

/** An entry without other programs' keys. `auth` is among those: Cursor gives it another meaning. */
export function ownKeys(written: JsonObject): JsonObject {
  const url = URL_KEYS.map((key) => written[key]).find(Boolean);
  const transport = written.transport ?? written.type;
  const isRemote = url !== undefined && (!written.command || (transport ?? 'stdio') !== 'stdio');
  const { shape } = isRemote ? remoteSource : stdioSource;
  const isSet = ([key, value]: [string, unknown]): boolean =>
    key !== 'auth' && value !== null && value !== '';
  const entries = Object.entries({ ...filtersOf(written), ...written, url, type: undefined, transport });
  return Object.fromEntries(entries.filter((entry) => Object.hasOwn(shape, entry[0]) && isSet(entry)));
}

/** What depends on this machine's environment rather than on the file. It disables one server alone. */
const isLocalFault = ({ code }: Diagnostic): boolean =>
  code === 'unset-variable' || code === 'unreadable-file';

/** Reads one server as a client's configuration has it. */
export function readServer(data: unknown, entry: EntryPlace): OpenSource {
  const written = isObject(data) ? data : {};
  const skipped = (why: string, at = entry.at, hint?: string): Diagnostic =>
    warning('skipped-server', `the server ${quote(entry.id)} is left out: ${why}`, at, hint);
  const transport = asText(written.transport ?? written.type);
  if (transport && !TRANSPORTS.has(transport) && !written.disabled) {
    const hint = `The transports are: ${[...TRANSPORTS].join(', ')}.`;
    return () => failed(skipped(`Pegboard has no transport ${quote(transport)}`, entry.at, hint));
  }
  const own = ownKeys(written);
  const open =
    own.command || own.url || own.disabled
      ? readEntry(own, entry)
      : () => failed(noKind(written, entry.at, ['command', 'url']));
  return (files) => {
    const { value, diagnostics } = open(files);
    const fault = diagnostics.find(isLocalFault);
    if (fault) return failed(skipped(fault.message, fault.at, fault.hint));
    // Clients start their other servers beside a broken entry.
    return { value, diagnostics: diagnostics.map((each) => ({ ...each, tolerated: true })) };
  };
}

/** Editors keep the file in a hidden folder of the workspace. */
function workspaceOf(path: string): string {
  const folder = dirname(path);
  return ['.vscode', '.cursor', '.roo', '.gemini'].includes(basename(folder)) ? dirname(folder) : folder;
}

/** The servers of a client configuration, as they are written. */
export function serversOf(file: InputFile): (EntryPlace & { written: Json | undefined })[] {
  const data = asObject(file.data().value);
  const path = serversPath(data) ?? [];
  const servers = path.reduce((parent, key) => asObject(parent[key]), data);
  const folder = workspaceOf(file.path);
  return entriesAsWritten(servers, file.text, path).map(([id, written]) => ({
    id,
    at: within({ file: file.path, path }, id),
    folder,
    written,
  }));
}

const readServers = memoize((file: InputFile): [id: string, open: OpenSource][] =>
  serversOf(file).map((server) => [server.id, skippingSelf(readServer(server.written, server))]),
);

export const readClientFile = (file: InputFile, files: Files): ReadSource[] =>
  readServers(file).map(([id, open]) => ({ id, ...open(files) }));
