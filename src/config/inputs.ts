import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isFile, isFolder } from '../io/stat.ts';
import { type Diagnostic, messageOf } from '../model/diagnostic.ts';
import { isHttpUrl } from '../model/http.ts';
import { isObject, type JsonObject } from '../model/json.ts';
import { strayExtensions } from './document.ts';
import type { Files, InputFile } from './files.ts';
import { isProjectName, type Kind, kindOf, notAnInput, PROJECT_NAMES } from './kind.ts';
import { error, warning } from './outcome.ts';

export interface FileInput {
  kind: Kind;
  file: InputFile;
  data: JsonObject;
}
export type Input = FileInput | { kind: 'url'; url: string };

/** What the admin API may keep. */
export const isDefinition = (input: { kind: Input['kind'] }): input is FileInput =>
  ['definition', 'policy', 'key'].includes(input.kind);

/** The inputs as URLs and absolute paths, each once. With none, the pegboard.yaml of the working directory. */
export function resolveInputs(inputs: readonly string[]): string[] {
  if (inputs.length === 0) return [resolve(PROJECT_NAMES.find(isFile) ?? PROJECT_NAMES[0]!)];
  return [...new Set(inputs.map((input) => (isHttpUrl(input) ? input : resolve(input))))];
}

/** Whether a file of this name is read when its folder is served. */
export const mayBeInput = (name: string): boolean => /^(?:[^.].*\.(?:jsonc?|ya?ml)|\.mcp\.json)$/i.test(name);
const NAMED_AS_DEFINITION = /-(?:oas|mcp|policy|key)\.\w+$/;
const MENTIONS_INPUT = /openapi|swagger|x-tyk|x-pegboard|access_rights|mcpServers/;

interface Scope {
  files: Files;
  /** The paths that changes add, replace or delete. */
  overlay?: ReadonlyMap<string, string | undefined>;
  /** What each file held when it was last good. Kept up to date here. */
  served?: Map<string, FileInput>;
  /** The folders that have held a configuration. Kept up to date here. */
  configured?: Set<string>;
  /** Whether an earlier load was sound, so that there is something to go on serving. */
  isReload?: boolean;
}

