import { stringifyJson } from '../io/json.ts';
import { asObject, asText, type JsonObject } from '../model/json.ts';
import { blocksOf, type Content, type Tool, type ToolResult } from '../model/tool.ts';
import { parseObject, type Reply } from './reply.ts';

/** Servers send nothing at all for a tool that takes no arguments. */
export const argumentsIn = (text: string): JsonObject | undefined => parseObject(text.trim() || '{}');

export const functionOf = ({ name, description, inputSchema }: Tool): JsonObject => ({
  type: 'function',
  // OpenAI refuses an object schema that has no `properties`.
  function: { name, description, parameters: { properties: {}, ...inputSchema } },
});

/** Servers that parse the history refuse malformed arguments, so those are quoted in the call's result instead. */
export const assistantMessage = ({ text, calls }: Reply): JsonObject => ({
  role: 'assistant',
  content: text || null,
  tool_calls: calls.map(({ id, name, arguments: args }) => ({
    id,
    type: 'function',
    function: { name, arguments: parseObject(args) ? args : '{}' },
  })),
});

/** A tool message holds only text, so other content is named. */
function textOfBlock(block: Content): string {
  const { text, uri, mimeType } = block.type === 'resource' ? asObject(block.resource) : block;
  return asText(text) ?? `[${[block.type, asText(mimeType), asText(uri)].filter(Boolean).join(' ')}]`;
}

export function textOfResult(result: ToolResult): string {
  const { structuredContent } = result;
  const content = blocksOf(result);
  const parts = content.map(textOfBlock);
  if (structuredContent !== undefined && !content.some(({ type }) => type === 'text'))
    parts.push(stringifyJson(structuredContent));
  return parts.join('\n');
}

export const toolMessage = (id: string, result: ToolResult): JsonObject => ({
  role: 'tool',
  tool_call_id: id,
  content: `${result.isError ? 'Error: ' : ''}${textOfResult(result)}`,
});
