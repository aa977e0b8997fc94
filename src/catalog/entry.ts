import type { Entry } from '../model/gateway.ts';
import type { JsonObject } from '../model/json.ts';
import type { BoundTool } from '../model/source.ts';
import type { Tool } from '../model/tool.ts';
import { type Draft, selectorFor } from './draft.ts';

function reasonOf({ tool, override, stem, local, limit }: Draft, name: string): string | undefined {
  if (name === tool.original) return undefined;
  if (override?.name !== undefined) return 'override';
  if (name !== local) return name.startsWith(stem) ? 'name taken' : 'prefixed with its source';
  if (name !== stem) return stem.length > limit ? 'too long' : 'name taken';
  return tool.original === undefined ? 'no operationId' : 'illegal characters';
}

/** A class, so that 20,000 entries share their lazy getters. */
export class CatalogEntry implements Entry {
  readonly name: string;
  readonly exposed: boolean;
  readonly #draft: Draft;
  #bound?: BoundTool;
  #definition?: Tool;

  constructor(draft: Draft, name: string, exposed: boolean) {
    this.#draft = draft;
    this.name = name;
    this.exposed = exposed;
  }

  get plainName() {
    return this.#draft.pinned ?? this.#draft.stem;
  }
  get reason() {
    return reasonOf(this.#draft, this.name);
  }
  get source() {
    return this.#draft.source.id;
  }
  get tool() {
    return this.#draft.tool;
  }
  get selector() {
    return selectorFor(this.#draft);
  }
  get override() {
    return this.#draft.override;
  }
  get hints() {
    return this.#draft.hints;
  }
  get arguments() {
    return this.#draft.arguments;
  }
  get bound() {
    return (this.#bound ??= this.tool.bind(this.arguments));
  }
  get definition() {
    return (this.#definition ??= this.#define());
  }

  #define(): Tool {
    const tool = { ...this.bound.define(this.name), name: this.name };
    const { description, annotations } = this.override ?? {};
    if (description !== undefined) tool.description = description;
    if (annotations) tool.annotations = { ...tool.annotations, ...annotations };
    // Clients show `title` before `annotations.title`.
    return annotations?.title !== undefined && 'title' in tool ? { ...tool, title: annotations.title } : tool;
  }
}

/** An entry in the expanded shape of `x-tyk-mcp-server.primitives`. */
export function expand({ selector, name, definition, exposed, override, bound }: Entry): JsonObject {
  const { description, annotations, inputSchema, outputSchema } = definition;
  return {
    source: selector,
    name,
    description,
    annotations,
    allow: exposed,
    parameters: override?.parameters,
    inputSchema,
    outputSchema,
    ...bound.expand?.(),
  };
}
