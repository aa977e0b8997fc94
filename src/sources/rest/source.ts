import { memoize } from '../../io/lazy.ts';
import type { SourceConfig } from '../../model/config.ts';
import type { Place } from '../../model/diagnostic.ts';
import type { Argument, BoundTool, Source, SourceTool } from '../../model/source.ts';
import type { Hints } from '../../model/tool.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import type { Yield } from '../../model/yield.ts';
import { descriptionOf, hintsOf } from '../../openapi/describe.ts';
import { fingerprintOf } from '../../openapi/fingerprint.ts';
import type { Operation, Slot } from '../../openapi/model.ts';
import { readOperations } from '../../openapi/operations.ts';
import { yieldsOf } from '../../openapi/yields.ts';
import { createCredentials } from '../credentials/credentials.ts';
import { type Api, createApi } from './api.ts';
import { bindTool } from './bound-tool.ts';
import { loadDocument } from './document.ts';
import { checkAuth, findingsOf } from './findings.ts';
import { argumentSlots } from './slots.ts';

const routeOf = memoize(({ method, path }: Operation) => ({ method, path }));
const sharedHints = memoize(hintsOf);

/** Hundreds of proxies may each have thousands, so a tool holds no closure and shares what it can. */
class RestTool implements SourceTool {
  readonly original: string | undefined;
  readonly route: SourceTool['route'];
  readonly tags: readonly string[];
  readonly hints: Hints;
  readonly inputs: readonly Slot[];
  readonly #api: Api;
  readonly #operation: Operation;

  constructor(api: Api, operation: Operation) {
    this.original = operation.id;
    this.route = routeOf(operation);
    this.tags = operation.tags;
    this.hints = sharedHints(operation);
    this.inputs = argumentSlots(api.document, api.upstream, operation);
    this.#api = api;
    this.#operation = operation;
  }

  get at(): Place {
    return { file: this.#api.file, path: this.#operation.keys };
  }

  description(): string {
    return descriptionOf(this.#operation);
  }

  yields(): readonly Yield[] {
    return yieldsOf(this.#api.document, this.#operation.raw);
  }

  fingerprint(): string {
    return fingerprintOf(this.#api.document, this.#operation);
  }

  bind(args: readonly Argument[]): BoundTool {
    return bindTool(this.#api, this.#operation, this.inputs, args);
  }
}

/** The operations of an API document as tools. Rejects with a LoadError. */
export async function openRestSource(config: SourceConfig, upstream: RestUpstream): Promise<Source> {
  const credentials = createCredentials(config.id, upstream);
  const loaded = await loadDocument(upstream, credentials);
  const api = createApi(config, upstream, credentials, loaded);
  checkAuth(api);
  return {
    offer: {
      tools: readOperations(api.document).operations.map((operation) => new RestTool(api, operation)),
      diagnostics: [...loaded.diagnostics, ...findingsOf(api)],
    },
    health: { state: 'up' },
    started: Promise.resolve(),
    dependsOn: loaded.dependsOn,
    close: () => Promise.resolve(),
  };
}
