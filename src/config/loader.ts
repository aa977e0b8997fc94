import { basename, dirname, join, resolve } from 'node:path';
import { digest } from '../io/digest.ts';
import { isFolder } from '../io/stat.ts';
import { stateFolder } from '../io/state-folder.ts';
import type { Changes, Config } from '../model/config.ts';
import { blocksEverything, type Diagnostic, isError } from '../model/diagnostic.ts';
import { quote } from '../model/quote.ts';
import { assemble } from './assemble.ts';
import { createFileCache } from './files.ts';
import { type FileInput, gatherInputs, type Input, resolveInputs } from './inputs.ts';
import { error } from './outcome.ts';
import { applyFlags, type ConfigRequest, UsageError } from './request.ts';

const LOCK = 'pegboard.lock';

function lockPathOf(
  request: ConfigRequest,
  locations: string[],
  inputs: Input[],
  folder?: string,
): string | undefined {
  const given = request.lock ?? request.options?.lock;
  if (typeof given === 'string') return resolve(given);
  if (request.options) return undefined;
  for (const input of inputs) if (input.kind === 'project') return join(dirname(input.file.path), LOCK);
  if (folder !== undefined) return join(folder, LOCK);
  return join(stateFolder(), 'locks', `${digest(locations.toSorted().join('\n'))}.lock`);
}

/** The changes by path. A name that is more than a file's name could reach outside the folder. */
function overlayOf(changes: Changes, folder: string | undefined, diagnostics: Diagnostic[]): Changes {
  const overlay = new Map<string, string | undefined>();
  for (const [name, text] of changes) {
    if (name === basename(name) && /^[^.\\][^\\]*$/.test(name)) overlay.set(join(folder ?? '', name), text);
    else diagnostics.push(error('invalid-setting', `${quote(name)} cannot be the name of a stored file`));
  }
  return overlay;
}

/**
 * Gives the function that loads the inputs into the one model, at start and at every reload. It does no work twice for a
 * file that has not changed. Faults in the inputs are diagnostics; only flags that do not fit throw, at the first load.
 */
export function createLoader(request: ConfigRequest): (changes?: Changes) => Promise<Config> {
  const openFiles = createFileCache();
  const locations = request.options ? [] : resolveInputs(request.inputs);
  const served = new Map<string, FileInput>();
  const configured = new Set<string>();
  let folder: string | undefined;
  let hasLoaded = false;
  let isReload = false;

  function withFlags(config: Config): Config {
    try {
      return { ...config, proxies: applyFlags(config.proxies, request) };
    } catch (thrown) {
      if (!hasLoaded || !(thrown instanceof UsageError)) throw thrown;
      const diagnostics = [...config.diagnostics, error('invalid-setting', thrown.message)];
      return { ...config, proxies: [], diagnostics };
    }
  }

  return async (changes = new Map()) => {
    folder ??= locations.find(isFolder);
    const diagnostics: Diagnostic[] = [];
    const overlay = overlayOf(changes, folder, diagnostics);
    const files = openFiles(overlay);
    const { inputs, diagnostics: unread } = gatherInputs(locations, {
      files,
      overlay,
      served,
      configured,
      isReload,
    });
    const parts = await assemble(inputs, { files, folder, options: request.options });
    const all = diagnostics.concat(unread, parts.diagnostics);
    const isEmpty = parts.proxies.length === 0 && parts.definitions.length === 0 && !all.some(isError);
    // The admin API, or another node through Redis, may yet bring something to serve.
    if (isEmpty && parts.adminSecret === undefined && parts.redis === undefined) {
      const hint =
        'Add an API document, a client configuration, Tyk definitions or `sources`; or turn on the admin API.';
      all.push(
        error('unknown-input', 'there is nothing to serve here', { file: locations[0] ?? 'options' }, hint),
      );
    }
    const lockPath = lockPathOf(request, locations, inputs, folder);
    const config = withFlags({ ...parts, folder, lockPath, files: files.close(), diagnostics: all });
    hasLoaded = true;
    isReload ||= !all.some(blocksEverything);
    return config;
  };
}
