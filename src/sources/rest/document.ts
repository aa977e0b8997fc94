import { isDocument, notAnInput } from '../../config/kind.ts';
import type { Credentials } from '../../model/credentials.ts';
import { type Diagnostic, isBlocking, LoadError, loadError, messageOf } from '../../model/diagnostic.ts';
import { isHttpUrl } from '../../model/http.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { MAX_DOCUMENT_BYTES, MiB } from '../../model/limits.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import { brokenRefs } from '../../openapi/broken-refs.ts';
import { bundle, localReach, type Reach } from './bundle.ts';
import { fetchDocument, shownUrl } from './fetch-document.ts';

export interface Loaded {
  readonly document: JsonObject;
  /** Its path, or its URL without secrets. */
  readonly file: string;
  /** Where it was fetched from, after redirects. */
  readonly url?: string;
  readonly dependsOn: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
}

const NOWHERE: Reach = {
  root: new URL('file:///'),
  read() {
    throw new Error('a document that came through the admin API may refer to nothing outside itself');
  },
};

function remoteReach(root: URL, upstream: RestUpstream, credentials: Credentials): Reach {
  let total = 0;
  return {
    root,
    async read(url) {
      if (url.origin !== root.origin)
        throw new Error('a document from a URL may refer to its own origin only');
      if (total > MAX_DOCUMENT_BYTES)
        throw new Error(`the files before it exceed ${MAX_DOCUMENT_BYTES / MiB} MiB`);
      const { data, bytes } = await fetchDocument(url.href, upstream, credentials, root.origin);
      total += bytes;
      return data;
    },
  };
}

const CONTENTS = ['paths', 'webhooks', 'x-webhooks', 'components', 'definitions'];

function asApiDocument(data: Json, file: string): JsonObject {
  if (!isObject(data) || !isDocument(data))
    throw new LoadError([notAnInput(data, file, 'Give an OpenAPI or Swagger document.')]);
  const key = 'swagger' in data ? 'swagger' : 'openapi';
  const version = String(data[key] as string | number);
  if (!/^\s*v?[23](?!\d)/.test(version))
    throw loadError('unknown-input', `${key} ${version} is not a version that Pegboard reads`, {
      at: { file, path: [key] },
      hint: 'It reads Swagger 2.0 and OpenAPI 3.',
    });
  // A file that is being written is often valid YAML that ends early.
  if (!CONTENTS.some((name) => data[name]))
    throw loadError('invalid-syntax', 'the document has no "paths"', {
      at: { file },
      hint: 'It may be cut short. An API without operations has `paths: {}`.',
    });
  if (!isObject(data.paths ?? {}))
    throw loadError('invalid-syntax', '"paths" must be a map from paths to their operations', {
      at: { file, path: ['paths'] },
    });
  return data;
}

/** A source's document, fetched if need be, with every file that it refers to. Rejects with a LoadError. */
export async function loadDocument(upstream: RestUpstream, credentials: Credentials): Promise<Loaded> {
  const { location, data, confined } = upstream.document;
  const isRemote = isHttpUrl(location);
  const file = isRemote ? shownUrl(location) : location;
  const dependsOn = data ? [] : [location];
  const main = data
    ? { data, url: isRemote ? file : undefined }
    : await fetchDocument(location, upstream, credentials);
  const { url } = main;

  const openReach = (): Reach =>
    url === undefined
      ? localReach(location, (path) => dependsOn.push(path))
      : remoteReach(new URL(url), upstream, credentials);
  const { document, failures } = await bundle(
    asApiDocument(main.data, file),
    confined ? NOWHERE : openReach(),
  );

  const warning = { severity: 'warning', code: 'unresolved-reference', at: { file } } as const;
  const unread = [...failures].map(([name, error]): Diagnostic => {
    const message = `the referenced file ${JSON.stringify(shownUrl(name))} was not read: ${messageOf(error)}`;
    const cause = error instanceof LoadError ? error.diagnostics[0] : undefined;
    // A file that is there but broken may be half written, and its tools must not vanish meanwhile.
    if (cause && cause.code !== 'unreadable-file') return { ...cause, message, at: cause.at ?? warning.at };
    return confined ? { ...warning, severity: 'error', tolerated: true, message } : { ...warning, message };
  });
  if (unread.some(isBlocking)) throw new LoadError(unread);
  const faults = [...brokenRefs(document).values()].filter(
    (fault) => fault.file === undefined || !failures.has(fault.file),
  );
  const hint = 'Inside a schema it admits any value. An operation that cannot do without it is skipped.';
  const broken = [...new Set(faults.map(({ message }) => message))].map((message) => ({
    ...warning,
    message,
    hint,
  }));
  return { document, file, url, dependsOn, diagnostics: [...unread, ...broken] };
}
