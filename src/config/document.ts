import { parse } from 'node:path';
import { memoize } from '../io/lazy.ts';
import type { SourceConfig } from '../model/config.ts';
import type { Diagnostic, Place } from '../model/diagnostic.ts';
import { asObject, isObject, type JsonObject } from '../model/json.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import { type ApiDocument, REST_DEFAULTS, type RestUpstream } from '../model/upstream.ts';
import type { InputFile } from './files.ts';
import { GATEWAY, MCP_SERVER } from './kind.ts';
import { error, type Outcome } from './outcome.ts';

/** A source as it was read. One that is disabled or skipped has neither a value nor an error. */
export interface ReadSource extends Outcome<SourceConfig> {
  id: string;
  /** The file or URL that it came from, unless that is the project's own. */
  input?: string;
}

export const stemOf = (path: string): string => parse(path).name;

export const restUpstream = (document: ApiDocument): RestUpstream => ({
  kind: 'rest',
  document,
  headers: new Map(),
  forwardHeaders: [],
  credentialOrigins: [],
  fixed: new Map(),
  ...REST_DEFAULTS,
});

export const misplaced = (at: Place): Diagnostic =>
  error(
    'misplaced-extension',
    `${MCP_SERVER} belongs only at the root of a proxy whose upstream.url is tyk://API-ID/mcp`,
    at,
    `Put it there, beside ${GATEWAY}, or put its list under a source's \`primitives\` in pegboard.yaml.`,
  );

/** The keys that a slip of indentation leaves at the root of a definition, each with its place. */
const OUTDENTED = [
  ['primitives', MCP_SERVER],
  ['server', GATEWAY],
  ['middleware', GATEWAY],
  ['upstream', GATEWAY],
] as const;

/** Tyk extensions that would have no effect where they are. Passing over one could expose what it hides. */
export function strayExtensions(
  data: JsonObject,
  file: string,
  expected: readonly string[] = [],
): Diagnostic[] {
  const found: Diagnostic[] = [];
  for (const key of Object.keys(data)) {
    if (!/^x.?tyk/i.test(key) || expected.includes(key)) continue;
    const at = { file, path: [key] };
    const hint = didYouMean(key, [GATEWAY, MCP_SERVER]);
    if (key === MCP_SERVER) found.push(misplaced(at));
    else if (hint) found.push(error('unknown-key', `unknown key ${quote(key)}`, at, hint));
    else if (GATEWAY in data)
      found.push(error('unsupported-setting', `Pegboard does not enforce ${key}`, at));
  }
  const look = (value: unknown, ...path: string[]): void => {
    if (isObject(value) && MCP_SERVER in value) found.push(misplaced({ file, path: [...path, MCP_SERVER] }));
  };
  for (const [key, value] of Object.entries(data)) if (key !== GATEWAY) look(value, key);
  for (const [key, home] of GATEWAY in data ? OUTDENTED : []) {
    if (key in data)
      found.push(
        error('unknown-key', `unknown key ${quote(key)}`, { file, path: [key] }, `Put it under ${home}.`),
      );
  }
  for (const [path, item] of Object.entries(asObject(data.paths))) {
    look(item, 'paths', path);
    for (const [method, operation] of Object.entries(asObject(item))) look(operation, 'paths', path, method);
  }
  return found;
}

const bareSource = (id: string, document: ApiDocument): SourceConfig => ({
  id,
  upstream: restUpstream(document),
  selection: { naming: 'repairing', primitives: [], include: [] },
});

export const readBareDocument = memoize((file: InputFile): ReadSource => {
  const id = stemOf(file.path);
  const data = asObject(file.data().value);
  const diagnostics = strayExtensions(data, file.path);
  if (diagnostics.length > 0) return { id, diagnostics };
  return {
    id,
    diagnostics,
    value: { ...bareSource(id, { location: file.path, data }), at: { file: file.path } },
  };
});

/** The source fetches the document itself, since it may need credentials for that. */
export function readDocumentUrl(location: string): ReadSource {
  const id = new URL(location).hostname;
  return { id, diagnostics: [], value: bareSource(id, { location }) };
}
