import { digest } from '../../io/digest.ts';
import { canonicalJson } from '../../io/json.ts';
import { once } from '../../io/lazy.ts';
import type { Call } from '../../model/call.ts';
import type { Place } from '../../model/diagnostic.ts';
import { asList, asObject, asText, type JsonObject } from '../../model/json.ts';
import type { Input, SourceTool } from '../../model/source.ts';
import { errorResult, type Tool, type ToolResult } from '../../model/tool.ts';
import { createRestorer, exposeSchema } from './rename-arguments.ts';

export type CallTool = (tool: Tool, args: JsonObject, call: Call) => Promise<ToolResult>;

/** A server's tool. Its definition passes through whole, except for what the catalog renames. */
export function toSourceTool(tool: Tool, callTool: CallTool, at: Place | undefined): SourceTool {
  const required = new Set(asList(tool.inputSchema.required));
  const inputs = Object.entries(asObject(tool.inputSchema.properties)).map(([name, schema]): Input => ({
    name,
    in: 'field',
    required: required.has(name),
    description: asText(asObject(schema).description),
  }));
  return {
    original: tool.name,
    at,
    tags: [],
    hints: tool.annotations ?? {},
    inputs,
    description: () => tool.description,
    fingerprint: once(() => digest(canonicalJson(tool))),
    bind(args) {
      const changes = new Map(
        args
          .map((argument, index) => [inputs[index]!.name, argument] as const)
          .filter(([original, { name, description }]) => name !== original || description !== undefined),
      );
      const restore = changes.size > 0 ? createRestorer(changes) : undefined;
      return {
        define: (name) => ({
          ...tool,
          name,
          inputSchema: restore ? exposeSchema(tool.inputSchema, changes) : tool.inputSchema,
        }),
        call(values, call) {
          const restored = restore ? restore(values) : values;
          return typeof restored === 'string'
            ? Promise.resolve(errorResult(restored))
            : callTool(tool, restored, call);
        },
      };
    },
  };
}
