import type * as Ajv from 'ajv';
import { stringifyJson } from '../../io/json.ts';
import { lazy, once } from '../../io/lazy.ts';
import type { SourceConfig } from '../../model/config.ts';
import { type Diagnostic, messageOf } from '../../model/diagnostic.ts';
import { asObject, asText, type Json, type JsonObject } from '../../model/json.ts';
import type { ListKind } from '../../model/proxy.ts';
import { quote } from '../../model/quote.ts';
import { headerParameters } from '../../protocol/header-parameters.ts';
import { SHAPES } from './shapes.ts';

const ajv = lazy<typeof Ajv>('ajv');

const NOUNS: Readonly<Record<ListKind, { noun: string; key: string }>> = {
  tools: { noun: 'tool', key: 'name' },
  prompts: { noun: 'prompt', key: 'name' },
  resources: { noun: 'resource', key: 'uri' },
  resourceTemplates: { noun: 'resource template', key: 'uriTemplate' },
};

/** The official client of the legacy era compiles every output schema as it lists, with these options, and throws if it cannot. */
function createSchemaCheck(): (schema: Json) => string | undefined {
  const options = { strict: false, validateSchema: false, addUsedSchema: false, logger: false } as const;
  const compiler = once(() => new (ajv().Ajv)({ ...options, code: { optimize: false } }));
  const passed = new Set<string>();
  return (schema) => {
    const text = stringifyJson(schema);
    try {
      // Clients read a big integer as a number.
      if (!passed.has(text)) compiler().compile(JSON.parse(text) as object);
      passed.add(text);
      return undefined;
    } catch (error) {
      return `its outputSchema cannot be compiled (${messageOf(error).slice(0, 200)})`;
    }
  };
}

export interface Vetted {
  readonly definitions: readonly JsonObject[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Takes out of a list each definition that could not be served, or would make clients reject the others too. */
export function vet(kind: ListKind, items: readonly Json[], { id, at }: SourceConfig): Vetted {
  const { noun, key } = NOUNS[kind];
  const checkSchema = createSchemaCheck();
  const kept = new Map<string | undefined, JsonObject>();
  const diagnostics: Diagnostic[] = [];

  function toolFault({ inputSchema, outputSchema, execution }: JsonObject): string | undefined {
    if (asObject(execution).taskSupport === 'required')
      return 'it requires tasks, which Pegboard does not carry';
    return (
      headerParameters(asObject(inputSchema)).fault ?? (outputSchema ? checkSchema(outputSchema) : undefined)
    );
  }

  for (const [index, item] of items.entries()) {
    const definition = asObject(item);
    const name = asText(definition[key]);
    const fault =
      SHAPES[kind](item, '') ??
      (kept.has(name) ? `an earlier ${noun} has the same ${key}` : undefined) ??
      (kind === 'tools' ? toolFault(definition) : undefined);
    if (!fault) kept.set(name, definition);
    else {
      const message = `${noun} ${name === undefined ? `number ${index + 1}` : quote(name)} of source "${id}" is withheld: ${fault}`;
      const hint = 'The rest is served. Only a change in the server can bring this one back.';
      diagnostics.push({ severity: 'warning', code: 'withheld-tool', message, hint, at });
    }
  }
  return { definitions: [...kept.values()], diagnostics };
}
