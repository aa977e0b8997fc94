import { digest } from '../io/digest.ts';
import { canonicalJson, parseJson, stringifyJson } from '../io/json.ts';
import type { ArgumentsOf, BuiltinTool, JsonSchema, SchemaIssue, StandardSchema } from '../model/builtin.ts';
import type { Call } from '../model/call.ts';
import { loadError, messageOf } from '../model/diagnostic.ts';
import { asList, asObject, asText, isList, isObject, type Json, type JsonObject } from '../model/json.ts';
import type { Argument, BoundTool, Input, Source, SourceTool } from '../model/source.ts';
import { errorResult, textResult, type ToolResult } from '../model/tool.ts';
import { createValidator } from './validate.ts';

export type { BuiltinTool, ToolContext } from '../model/builtin.ts';

const DEFAULT_SECONDS = 60;
const MAX_SECONDS = 86_400;
const RESULT_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta']);
const CONTENT_TYPES = new Set<unknown>(['text', 'image', 'audio', 'resource', 'resource_link']);

/** Describes a built-in tool, and carries the types of `input` to `run`. */
export const defineTool = <const Input extends StandardSchema | JsonSchema = JsonSchema>(
  tool: BuiltinTool<Input, ArgumentsOf<Input>>,
): BuiltinTool<Input, ArgumentsOf<Input>> => tool;

/** Data that only happens to have a `content` list, such as a document, is not taken for a result. */
const isResult = (value: Json): value is ToolResult =>
  isObject(value) &&
  isList(value.content) &&
  value.content.every((block) => CONTENT_TYPES.has(asObject(block).type)) &&
  Object.keys(value).every((key) => RESULT_KEYS.has(key));

function resultOf(value: unknown): ToolResult {
  if (typeof value === 'string') return textResult(value);
  if (value === undefined) return textResult('Done.');
  const text = stringifyJson(value);
  const json = isObject(value) && 'content' in value ? parseJson(text) : null;
  return isResult(json) ? json : textResult(text);
}

function schemaOf({ name, input, run, timeout = DEFAULT_SECONDS }: BuiltinTool): JsonObject {
  try {
    if (typeof name !== 'string' || typeof run !== 'function')
      throw new Error('it needs a name and a run function');
    if (!(timeout > 0 && timeout <= MAX_SECONDS))
      throw new Error(`its timeout must be above 0 and at most ${MAX_SECONDS} seconds`);
    const standard = input?.['~standard'];
    if (standard && !standard.jsonSchema) throw new Error('its input has no JSON Schema form');
    const written = standard?.jsonSchema.input({ target: 'draft-2020-12' }) ?? input;
    const schema = parseJson(stringifyJson(written ?? { properties: {}, additionalProperties: false }));
    if (!isObject(schema) || (schema.type ?? 'object') !== 'object')
      throw new Error('its input must describe an object');
    return { type: 'object', ...schema };
  } catch (error) {
    throw loadError(
      'invalid-setting',
      `the built-in tool ${JSON.stringify(name)} cannot be used: ${messageOf(error)}`,
      {
        hint: 'Write defineTool({ name, description, input, run }), with a JSON Schema or a zod 4 object as input.',
      },
    );
  }
}

/** Runs `work` until it ends, the caller cancels or the time is up, whether or not it heeds its signal. */
function supervise(
  seconds: number,
  call: Call,
  work: (signal: () => AbortSignal) => Promise<ToolResult>,
): Promise<ToolResult> {
  let controller: AbortController | undefined;
  return new Promise((resolve) => {
    const timer = setTimeout(() => stop(`The tool did not finish within ${seconds} s.`), seconds * 1000);
    function finish(result: ToolResult): void {
      clearTimeout(timer);
      call.onCancel = undefined;
      resolve(result);
    }
    function stop(reason: string): void {
      finish(errorResult(reason));
      (controller ??= new AbortController()).abort(new DOMException(reason, 'AbortError'));
    }
    call.onCancel = () => stop('The call was cancelled.');
    if (call.isCancelled) return call.onCancel();
    work(() => (controller ??= new AbortController()).signal).then(finish, (error) =>
      finish(errorResult(messageOf(error))),
    );
  });
}

function describeIssue({ message, path = [] }: SchemaIssue, expose: (name: string) => string): string {
  const [first, ...rest] = path.map((step) => String(typeof step === 'object' ? step.key : step));
  return first === undefined ? message : `${[expose(first), ...rest].join('.')}: ${message}`;
}

function bind(
  tool: BuiltinTool,
  schema: JsonObject,
  inputs: readonly Input[],
  args: readonly Argument[],
): BoundTool {
  const exposed = new Map(inputs.map(({ name }, index) => [name, args[index]!]));
  const originals = new Map([...exposed].map(([name, argument]) => [argument.name, name]));
  const expose = (name: string): string => exposed.get(name)?.name ?? name;
  const properties = Object.entries(asObject(schema.properties)).map(
    ([name, property]): [string, Json | undefined] => {
      const description = exposed.get(name)?.description;
      return [expose(name), description === undefined ? property : { ...asObject(property), description }];
    },
  );
  const inputSchema: JsonObject = { ...schema, properties: Object.fromEntries(properties) };
  if (isList(schema.required))
    inputSchema.required = schema.required.map((name) => expose(asText(name) ?? ''));
  const standard = tool.input?.['~standard'];
  const validate = standard ? undefined : createValidator(inputSchema);

  async function run(given: JsonObject, caller: string, signal: () => AbortSignal): Promise<ToolResult> {
    const fault = validate?.(given);
    if (fault !== undefined) return errorResult(fault);
    const stale = Object.keys(given).find((name) => exposed.has(name) && !originals.has(name));
    if (stale !== undefined)
      return errorResult(`Invalid arguments: "${stale}" is called "${expose(stale)}" here.`);
    const value = Object.fromEntries(
      Object.entries(given).map(([name, item]) => [originals.get(name) ?? name, item]),
    );
    const checked = standard ? await standard.validate(value) : { value };
    if (checked.issues)
      return errorResult(
        `Invalid arguments: ${checked.issues
          .slice(0, 10)
          .map((issue) => describeIssue(issue, expose))
          .join('; ')}`,
      );
    const context = {
      caller,
      get signal() {
        return signal();
      },
    };
    return resultOf(await tool.run(checked.value as never, context));
  }

  const { description, annotations, timeout = DEFAULT_SECONDS } = tool;
  return {
    define: (name) => ({
      name,
      ...(description && { description }),
      inputSchema,
      ...(annotations && { annotations }),
    }),
    call: (given, call) =>
      supervise(call.timeout ?? timeout, call, (signal) => run(given, call.caller.id, signal)),
  };
}

function offerTool(tool: BuiltinTool): SourceTool {
  const schema = schemaOf(tool);
  const inputs = Object.entries(asObject(schema.properties)).map(([name, property]): Input => ({
    name,
    in: 'field',
    required: asList(schema.required).includes(name),
    description: asText(asObject(property).description),
  }));
  return {
    original: tool.name,
    tags: [],
    hints: tool.annotations ?? {},
    inputs,
    description: () => tool.description,
    fingerprint: () => digest(canonicalJson([tool.description ?? null, schema, tool.annotations ?? null])),
    bind: (args) => bind(tool, schema, inputs, args),
  };
}

/** Throws a LoadError for a tool that cannot be used. */
export const openBuiltinSource = (tools: readonly BuiltinTool[]): Source => ({
  offer: { tools: tools.map(offerTool), diagnostics: [] },
  health: { state: 'up' },
  started: Promise.resolve(),
  close: () => Promise.resolve(),
});
