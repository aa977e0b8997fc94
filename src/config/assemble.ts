import type { Config } from '../model/config.ts';
import { type Diagnostic, isError } from '../model/diagnostic.ts';
import { checkCallers, checkIdleCallers, clashesOf } from './cross-checks.ts';
import { readBareDocument, readDocumentUrl, type ReadSource } from './document.ts';
import type { Files } from './files.ts';
import { type Input, isDefinition } from './inputs.ts';
import type { GatewayOptions } from './options.ts';
import { error } from './outcome.ts';
import { DEFAULT_GLOBALS, planProxies, type Project } from './project.ts';

// The adapters that need zod are imported on use, so that a bare document starts without it.

interface Scope {
  files: Files;
  folder?: string;
  options?: GatewayOptions;
}

async function readSources(inputs: readonly Input[], { files, options }: Scope) {
  let project: Project | undefined =
    options && (await import('./project-file.ts')).readOptions(options, files);
  const sources: ReadSource[] = [...(project?.sources ?? [])];
  const diagnostics: Diagnostic[] = [];
  for (const input of inputs) {
    const add = (source: ReadSource) =>
      sources.push({ ...source, input: input.kind === 'url' ? input.url : input.file.path });
    if (input.kind === 'url') add(readDocumentUrl(input.url));
    else if (input.kind === 'document') add(readBareDocument(input.file));
    else if (input.kind === 'clients')
      (await import('./entries/client-file.ts')).readClientFile(input.file, files).forEach(add);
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
  const all = diagnostics.concat(
    own.diagnostics,
    tyk?.diagnostics ?? [],
    clashes,
    checkCallers({ keys, policies }),
  );
  const clashing = new Set(clashes.map(({ proxy }) => proxy));
  return {
    // Without the project's settings, nobody knows who may call.
    proxies: project && !project.value ? [] : proxies.filter(({ id }) => !clashing.has(id)),
    keys: keys.map(({ value }) => value),
    policies: policies.map(({ value }) => value),
    definitions: tyk?.definitions ?? [],
    server: globals.server,
    adminSecret: globals.adminSecret || process.env.PEGBOARD_ADMIN_SECRET || undefined,
    redis: globals.redis,
    // A proxy that could not be read would count as missing.
    diagnostics:
      all.some(isError) || proxies.length === 0 ? all : all.concat(checkIdleCallers(globals, proxies)),
  };
}
