import type { SourceConfig } from '../../model/config.ts';
import type { Source, SourceTool } from '../../model/source.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import { descriptionOf, hintsOf } from '../../openapi/describe.ts';
import { fingerprintOf } from '../../openapi/fingerprint.ts';
import type { Operation } from '../../openapi/model.ts';
import { readOperations } from '../../openapi/operations.ts';
import { yieldsOf } from '../../openapi/yields.ts';
import { createCredentials } from '../credentials/credentials.ts';
import { type Api, createApi } from './api.ts';
import { bindTool } from './bound-tool.ts';
import { loadDocument } from './document.ts';
import { checkAuth, findingsOf } from './findings.ts';
import { argumentSlots } from './slots.ts';

function toolOf(api: Api, file: string, operation: Operation): SourceTool {
  const { document } = api;
  const inputs = argumentSlots(document, api.upstream, operation);
  return {
    original: operation.id,
    route: { method: operation.method, path: operation.path },
    at: { file, path: operation.keys },
    tags: operation.tags,
    hints: hintsOf(operation),
    inputs,
    description: () => descriptionOf(operation),
    yields: () => yieldsOf(document, operation.raw),
    fingerprint: () => fingerprintOf(document, operation),
    bind: (args) => bindTool(api, operation, inputs, args),
  };
}

/** The operations of an API document as tools. Rejects with a LoadError. */
export async function openRestSource(config: SourceConfig, upstream: RestUpstream): Promise<Source> {
  const credentials = createCredentials(config.id, upstream);
  const loaded = await loadDocument(upstream, credentials);
  const api = createApi(config, upstream, credentials, loaded);
  checkAuth(api);
  return {
    offer: {
      tools: readOperations(api.document).operations.map((operation) => toolOf(api, loaded.file, operation)),
      diagnostics: [...loaded.diagnostics, ...findingsOf(api, loaded.file)],
    },
    health: { state: 'up' },
    started: Promise.resolve(),
    dependsOn: loaded.dependsOn,
    close: () => Promise.resolve(),
  };
}
