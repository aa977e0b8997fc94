import type { Access, Key, Policy } from './access.ts';
import type { Diagnostic, Place } from './diagnostic.ts';
import type { JsonObject } from './json.ts';
import type { CatalogSettings, Selection } from './selection.ts';
import type { Upstream } from './upstream.ts';

// The one model that every file format is adapted into. It is plain data: a reload compares it to find what changed.

export interface SourceConfig {
  id: string;
  at?: Place;
  upstream: Upstream;
  selection: Selection;
}

export interface ProxyConfig {
  id: string;
  at?: Place;
  /** The endpoint, such as `/mcp` or `/support/mcp`. */
  path: string;
  /** The Tyk API that it is a slice of. */
  api?: string;
  /** A Tyk proxy that is inactive or internal is checked but not served. */
  inactive?: boolean;
  sources: readonly SourceConfig[];
  /** The ids of sources that are disabled or skipped. They keep their recorded names. */
  absent?: readonly string[];
  settings: CatalogSettings;
  access: Access;
}

export interface ServerConfig {
  host: string;
  port: number;
  publicUrl?: string;
  allowedOrigins: readonly string[];
  allowedHosts: readonly string[];
  /** Paths of PEM files. */
  tls?: { cert: string; key: string };
}

/** A file that the admin API can show: a Tyk API, proxy or policy, or a stored key. */
export interface Definition {
  kind: 'api' | 'proxy' | 'policy' | 'key';
  id: string;
  /** Its name in the store. Absent for a file outside the folder served, which is read-only. */
  name?: string;
  /** As written, with no variable filled in. */
  data: JsonObject;
}

/** Files by name, laid over the folder served. No text means that the file is deleted. */
export type Changes = ReadonlyMap<string, string | undefined>;

export interface Config {
  /** A proxy that could not be read is missing here, and has an error that names it. */
  proxies: readonly ProxyConfig[];
  /** Slices of the same API that `--proxy` leaves out. They are not served, but their names still count. */
  siblings?: readonly ProxyConfig[];
  keys: readonly Key[];
  policies: readonly Policy[];
  definitions: readonly Definition[];
  server: ServerConfig;
  adminSecret?: string;
  redis?: string;
  /** The folder served, where the admin API keeps its files. */
  folder?: string;
  /** Absent where names hold in memory alone. */
  lockPath?: string;
  /** Every file that was read, to be watched. */
  files: readonly string[];
  diagnostics: readonly Diagnostic[];
}
