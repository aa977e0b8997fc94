import { hasBigint, parseJson, stringifyJson } from '../io/json.ts';
import type { ArgumentsOf, BuiltinTool, JsonSchema, SchemaIssue, StandardSchema } from '../model/builtin.ts';
import type { Call } from '../model/call.ts';
import { loadError, messageOf } from '../model/diagnostic.ts';
import { asObject, isList, isObject, type Json, type JsonObject, mapValues } from '../model/json.ts';
import type { BoundTool, Source, SourceTool } from '../model/source.ts';
import { errorResult, textResult, type ToolResult } from '../model/tool.ts';
import { SHAPES } from './mcp/shapes.ts';
import { toSourceTool } from './mcp/tool.ts';
import { createValidator } from './validate/check.ts';
import { withoutBigints } from './validate/keywords.ts';

const DEFAULT_SECONDS = 60;
const MAX_SECONDS = 86_400;
const MAX_ISSUES = 10;
const CANCELLED = 'The call was cancelled.';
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
  value.content
    .map(asObject)
    .every(({ type, text }) => CONTENT_TYPES.has(type) && (type !== 'text' || typeof text === 'string')) &&
  (value.isError === true || Object.keys(value).every((key) => RESULT_KEYS.has(key)));

/** Naming `Response` would make Node load all of `fetch`. */
const isBody = (value: unknown): value is object =>
  value instanceof Object && 'arrayBuffer' in value && typeof value.arrayBuffer === 'function';

function resultOf(value: unknown): ToolResult {
  if (typeof value === 'string') return textResult(value);
  if (value === undefined) return textResult('Done.');
  if (typeof value === 'function' || value instanceof Map || value instanceof Set || isBody(value))
    throw new Error(`The tool gave a ${value.constructor.name}, which has no form in JSON.`);
  const text = stringifyJson(value);
  const json = isObject(value) && 'content' in value ? parseJson(text) : null;
  return isResult(json) ? json : textResult(text);
}

function schemaOf({
  name,
  description,
  annotations,
  input,
  run,
  timeout = DEFAULT_SECONDS,
  ...rest
}: BuiltinTool): JsonObject {
  try {
    if (typeof name !== 'string' || typeof run !== 'function')
      throw new Error('it needs a name and a run function');
    if (!input && ('inputSchema' in rest || 'parameters' in rest))
      throw new Error('its schema belongs under `input`');
    if (!(timeout > 0 && timeout <= MAX_SECONDS))
      throw new Error(`its timeout must be above 0 and at most ${MAX_SECONDS} seconds`);
    const standard = input?.['~standard'];
    if (standard && !standard.jsonSchema) throw new Error('its input has no JSON Schema form');
    if (!standard && Object.values(input ?? {}).some((value) => isObject(value) && '~standard' in value))
      throw new Error('its input is a bare map of schemas, which z.object() has to wrap');
    const written = standard?.jsonSchema.input({ target: 'draft-2020-12' }) ?? input;
    const schema = parseJson(stringifyJson(written ?? { properties: {}, additionalProperties: false }));
    if (!isObject(schema) || (schema.type ?? 'object') !== 'object')
      throw new Error('its input must describe an object');
    // Clients reject a whole list for a property whose schema is a bare boolean.
    const properties = mapValues(asObject(schema.properties), (value) =>
      value === true ? {} : value === false ? { not: {} } : value,
    );
    const inputSchema = { type: 'object', ...schema, ...(schema.properties && { properties }) };
    const fault = SHAPES.tools({ name, description, inputSchema, annotations }, '');
    if (fault) throw new Error(fault);
    return inputSchema;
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
    // Named first, or V8 would make it in the old generation and keep the whole call alive.
    const cancel = () => stop(CANCELLED);
    if (call.isCancelled) return cancel();
    call.onCancel = cancel;
    work(() => (controller ??= new AbortController()).signal).then(finish, (error) =>
      finish(errorResult(messageOf(error))),
    );
  });
}

function describeIssue({ message, path = [] }: SchemaIssue): string {
  const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  return place ? `${place}: ${message}` : message;
}

async function run(
  tool: BuiltinTool,
  value: JsonObject,
  call: Call,
  signal: () => AbortSignal,
): Promise<ToolResult> {
  const standard = tool.input?.['~standard'];
  let checked = (await standard?.validate(value)) ?? { value };
  // A schema that takes no bigint means a number by 100000000000000000000.
  if (checked.issues && hasBigint(value)) checked = await standard!.validate(withoutBigints(value));
  if (checked.issues)
    return errorResult(
      `Invalid arguments: ${checked.issues.slice(0, MAX_ISSUES).map(describeIssue).join('; ')}`,
    );
  if (call.isCancelled) return errorResult(CANCELLED);
  const context = {
    caller: call.caller.id,
    get signal() {
      return signal();
    },
  };
  return resultOf(await tool.run(checked.value as never, context));
}

/** Checks calls against the tool's JSON Schema as its callers see it. */
function guard(bound: BoundTool, name: string): BoundTool {
  const validate = createValidator(bound.define(name).inputSchema);
  return {
    ...bound,
    call(args, call) {
      const fault = validate(args);
      return fault === undefined ? bound.call(args, call) : Promise.resolve(errorResult(fault));
    },
  };
}

/** A built-in is offered like a server's tool, except that its arguments are checked here. */
function offerTool(tool: BuiltinTool): SourceTool {
  const { name, description, annotations, timeout = DEFAULT_SECONDS } = tool;
  const offered = toSourceTool(
    {
      name,
      ...(description && { description }),
      inputSchema: schemaOf(tool),
      ...(annotations && { annotations }),
    },
    (_, args, call) => supervise(call.timeout ?? timeout, call, (signal) => run(tool, args, call, signal)),
    undefined,
  );
  return tool.input?.['~standard']
    ? offered
    : { ...offered, bind: (args) => guard(offered.bind(args), name) };
}

/** Throws a LoadError for a tool that cannot be used. */
export const openBuiltinSource = (tools: readonly BuiltinTool[]): Source => ({
  offer: { tools: tools.map(offerTool), diagnostics: [] },
  health: { state: 'up' },
  started: Promise.resolve(),
  close: () => Promise.resolve(),
});
