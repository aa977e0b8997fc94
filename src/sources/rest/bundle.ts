import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, relative, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseDocument } from '../../io/parse.ts';
import { readText } from '../../io/read-text.ts';
import { loadError } from '../../model/diagnostic.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { MAX_DEPTH } from '../../model/limits.ts';
import { brokenRefs } from '../../openapi/broken-refs.ts';
import { FILES, splitRef } from '../../openapi/refs.ts';

const MAX_FILES = 10_000;
const READ_AT_ONCE = 8;

/** Reads what a document may refer to, and rejects all else with the reason. */
export interface Reach {
  readonly root: URL;
  read(url: URL): Json | Promise<Json>;
}

/** The nearest folder with `.git`, else the document's own. */
function repositoryOf(file: string): string {
  for (let folder = dirname(file); ; folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
    if (dirname(folder) === folder) return dirname(file);
  }
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** The JSON and YAML files of a document's repository. `onRead` hears of each, even one that is missing. */
export function localReach(file: string, onRead: (path: string) => void): Reach {
  return {
    root: pathToFileURL(file),
    read(url) {
      if (url.protocol !== 'file:' || url.host)
        throw new Error('a local document may refer to local files only');
      const [path, repository] = [fileURLToPath(url), repositoryOf(file)];
      const outside = new Error("it lies outside the document's repository");
      if (!isInside(repository, path)) throw outside;
      onRead(path);
      const real = existsSync(path) ? realpathSync(path) : undefined;
      if (real !== undefined && !isInside(realpathSync(repository), real)) throw outside;
      if (!/\.(?:json|ya?ml)$/i.test(real ?? path)) throw new Error('it is not a JSON or YAML file');
      return parseDocument(readText(path), path);
    },
  };
}

/** Rewrites the references of a file, in place, so that they start from the main document's folder. */
function rebase(value: Json | undefined, file: URL, root: URL, seen = new Set<object>()): void {
  if (typeof value !== 'object' || value === null || seen.has(value)) return;
  seen.add(value);
  const holder = value as JsonObject;
  for (const child of Object.values(holder)) rebase(child, file, root, seen);
  if (typeof holder.$ref !== 'string') return;
  const [name, fragment] = splitRef(holder.$ref);
  const url = URL.parse(name, file.href);
  if (!url) return;
  const isNear = url.protocol === root.protocol && url.host === root.host;
  const way = isNear
    ? `./${posix.relative(posix.dirname(root.pathname + 'x'), url.pathname)}${url.search}`
    : url.href;
  holder.$ref = `${url.href === root.href ? '' : way}#${fragment}`;
}

/**
 * The document with the files that its operations reach, and why any could not be read. A document of one file is
 * given back as it is.
 */
export async function bundle(
  main: JsonObject,
  reach: Reach,
): Promise<{ document: JsonObject; failures: Map<string, unknown> }> {
  const { root } = reach;
  const files = new Map<string, Json>();
  const failures = new Map<string, unknown>();
  const loading = new Map<string, Promise<Json>>([[root.href, Promise.resolve(main)]]);

  async function load(url: URL): Promise<Json> {
    if (loading.size > MAX_FILES) throw new Error(`the document has more than ${MAX_FILES} files`);
    const data = await reach.read(url);
    if (data === null) {
      const at = url.protocol === 'file:' ? { file: fileURLToPath(url) } : undefined;
      throw loadError('invalid-syntax', 'it is empty', { at });
    }
    rebase(data, url, root);
    return data;
  }

  async function add(name: string): Promise<void> {
    try {
      const url = URL.parse(name, root.href);
      if (!url) throw new Error('it is not a valid path or URL');
      files.set(name, await loading.getOrInsertComputed(url.href, () => load(url)));
    } catch (error) {
      failures.set(name, error);
    }
  }

  let document = main;
  for (let round = 0; round < MAX_DEPTH; round++) {
    const named = new Set([...brokenRefs(document).values()].flatMap(({ file }) => file ?? []));
    const wanted = [...named].filter((name) => !failures.has(name));
    for (let at = 0; at < wanted.length; at += READ_AT_ONCE)
      await Promise.all(wanted.slice(at, at + READ_AT_ONCE).map(add));
    if (!wanted.some((name) => files.has(name))) break;
    document = { ...main, [FILES]: Object.fromEntries(files) };
  }
  return { document, failures };
}
