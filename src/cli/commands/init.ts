import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { serversOf } from '../../config/entries/client-file.ts';
import { createFileCache } from '../../config/files.ts';
import { gatherInputs, type Input, resolveInputs } from '../../config/inputs.ts';
import { PROJECT_NAMES } from '../../config/kind.ts';
import { createLoader } from '../../config/loader.ts';
import { dotted } from '../../config/outcome.ts';
import { UsageError } from '../../config/request.ts';
import { type StarterApi, starterFile, type StarterServer } from '../../config/starter/starter.ts';
import type { Config } from '../../model/config.ts';
import { isError, LoadError, loadError, messageOf } from '../../model/diagnostic.ts';
import { neededCredentials } from '../../openapi/security.ts';
import { resolveServer, serverOf } from '../../openapi/servers.ts';
import { createCredentials } from '../../sources/credentials/credentials.ts';
import { loadDocument } from '../../sources/rest/document.ts';
import { type Flags, requestOf } from '../open.ts';
import { shortPath } from '../print-diagnostics.ts';
import { count, print, styleFor } from '../style.ts';

const NAME = PROJECT_NAMES[0]!;

async function sourcesOf(input: Input, config: Config): Promise<(StarterApi | StarterServer)[]> {
  if (input.kind === 'clients') {
    // Those that only lack a variable stay, since they get a blank for it.
    const leftOut = new Set(config.diagnostics.map(({ at }) => at?.file === input.file.path && dotted(at)));
    return serversOf(input.file).filter(({ at }) => !leftOut.has(dotted(at)));
  }
  const location = input.kind === 'url' ? input.url : input.file.path;
  for (const { id, upstream } of config.proxies.find((proxy) => proxy.id === 'default')?.sources ?? []) {
    if (upstream.kind !== 'rest' || upstream.document.location !== location) continue;
    const { document, url } = await loadDocument(upstream, createCredentials(id, upstream));
    const hasServer = resolveServer(serverOf(document), url) !== undefined;
    return [{ id, location, hasServer, credentials: neededCredentials(document) }];
  }
  return [];
}

/** Writes a pegboard.yaml for the inputs, or for the working directory. */
export async function run(given: string[], flags: Flags): Promise<number> {
  const existing = PROJECT_NAMES.find((name) => existsSync(name));
  if (existing) {
    const at = { file: resolve(existing) };
    throw loadError('unwritable-store', 'the file exists, and is left as it is', {
      at,
      hint: 'Edit it, or move it away first.',
    });
  }
  const request = requestOf(given.length > 0 ? given : ['.'], flags);
  const config = await createLoader(request)();
  const scope = { files: createFileCache()(new Map()) };
  const { inputs, diagnostics } = gatherInputs(resolveInputs(request.inputs), scope);
  const isEmptyFolder = given.length === 0 && inputs.length + diagnostics.length === 0;
  if (!isEmptyFolder && config.diagnostics.some(isError)) throw new LoadError(config.diagnostics);
  for (const input of given.length > 0 ? inputs : []) {
    if (input.kind !== 'url' && input.kind !== 'document' && input.kind !== 'clients')
      throw new UsageError(
        `\`pegboard init\` takes API documents and client configurations, and ${shortPath(input.file.path)} is neither. Leave it out.`,
      );
  }

  const sources = (await Promise.all(inputs.map((input) => sourcesOf(input, config)))).flat();
  const { text, variables } = starterFile(sources, request, process.cwd());
  await writeFile(NAME, text, { flag: 'wx' }).catch((error: unknown) => {
    throw loadError('unwritable-store', `the file cannot be written: ${messageOf(error)}`, {
      at: { file: resolve(NAME) },
    });
  });
  print(process.stdout, [
    `${styleFor(process.stdout).green('✓')} Wrote ${NAME} with ${count(sources.length, 'source')}.`,
    ...(variables.length > 0
      ? [`Its credentials are blank until you set these variables: ${variables.join(', ')}.`]
      : []),
    'Next: `pegboard check`, then `pegboard serve`.',
  ]);
  return 0;
}
