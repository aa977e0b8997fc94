import type { Place } from './diagnostic.ts';
import type { Hints } from './tool.ts';

/** One entry of `x-tyk-mcp-server.primitives`, in its compact shape. */
export type Primitive = {
  /** Exactly one form: `operationId`, `method` (in capitals) with `path`, or `tool`. */
  source: { operationId?: string; method?: string; path?: string; tool?: string };
  name?: string;
  description?: string;
  annotations?: Hints;
  parameters?: readonly { param: string; name?: string; description?: string }[];
  allow?: boolean;
};

/** `names` and `paths` hold globs. Methods are in capitals. */
export interface Filter {
  names?: readonly string[];
  tags?: readonly string[];
  methods?: readonly string[];
  paths?: readonly string[];
}

/** Which of a source's tools are exposed, and under what names. */
export interface Selection {
  /** `verbatim` leaves an upstream's names as they are, as a Tyk remote proxy does. */
  naming: 'repairing' | 'strict' | 'verbatim';
  primitives: readonly Primitive[];
  /** Where the `primitives` list is, or would be written. A bare document has no such place. */
  primitivesAt?: Place;
  /** A tool must match every filter here, and within a filter every key. */
  include: readonly Filter[];
  /** A tool that matches any one key is hidden. */
  exclude?: Filter;
  /** Only tools whose final hints say so. */
  readOnly?: boolean;
  /** A Tyk API's own marks, by operationId. With `allowed`, everything else is hidden. */
  marks?: { allowed?: readonly string[]; hidden: readonly string[] };
}

export interface CatalogSettings {
  separator: string;
  prefix: 'on-collision' | 'always';
  reserved: readonly string[];
  maxNameLength: number;
  resourcesAsTools: boolean;
  promptsAsTools: boolean;
  search: boolean;
}

export const DEFAULT_SETTINGS: CatalogSettings = {
  separator: '__',
  prefix: 'on-collision',
  reserved: [],
  maxNameLength: 64,
  resourcesAsTools: false,
  promptsAsTools: false,
  search: false,
};
