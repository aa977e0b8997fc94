import { asList, isObject, type Json, type JsonObject } from './json.ts';

export type Hints = {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
};

/** A tool as clients get it. An upstream's fields that are not named here pass through. */
export type Tool = JsonObject & {
  name: string;
  description?: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  annotations?: Hints;
};

export type Content = JsonObject & { type: string; text?: string };

/** A modern upstream may instead answer `resultType: 'input_required'`, which has no content. */
export type ToolResult = JsonObject & {
  content?: readonly Content[];
  structuredContent?: Json;
  isError?: boolean;
  _meta?: JsonObject;
};

export const textResult = (text: string): ToolResult => ({ content: [{ type: 'text', text }] });
export const errorResult = (text: string): ToolResult => ({
  content: [{ type: 'text', text }],
  isError: true,
});

/** The blocks of a result, whatever an upstream has put in their place. */
export const blocksOf = ({ content }: ToolResult): Content[] =>
  asList(content).filter((block): block is Content => isObject(block));
