import type { Config, ProxyConfig } from '../model/config.ts';
import type { Diagnostic, Place } from '../model/diagnostic.ts';
import { didYouMean } from '../model/nearest.ts';
import { readBareDocument, readDocumentUrl, type ReadSource } from './document.ts';
import type { Files } from './files.ts';
import { type Input, isDefinition } from './inputs.ts';
import type { GatewayOptions } from './options.ts';
import { error, quote } from './outcome.ts';
import { DEFAULT_GLOBALS, type Globals, planProxies, type Project } from './project.ts';

// The adapters that need zod are imported on use, so that a bare document starts without it.

interface Scope {
  files: Files;
  folder?: string;
  options?: GatewayOptions;
}

/** Each later holder of a value that must be unique, with the first. */
function repeats<T>(items: readonly T[], valueOf: (item: T) => string | undefined): [later: T, first: T][] {
  const firsts = new Map<string, T>();
  return items.flatMap((item): [T, T][] => {
    const value = valueOf(item);
    if (value === undefined) return [];
    if (firsts.has(value)) return [[item, firsts.get(value)!]];
    firsts.set(value, item);
    return [];
  });
}

const duplicate = (message: string, later: { at?: Place }, first: { at?: Place }): Diagnostic =>
  error(
    'duplicate-id',
    message,
    later.at ?? first.at,
    later.at && first.at && `The other is in ${first.at.file}.`,
  );

function clashesOf(proxies: readonly ProxyConfig[]): Diagnostic[] {
  const ids = repeats(proxies, ({ id }) => id).map(([later, first]) => ({
    ...duplicate(`two proxies have the id ${quote(later.id)}`, later, first),
    proxy: later.id,
  }));
  const paths = repeats(proxies, ({ path, inactive }) => (inactive ? undefined : path))
    .filter(([later, first]) => later.id !== first.id)
    .flatMap(([later, first]) => {
      const message = `the proxies ${quote(first.id)} and ${quote(later.id)} have one listen path, ${later.path}`;
      return [
        { ...duplicate(message, first, later), proxy: first.id },
        { ...duplicate(message, later, first), proxy: later.id },
      ];
    });
  return [...ids, ...paths];
}

function checkCallers({ keys, policies }: Pick<Globals, 'keys' | 'policies'>): Diagnostic[] {
  const known = new Set(policies.map(({ value }) => value.id));
  return [
    ...repeats(policies, ({ value }) => value.id).map(([later, first]) =>
      duplicate(`two policies have the id ${quote(later.value.id)}`, later, first),
    ),
    ...repeats(keys, ({ value }) => value.id).map(([later, first]) =>
      duplicate(`two keys have the id ${quote(later.value.id)}`, later, first),
    ),
    ...repeats(keys, ({ value }) => value.hash).map(([later, first]) =>
      duplicate(`the keys ${quote(first.value.id)} and ${quote(later.value.id)} have one hash`, later, first),
    ),
    // Tolerated, or deleting a policy's file would keep it in force. Such a key opens nothing.
    ...keys.flatMap(({ value, at }) =>
      value.policies
        .filter((id) => !known.has(id))
        .map((id) => {
          const message = `the key ${quote(value.id)} names the policy ${quote(id)}, which does not exist`;
          return { ...error('invalid-setting', message, at, didYouMean(id, known)), tolerated: true };
        }),
    ),
  ];
}

async function readSources(inputs: readonly Input[], { files, options }: Scope) {
  let project: Project | undefined =
    options && (await import('./project-file.ts')).readOptions(options, files);
  const sources: ReadSource[] = [...(project?.sources ?? [])];
  const diagnostics: Diagnostic[] = [];
  for (const input of inputs) {
    if (input.kind === 'url') sources.push(readDocumentUrl(input.url));
    else if (input.kind === 'document') sources.push(readBareDocument(input.file));
    else if (input.kind === 'clients')
      sources.push(...(await import('./client-file.ts')).readClientFile(input.file, files));
    else if (input.kind === 'project' && project) {
      const message = 'this is a second Pegboard configuration, and there can be only one';
      diagnostics.push(error('duplicate-id', message, { file: input.file.path }));
    } else if (input.kind === 'project') {
      project = (await import('./project-file.ts')).readProjectFile(input.file, files);
      sources.push(...project.sources);
    }
  }
  return { project, sources, diagnostics: diagnostics.concat(project?.diagnostics ?? []) };
}

/** Adapts every input, and joins them into one configuration. */
export async function assemble(inputs: readonly Input[], scope: Scope): Promise<Omit<Config, 'files'>> {
  const { project, sources, diagnostics } = await readSources(inputs, scope);
  const globals = project?.value ?? DEFAULT_GLOBALS;
  const own = planProxies(sources, project, globals, scope.options !== undefined && !project?.plans);
  const stored = inputs.filter(isDefinition);
  const tyk =
    stored.length > 0
      ? (await import('./tyk/definitions.ts')).readDefinitions(stored, globals, scope.folder, sources)
      : undefined;

  const proxies = own.proxies.concat(tyk?.proxies ?? []);
  const keys = tyk?.keys ?? globals.keys;
  const policies = globals.policies.concat(tyk?.policies ?? []);
  const clashes = clashesOf(proxies);
  const clashing = new Set(clashes.map(({ proxy }) => proxy));
  return {
    // Without the project's settings, nobody knows who may call.
    proxies: project && !project.value ? [] : proxies.filter(({ id }) => !clashing.has(id)),
    keys: keys.map(({ value }) => value),
    policies: policies.map(({ value }) => value),
    definitions: tyk?.definitions ?? [],
    server: globals.server,
    adminSecret: globals.adminSecret || process.env['PEGBOARD_ADMIN_SECRET'] || undefined,
    redis: globals.redis,
    diagnostics: diagnostics.concat(
      own.diagnostics,
      tyk?.diagnostics ?? [],
      clashes,
      checkCallers({ keys, policies }),
    ),
  };
}
