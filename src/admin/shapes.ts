import type { Grant, Rate } from '../model/access.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { JsonObject } from '../model/json.ts';
import type { CallRecord } from '../model/proxy.ts';
import type { Primitive } from '../model/selection.ts';
import type { Health, Input } from '../model/source.ts';
import type { Hints, Tool, ToolResult } from '../model/tool.ts';
import type { Upstream } from '../model/upstream.ts';

// What the /admin/ paths take and give. The console is compiled against these types.

export interface ProxyStatus {
  id: string;
  path: string;
  /** `stale`: its definition has errors, and it serves the last catalog that had none. */
  state: 'serving' | 'stale' | 'inactive' | 'failed';
  /** Whether it can be changed through `/tyk/mcps`. */
  editable: boolean;
  auth: 'none' | 'keys' | 'jwt';
  search: boolean;
  tools: number;
  tokens: number;
  sources: (Health & { id: string; kind: Upstream['kind'] })[];
}

export interface Status {
  version: string;
  ready: boolean;
  publicUrl?: string;
  /** Whether there is a place to save definitions. */
  writable: boolean;
  proxies: ProxyStatus[];
  /** The saved APIs that no proxy uses. */
  unusedApis: string[];
  diagnostics: readonly Diagnostic[];
}

export interface ApiSummary {
  api_id: string;
  name: string;
  version?: string;
  active: boolean;
  proxy: { target_url?: string };
}

/** One operation or upstream tool, without its schemas. */
export interface Row {
  name: string;
  exposed: boolean;
  source: string;
  selector: Primitive['source'];
  method?: string;
  path?: string;
  tags: readonly string[];
  summary?: string;
  /** Why the name differs from the original. */
  reason?: string;
}

export interface ToolDetail extends Row {
  tool: Tool;
  /** The hints before any override. */
  hints: Hints;
  /** `param` selects the input in an override, and `argument` is what callers write. */
  inputs: (Input & { param: string; argument: string })[];
  expanded: JsonObject;
}

/** A diagnostic, with the tool and the field of its override that it is about. */
export interface Finding extends Diagnostic {
  about?: { source: string; selector: Primitive['source']; isName: boolean; param?: string };
}

export interface Catalog {
  rows: Row[];
  /** The overrides as written, by source. */
  sources: { id: string; primitives: readonly Primitive[] }[];
  diagnostics: Finding[];
}

export interface Preview extends Catalog {
  /** Whether a save would be accepted. */
  ok: boolean;
  /** The id, title and base URL that were read from `api`. */
  api?: ApiSummary;
  /** For a proxy of pegboard.yaml: what to paste there. */
  yaml?: string;
}

export interface PreviewRequest {
  /** The proxy's id, which may be new. */
  id: string;
  /** Its definition, as for `/tyk/mcps`. */
  proxy?: JsonObject;
  /** The id of a saved API, whose adapter target is filled in. */
  source?: string;
  /** Instead of `source`: an API that is not saved yet, as for `/tyk/apis/oas/import`. */
  api?: { document: string; upstreamURL?: string };
  /** Instead of `proxy`: other overrides for the sources of a proxy in pegboard.yaml. */
  overrides?: Catalog['sources'];
}

export interface Trial {
  /** The HTTP request as text, for a REST tool. */
  request?: ToolResult;
  result?: ToolResult;
}

export interface RecentCalls {
  calls: CallRecord[];
  /** All calls since the start: the next `after`. */
  count: number;
  capacity: number;
  /** When counting started, and the gateway's clock, in milliseconds since 1970. */
  since: number;
  now: number;
}

export interface PolicyView {
  id: string;
  proxies: Record<string, Grant>;
  rateLimit?: Rate;
  quota?: Rate;
}

export interface KeyView {
  id: string;
  policies: readonly string[];
  /** Milliseconds since 1970. */
  expires?: number;
  editable: boolean;
}

export interface AccessView {
  keys: KeyView[];
  policies: PolicyView[];
}
