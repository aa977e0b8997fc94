import { type FSWatcher, readdirSync, realpathSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { mayBeInput } from '../config/inputs.ts';
import { orNothing, stampOf, statOf } from '../io/stat.ts';

/** A file is read once it has stood still this long, so that a save in progress is not taken for the whole. */
const QUIET_MS = 150;

function stampAt(file: string): string {
  const stat = statOf(file);
  return stat ? stampOf(stat) : '';
}

const differing = (a: Map<string, string>, b: Map<string, string>): string[] =>
  [...a.keys(), ...b.keys()].filter((file) => (a.get(file) ?? '') !== (b.get(file) ?? ''));

/** Watches folders, not files: an atomic save or a ConfigMap's symlink swap replaces the file that a watch would hold. */
export class FileWatcher {
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #onChange: (files: ReadonlySet<string>) => void;
  #files: readonly string[] = [];
  #folder: string | undefined;
  #loaded = new Map<string, string>();
  #timer: NodeJS.Timeout | undefined;

  constructor(onChange: (files: ReadonlySet<string>) => void) {
    this.#onChange = onChange;
  }

  /** From now on watches these files, and whatever inputs come and go in the folder. */
  watch(files: readonly string[], folder?: string): void {
    const isFirst = this.#watchers.size === 0;
    const known = new Set(this.#files);
    this.#files = files;
    this.#folder = folder;
    const added = files.filter((file) => !known.has(file));
    if (isFirst) this.#loaded = this.#stamps();
    else for (const file of added) this.#loaded.set(file, stampAt(file));

    const targets = files.flatMap((file) => orNothing(() => realpathSync.native(file)) ?? []);
    const folders = new Set([...files, ...targets].map((file) => dirname(file)).concat(folder ?? []));
    // Keyed by inode, so that a folder which was replaced is watched anew.
    const wanted = new Map([...folders].map((path) => [`${statOf(path)?.ino}`, path]));
    for (const [key, watcher] of this.#watchers)
      if (!wanted.has(key) && this.#watchers.delete(key)) watcher.close();
    for (const [key, path] of wanted) {
      const watcher =
        this.#watchers.get(key) ??
        orNothing(() =>
          watch(path, { persistent: false }, () => this.#notice()).on('error', () => this.#notice()),
        );
      if (watcher) this.#watchers.set(key, watcher);
    }
  }

  #stamps(): Map<string, string> {
    const folder = this.#folder;
    const names = (folder !== undefined && orNothing(() => readdirSync(folder))) || [];
    const inputs = names.filter(mayBeInput).map((name) => join(folder!, name));
    return new Map([...new Set([...this.#files, ...inputs])].map((file) => [file, stampAt(file)]));
  }

  #notice(): void {
    this.#timer ??= setTimeout(() => this.#look(this.#loaded), QUIET_MS / 3).unref();
  }

  #look(last: Map<string, string>): void {
    const stamps = this.#stamps();
    const isMoving = differing(stamps, last).length > 0;
    this.#timer = isMoving ? setTimeout(() => this.#look(stamps), QUIET_MS).unref() : undefined;
    const changed = isMoving ? [] : differing(stamps, this.#loaded);
    if (changed.length === 0) return;
    this.#loaded = stamps;
    this.#onChange(new Set(changed));
  }

  close(): void {
    clearTimeout(this.#timer);
    this.watch([]);
  }
}