/** Tells what each input is, and what each folder stands for. */
export function gatherInputs(
  locations: readonly string[],
  { files, overlay = new Map(), served = new Map(), configured = new Set(), isReload }: Scope,
): { inputs: Input[]; diagnostics: Diagnostic[] } {
  const diagnostics: Diagnostic[] = [];
  const seen = new Set<string>();

  function open(path: string): FileInput | undefined {
    const file = files.read(path);
    const { value: data } = file.data();
    const kind = kindOf(data, path);
    return kind && isObject(data) ? { kind, file, data } : undefined;
  }

  function refuse(path: string): [] {
    const { value, diagnostics: faults } = files.read(path).data();
    diagnostics.push(...(faults.length > 0 ? faults : [notAnInput(value, path)]));
    return [];
  }

  function fromChange(path: string): FileInput[] {
    const input = open(path);
    if (!input) return refuse(path);
    if (isDefinition(input) && !isProjectName(path)) return [input];
    const message = 'only Tyk APIs, proxies, policies and keys can be stored';
    diagnostics.push(error('unknown-input', message, { file: path }));
    return [];
  }

  /** A file that nobody named is passed over, unless there is reason to think that it was meant as an input. */
  function fromEntry(path: string): FileInput[] {
    const input = open(path);
    const file = files.read(path);
    const { value, diagnostics: faults } = file.data();
    const was = served.has(path);
    if (input && (input.kind !== 'project' || isProjectName(path))) return [input];
    const isOtherYaml = /\.ya?ml$/i.test(path) && !MENTIONS_INPUT.test(file.text ?? '') && !was;
    const isEmptyDefinition = value === null && NAMED_AS_DEFINITION.test(path);
    if (isProjectName(path) || isEmptyDefinition || (faults.length > 0 && !isOtherYaml)) return refuse(path);
    if (isObject(value)) diagnostics.push(...strayExtensions(value, path));
    if (input) {
      const message = `this configuration is passed over: in a folder, only ${PROJECT_NAMES[0]} counts`;
      diagnostics.push(
        warning('unknown-input', message, { file: path }, 'Rename it, or name it as the input.'),
      );
    }
    return [];
  }

  function namesIn(folder: string): string[] {
    try {
      return readdirSync(folder).filter((name) => mayBeInput(name) && isFile(join(folder, name)));
    } catch (thrown) {
      const message = `the folder cannot be read: ${messageOf(thrown)}`;
      diagnostics.push(error('unreadable-file', message, { file: folder }));
      return [];
    }
  }

  function fromFolder(folder: string): FileInput[] {
    const onDisk = new Set(namesIn(folder).map((name) => join(folder, name)));
    for (const path of served.keys()) {
      if (dirname(path) !== folder || onDisk.has(path)) continue;
      // Going on without it would drop its access rules.
      if (isProjectName(path) && !onDisk.values().some(isProjectName)) {
        const hint = 'Put it back, or restart Pegboard to serve the folder without it.';
        diagnostics.push(error('unreadable-file', 'the file is gone', { file: path }, hint));
      } else served.delete(path);
    }
    const paths = new Set([...onDisk, ...[...overlay.keys()].filter((path) => dirname(path) === folder)]);
    const found = [...paths]
      .sort()
      .flatMap((path) => (locations.includes(path) ? [] : fromFile(path, fromEntry)));
    const settings = found.filter(({ kind }) => kind === 'definition' || kind === 'policy');
    // Documents that were passed over must not come to be served, whole and open, because the last definition has gone.
    if (onDisk.values().some(isProjectName) || settings.some(({ file }) => !file.confined))
      configured.add(folder);
    const isConfigured = configured.has(folder) || settings.length > 0;
    return found.filter(({ kind, data, file }) => {
      const counts = !isConfigured || (kind !== 'document' && kind !== 'clients');
      if (!counts) diagnostics.push(...strayExtensions(data, file.path));
      if (!counts) served.delete(file.path);
      return counts;
    });
  }

  /** A file that is being written is empty, or valid YAML that ends early. Its tools must not vanish meanwhile. */
  function hasLostItsKind(path: string, { kind: was }: FileInput): boolean {
    const input = open(path);
    const isParsed = files.read(path).data().diagnostics.length === 0;
    return isParsed && (!input || (isDefinition({ kind: was }) && !isDefinition(input)));
  }

  /** On a reload a broken file counts as its last good version, so that it holds up no other file's change. */
  function orLastGood(path: string, fromDisk: (path: string) => FileInput[]): FileInput[] {
    const last = served.get(path);
    const before = diagnostics.length;
    const isLost = last !== undefined && hasLostItsKind(path, last);
    const hint = 'Finish it, or delete it to remove what it defined.';
    if (isLost)
      diagnostics.push(error('unknown-input', 'this file no longer holds what it did', { file: path }, hint));
    const [input] = isLost ? [] : fromDisk(path);
    if (input) served.set(path, input);
    // Without pegboard.yaml nobody knows who may call, so there everything waits.
    if (input || !isReload || last?.kind === 'project' || isProjectName(path)) return input ? [input] : [];
    for (const fault of diagnostics.splice(before)) diagnostics.push({ ...fault, tolerated: true });
    return last ? [last] : [];
  }

  function fromFile(path: string, fromDisk: (path: string) => FileInput[]): FileInput[] {
    if (seen.has(path)) return [];
    seen.add(path);
    if (!overlay.has(path)) return orLastGood(path, fromDisk);
    return overlay.get(path) === undefined ? [] : fromChange(path);
  }

  function fromNamed(path: string): FileInput[] {
    const input = open(path);
    if (input) return [input];
    if (basename(path) !== PROJECT_NAMES[0] || isFile(path)) return refuse(path);
    const hint = 'Name an API document, a client configuration or a folder, or run `pegboard init` on one.';
    diagnostics.push(error('unreadable-file', 'there is no such file', { file: path }, hint));
    return [];
  }

  const inputs = locations.flatMap((location): Input[] => {
    if (!isHttpUrl(location))
      return isFolder(location) ? fromFolder(location) : fromFile(location, fromNamed);
    if (URL.canParse(location)) return [{ kind: 'url', url: location }];
    diagnostics.push(error('unknown-input', 'an input starts like a URL but is not a valid one'));
    return [];
  });
  // With no folder served, the changes stand alone.
  for (const path of overlay.keys()) inputs.push(...fromFile(path, fromNamed));
  return { inputs, diagnostics };
}
