import type { Changes, Config, ProxyConfig } from './config.ts';
import type { Diagnostic } from './diagnostic.ts';
import type { JsonObject } from './json.ts';
import type { CallRecord, Proxy } from './proxy.ts';
import type { Primitive } from './selection.ts';
import type { Argument, BoundTool, Health, SourceTool } from './source.ts';
import type { Hints, Tool } from './tool.ts';

/** One tool of one source as the catalog has decided it, exposed or not. */
export interface Entry {
  readonly name: string;
  /** Its name without the prefix or hash of a collision. */
  readonly plainName: string;
  /** Why the name differs from the original, if it does. */
  readonly reason?: string;
  readonly exposed: boolean;
  readonly source: string;
  readonly tool: SourceTool;
  /** How an override selects it. */
  readonly selector: Primitive['source'];
  readonly override?: Primitive;
  readonly hints: Hints;
  /** In the order of `tool.inputs`. */
  readonly arguments: readonly Argument[];
  /** These two are made on first use. */
  readonly bound: BoundTool;
  readonly definition: Tool;
}

/** One proxy's catalog with what it was made from. A reload replaces it whole. */
export interface Snapshot {
  readonly config: ProxyConfig;
  readonly entries: readonly Entry[];
  readonly health: ReadonlyMap<string, Health>;
  /** The `primitives` of the expanded shape. */
  expand(): JsonObject[];
}

/** The outcome of one load. `diagnostics` has all of them, the configuration's too. */
export interface Report {
  readonly config: Config;
  /** By proxy id. A proxy with hard errors is here too, as far as it could be worked out. */
  readonly snapshots: ReadonlyMap<string, Snapshot>;
  readonly diagnostics: readonly Diagnostic[];
}

/** The running set of proxies, as the doors on the floors above see it. */
export interface Gateway {
  /** The last load. A proxy that has errors in it may still be serving an older catalog. */
  readonly report: Report;
  /** The proxies being served, by id. */
  readonly proxies: ReadonlyMap<string, Proxy>;
  proxyAt(path: string): Proxy | undefined;
  /** What a proxy is serving now. */
  snapshotOf(id: string): Snapshot | undefined;
  /** False during the start, and while every source is down. */
  isReady(): boolean;
  reload(): Promise<Report>;
  /** What a load with these changes would give. Nothing is saved or served. */
  preview(changes: Changes): Promise<Report>;
  /**
   * Saves one file and serves it. Saves take turns across all nodes, and `decide` sees the latest state, so it may throw
   * for a stale ETag. A change that brings new errors rejects with a LoadError and changes nothing.
   */
  save(decide: (config: Config) => { name: string; text: string | undefined }): Promise<Report>;
  onCall(listener: (record: CallRecord) => void): () => void;
  close(): Promise<void>;
}
