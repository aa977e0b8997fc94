import { parseData } from '../io/parse.ts';
import { readText } from '../io/read-text.ts';
import { stampOf, statOf } from '../io/stat.ts';
import type { Dialect } from '../io/yaml.ts';
import type { Json } from '../model/json.ts';
import { kindOf } from './kind.ts';
import { attempt, type Outcome } from './outcome.ts';

/** One version of a file. It is the same object for as long as the file is unchanged, so adapters memoize on it. */
export interface InputFile {
  readonly path: string;
  /** It came through the admin API or from Redis, and is not trusted. */
  readonly confined: boolean;
  /** Absent where it could not be read. */
  readonly text?: string;
  /** Parses on first use. */
  data(): Outcome<Json>;
}

/** The files of one load. */
export interface Files {
  read(path: string): InputFile;
  /** Ends the load: gives the paths sought on disk, and forgets every file that was not asked for. */
  close(): string[];
}

/** The coarsest clock of a file system. An edit within one tick of a read may leave the stamp as it was. */
const TICK_MS = 2000;

/** An API document is someone else's, and settings go on the wire as they are written. */
function dialectOf(data: Json, path: string): Dialect {
  const kind = kindOf(data, path);
  if (kind === 'document') return 'lenient';
  return kind === 'project' || kind === 'clients' ? 'spelled' : 'strict';
}

function fileOf(path: string, { value: text, diagnostics }: Outcome<string>, confined = false): InputFile {
  let data: Outcome<Json> | undefined;
  const parse = (): Outcome<Json> => {
    if (text === undefined) return { diagnostics };
    return /^[ \t]*[^\s#]/m.test(text)
      ? attempt(() => parseData(text, path, (read) => dialectOf(read, path)))
      : { value: null, diagnostics };
  };
  return { path, confined, text, data: () => (data ??= parse()) };
}

/** Remembers files between loads. `overlay` holds texts, by path, that stand in for what is on disk. */
export function createFileCache(): (overlay: ReadonlyMap<string, string | undefined>) => Files {
  const onDisk = new Map<string, { file: InputFile; stamp?: string }>();
  const laidOver = new Map<string, InputFile>();

  function fromDisk(path: string): InputFile {
    const known = onDisk.get(path);
    const stat = statOf(path);
    // A pipe, as of `<(command)`, can be read only once.
    const stamp = stat?.isFIFO() ? 'pipe' : stat && stampOf(stat);
    if (stamp !== undefined && known?.stamp === stamp) return known.file;
    const isSettled = stat && (stat.isFIFO() || Date.now() - Number(stat.ctimeMs) > TICK_MS);
    const text = attempt(() => readText(path));
    const isRead = text.value !== undefined;
    const file = isRead && known && known.file.text === text.value ? known.file : fileOf(path, text);
    onDisk.set(path, { file, stamp: isRead && isSettled ? stamp : undefined });
    return file;
  }

  function fromText(path: string, value: string): InputFile {
    if (laidOver.get(path)?.text !== value)
      laidOver.set(path, fileOf(path, { value, diagnostics: [] }, true));
    return laidOver.get(path)!;
  }

  return (overlay) => {
    const sought = new Map<string, InputFile>();
    return {
      read(path) {
        if (overlay.has(path)) return fromText(path, overlay.get(path) ?? '');
        return sought.getOrInsertComputed(path, fromDisk);
      },
      close() {
        for (const path of onDisk.keys()) if (!sought.has(path) && !overlay.has(path)) onDisk.delete(path);
        for (const path of laidOver.keys()) if (!overlay.has(path)) laidOver.delete(path);
        return [...sought.keys()];
      },
    };
  };
}
