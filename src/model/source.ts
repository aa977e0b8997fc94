import type { Call } from './call.ts';
import type { Diagnostic, Place } from './diagnostic.ts';
import type { JsonObject } from './json.ts';
import type { Hints, Tool, ToolResult } from './tool.ts';
import type { Yield } from './yield.ts';

/** One input of a tool, before the catalog has named its argument. */
export interface Input {
  /** Its name on the wire. */
  readonly name: string;
  /** `field` is a property of an object body, or any argument of a tool that is not REST. `body` is a whole body. */
  readonly in: 'path' | 'query' | 'header' | 'cookie' | 'field' | 'body';
  readonly required: boolean;
  readonly description?: string;
}

/** What the catalog decided for one input. */
export interface Argument {
  readonly name: string;
  /** Only where an override gives one. */
  readonly description?: string;
}

/** A tool as its source offers it. A source has thousands, so whatever costs time is a method. */
export interface SourceTool {
  /** The operationId, or the name that the upstream or the built-in gave it. */
  readonly original: string | undefined;
  /** REST only. The method is in capitals and the path is the document's key. */
  readonly route?: { readonly method: string; readonly path: string };
  /** For a tool made from a resource or a prompt: its URI or name at the source. */
  readonly standsFor?: { readonly kind: 'resources' | 'prompts'; readonly id: string };
  readonly at?: Place;
  readonly tags: readonly string[];
  readonly hints: Hints;
  readonly inputs: readonly Input[];
  description(): string | undefined;
  /** What its reply holds, from which search learns who supplies the ids that other tools need. */
  yields?(): readonly Yield[];
  /** A hash of what the tool was made from, never of Pegboard's own output. */
  fingerprint(): string;
  /** `args` are in the order of `inputs`. */
  bind(args: readonly Argument[]): BoundTool;
}

/** A tool whose arguments have their names. */
export interface BoundTool {
  /** The catalog lays the name and the overrides over this. */
  define(name: string): Tool;
  /** Bad arguments and upstream failures are results with `isError`. Only an upstream's own RpcError rejects. */
  call(args: JsonObject, call: Call): Promise<ToolResult>;
  /** REST only: the HTTP request as text with secrets masked, or the error that a call would give. */
  dryRun?(args: JsonObject): ToolResult;
  /** REST only: `outputSchema`, `parameterLocations` and the other computed fields of the expanded shape. */
  expand?(): JsonObject;
}

/** Everything that a source supplies. It is replaced whole, never changed. */
export interface Offer {
  /** Operations by path and then method; other tools in the upstream's order. */
  readonly tools: readonly SourceTool[];
  readonly prompts?: readonly JsonObject[];
  readonly resources?: readonly JsonObject[];
  readonly templates?: readonly JsonObject[];
  readonly instructions?: string;
  /** The upstream said that its lists must not be cached across callers. */
  readonly isPrivate?: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

export interface Health {
  readonly state: 'starting' | 'up' | 'down';
  /** Why it is down, for the operator. Holds no secret. */
  readonly reason?: string;
}

/** One supplier of tools: a REST API, an MCP server or the built-in functions. */
export interface Source {
  /** Undefined until it has listed once. It outlasts an outage. */
  readonly offer: Offer | undefined;
  readonly health: Health;
  /** Resolves once the first attempt to list has succeeded or failed. */
  readonly started: Promise<void>;
  /** The files and URLs that it read by itself. A reload opens such a source anew. */
  readonly dependsOn?: readonly string[];
  /** Calls the listener when the offer or the health has changed. Returns the way to stop. */
  watch?(listener: () => void): () => void;
  /** `prompts/get`, `resources/read` or `completion/complete`, with the upstream's own names. Rejects with an RpcError. */
  request?(method: string, params: JsonObject, call: Call): Promise<JsonObject>;
  /** Passes on a resource's updates, across reconnections, until the returned function is called. */
  subscribe?(uri: string, listener: (params: JsonObject) => void): Promise<() => void>;
  close(): Promise<void>;
}
