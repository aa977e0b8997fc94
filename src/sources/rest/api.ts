import type { SourceConfig } from '../../model/config.ts';
import type { Credentials } from '../../model/credentials.ts';
import type { JsonObject } from '../../model/json.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import type { Operation } from '../../openapi/model.ts';
import { resolveServer, serverOf } from '../../openapi/servers.ts';
import type { Loaded } from './document.ts';
import { createKeyring, type Keyring } from './keys.ts';

export interface Base {
  readonly url: URL;
  /** Whether credentials and configured headers may go there. */
  readonly isTrusted: boolean;
}

/** What the tools of one source share. */
export interface Api {
  readonly config: SourceConfig;
  readonly upstream: RestUpstream;
  readonly document: JsonObject;
  /** The document's path, or its URL without secrets. */
  readonly file: string;
  readonly credentials: Credentials;
  readonly keyring: Keyring;
  /** Whether its requests carry anything from the configuration that is not for every host. */
  readonly hasCredentials: boolean;
  baseOf(operation: Operation): Base | undefined;
}

export function createApi(
  config: SourceConfig,
  upstream: RestUpstream,
  credentials: Credentials,
  { document, file, url: documentUrl }: Loaded,
): Api {
  const { baseUrl, credentialOrigins, auth, headers, forwardHeaders } = upstream;
  const home = resolveServer(baseUrl ?? serverOf(document), documentUrl);
  const trusted = new Set(
    [home, ...credentialOrigins.map((origin) => resolveServer(origin, undefined))].map((url) => url?.origin),
  );
  const bases = new Map<string, Base | undefined>();
  return {
    config,
    upstream,
    document,
    file,
    credentials,
    keyring: createKeyring(document, upstream),
    hasCredentials: auth !== undefined || headers.size > 0 || forwardHeaders.length > 0,
    baseOf(operation) {
      const server = baseUrl ?? serverOf(document, operation);
      if (!bases.has(server)) {
        const url = resolveServer(server, documentUrl);
        bases.set(server, url && { url, isTrusted: trusted.has(url.origin) });
      }
      return bases.get(server);
    },
  };
}
