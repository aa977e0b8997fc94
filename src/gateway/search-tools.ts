import { stringifyJson } from '../io/json.ts';
import { memoize } from '../io/lazy.ts';
import type { Entry } from '../model/gateway.ts';
import { asText, isObject, type JsonObject } from '../model/json.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import { errorResult, textResult, type Tool, type ToolResult } from '../model/tool.ts';

const DEFAULT_LIMIT = 10;
const MAX_LIMIT = 100;
const MAX_QUERY_LENGTH = 2000;
const LINE_LENGTH = 160;

const NAME = { type: 'string', description: 'A name that search_tools gave.' };
const LOOKS_ONLY = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
const takes = (required: string, properties: JsonObject) => ({
  type: 'object',
  properties,
  required: [required],
  additionalProperties: false,
});

/** The whole list in search mode, whatever the catalog's size. */
export const SEARCH_TOOLS: readonly Tool[] = [
  {
    name: 'search_tools',
    description:
      'Finds the tools for a task, with those that look up the ids they need. Describe the whole task in plain words. Then use describe_tool and call_tool.',
    inputSchema: takes('query', {
      query: {
        type: 'string',
        maxLength: MAX_QUERY_LENGTH,
        description: 'What you want to do, or the name of a tool.',
      },
      limit: { type: 'integer', minimum: 1, maximum: MAX_LIMIT, default: DEFAULT_LIMIT },
    }),
    annotations: LOOKS_ONLY,
  },
  {
    name: 'describe_tool',
    description: "Gives a tool's whole definition, with the schema of its arguments.",
    inputSchema: takes('name', { name: NAME }),
    annotations: LOOKS_ONLY,
  },
  {
    name: 'call_tool',
    description: 'Calls a tool that search_tools found, and answers what it answers.',
    inputSchema: takes('name', {
      name: NAME,
      arguments: { type: 'object', description: "The tool's arguments.", additionalProperties: true },
    }),
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  },
];

export const SEARCH_TOOL_NAMES = SEARCH_TOOLS.map(({ name }) => name);

const indexOf = memoize(async (entries: readonly Entry[]) => {
  const { createSearchIndex } = await import('../catalog/search/search-index.ts');
  return createSearchIndex(entries.filter(({ exposed }) => exposed));
});

function lineOf({ name, tool, override, arguments: args }: Entry): string {
  const [first = ''] = (override?.description ?? tool.description() ?? '').trim().split('\n', 1);
  const description =
    first.length > LINE_LENGTH ? `${first.slice(0, LINE_LENGTH - 1).toWellFormed()}…` : first;
  const required = args.filter((_, index) => tool.inputs[index]!.required).map((argument) => argument.name);
  return `${name}(${required.join(', ')})${description && `: ${description}`}`;
}

/** What one caller can see of a catalog. */
export interface View {
  readonly entries: readonly Entry[];
  /** Undefined for a tool that is unknown or forbidden. */
  find(name: string): Entry | undefined;
}

export function unknownTool(name: string, view: View): ToolResult {
  const visible = view.entries.map((entry) => entry.name).filter((known) => view.find(known));
  return errorResult(
    `There is no tool ${quote(name)}.${didYouMean(name, visible)} Use search_tools to find one.`,
  );
}

/** Answers `search_tools` or `describe_tool`, given valid arguments. */
export async function lookUp(tool: string, args: JsonObject, view: View): Promise<ToolResult> {
  const text = asText(args.query ?? args.name) ?? '';
  if (tool === 'describe_tool') {
    const entry = view.find(text);
    return entry ? textResult(stringifyJson(entry.definition)) : unknownTool(text, view);
  }
  const index = await indexOf(view.entries);
  const hits = index.search(
    text,
    Number(args.limit ?? DEFAULT_LIMIT),
    (entry) => view.find(entry.name) === entry,
  );
  return textResult(hits.map(lineOf).join('\n') || 'No tool matches. Try other words.');
}

/** The call inside a well-formed `call_tool`. */
export function innerCall(args: JsonObject): { name: string; args: JsonObject } | undefined {
  const { name, arguments: inner = {} } = args;
  const isWellFormed =
    typeof name === 'string' &&
    isObject(inner) &&
    Object.keys(args).every((key) => key === 'name' || key === 'arguments');
  return isWellFormed ? { name, args: inner } : undefined;
}
