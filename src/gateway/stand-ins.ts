import { matchesTemplate } from '../catalog/uri-template.ts';
import { digest } from '../io/digest.ts';
import { canonicalJson } from '../io/json.ts';
import { once } from '../io/lazy.ts';
import type { Call } from '../model/call.ts';
import { asList, asObject, asText, type Json, type JsonObject } from '../model/json.ts';
import { RpcError } from '../model/rpc-error.ts';
import type { CatalogSettings } from '../model/selection.ts';
import type { Input, Offer, Source, SourceTool } from '../model/source.ts';
import { type Content, errorResult, type ToolResult } from '../model/tool.ts';
import { createValidator } from '../sources/validate/check.ts';

// Resources and prompts in the shape of tools, for clients that know only tools and for the one naming engine.

const HINTS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true };

type Shape = Required<Pick<SourceTool, 'original' | 'standsFor' | 'inputs'>>;

function standIn(
  definition: JsonObject,
  shape: Shape,
  run: (args: JsonObject, call: Call) => Promise<ToolResult>,
): SourceTool {
  const description = asText(definition.description) ?? asText(definition.title) ?? shape.standsFor.id;
  const inputSchema = once(() => ({
    type: 'object',
    properties: Object.fromEntries(
      shape.inputs.map((input) => [input.name, { type: 'string', description: input.description }]),
    ),
    required: shape.inputs.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  }));
  const validate = once(() => createValidator(inputSchema()));
  async function call(args: JsonObject, context: Call): Promise<ToolResult> {
    const fault = validate()(args);
    try {
      return fault === undefined ? await run(args, context) : errorResult(fault);
    } catch (error) {
      if (error instanceof RpcError) return errorResult(error.message);
      throw error;
    }
  }
  return {
    ...shape,
    tags: [],
    hints: HINTS,
    description: () => description,
    // A resource's size and date change with its content, which is no change of the tool.
    fingerprint: () => digest(canonicalJson([shape.standsFor.id, description, definition.arguments ?? null])),
    bind: () => ({
      define: (name) => ({ name, description, inputSchema: inputSchema(), annotations: HINTS }),
      call,
    }),
  };
}

/** A modern upstream's question to the client has none of the expected list, and passes through. */
const convert = (result: JsonObject, key: string, blocksOf: (item: JsonObject) => Content[]): ToolResult =>
  result.resultType === 'input_required'
    ? result
    : { content: asList(result[key]).map(asObject).flatMap(blocksOf) };

function resourceAsTool(source: Source, definition: JsonObject): SourceTool {
  const template = asText(definition.uriTemplate);
  const id = template ?? asText(definition.uri) ?? '';
  const name = (asText(definition.name) ?? id)
    .toLowerCase()
    .replaceAll(' ', '_')
    .replaceAll(/[^\w-]/g, '');
  const inputs: Input[] =
    template === undefined
      ? []
      : [{ name: 'uri', in: 'field', required: true, description: `A URI of the form ${template}` }];
  return standIn(
    definition,
    { original: `resource__${name}`, standsFor: { kind: 'resources', id }, inputs },
    async (args, call) => {
      const uri = asText(args.uri) ?? id;
      if (template !== undefined && !matchesTemplate(template, uri))
        return errorResult(`The argument "uri" must have the form ${template}.`);
      const result = await source.request!('resources/read', { uri }, call);
      return convert(result, 'contents', (resource) => [
        typeof resource.text === 'string'
          ? { type: 'text', text: resource.text }
          : { type: 'resource', resource },
      ]);
    },
  );
}

function inputOf(argument: Json): Input {
  const { name, required, description } = asObject(argument);
  return {
    name: asText(name) ?? '',
    in: 'field',
    required: required === true,
    description: asText(description),
  };
}

export function promptAsTool(source: Source, definition: JsonObject, prefix: string): SourceTool {
  const name = asText(definition.name) ?? '';
  const inputs = asList(definition.arguments).map(inputOf);
  return standIn(
    definition,
    { original: prefix + name, standsFor: { kind: 'prompts', id: name }, inputs },
    async (args, call) => {
      const result = convert(
        await source.request!('prompts/get', { name, arguments: args }, call),
        'messages',
        ({ role, content }) => {
          const block = asObject(content) as Content;
          const text = block.text ?? asText(asObject(block.resource).text);
          return [
            { type: 'text', text: `${asText(role)}: ${text ?? `[${block.type}]`}` },
            ...(text === undefined ? [block] : []),
          ];
        },
      );
      if (!result.content) return result;
      const lines = result.content.flatMap(({ text }) => text ?? []);
      return {
        content: [
          { type: 'text', text: lines.join('\n') },
          ...result.content.filter(({ text }) => text === undefined),
        ],
      };
    },
  );
}

export function standInsOf(
  source: Source,
  { resources = [], templates = [], prompts = [] }: Offer,
  { resourcesAsTools, promptsAsTools }: CatalogSettings,
): SourceTool[] {
  return [
    ...(resourcesAsTools ? [...resources, ...templates] : []).map((definition) =>
      resourceAsTool(source, definition),
    ),
    ...(promptsAsTools ? prompts : []).map((definition) => promptAsTool(source, definition, 'prompt__')),
  ];
}
