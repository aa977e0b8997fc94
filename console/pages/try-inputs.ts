import { asList, asObject, asText, type Json, type JsonObject } from '../../src/model/json.ts';

/** One field of the form that is made from a tool's input schema. */
export interface FormInput {
  name: string;
  kind: 'text' | 'number' | 'choice' | 'json';
  type: string;
  required: boolean;
  description?: string;
  /** Each as JSON text, with its label. */
  choices?: [string, string][];
  example?: string;
}

const labelOf = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));

function inputOf(name: string, written: JsonObject, root: JsonObject): FormInput {
  const shared = asObject(root.$defs)[asText(written.$ref)?.replace('#/$defs/', '') ?? ''];
  const schema = { ...asObject(shared), ...written };
  const types = [schema.type]
    .flat()
    .filter((each) => typeof each === 'string' && each !== 'null') as string[];
  const type = types.length === 1 ? types[0]! : 'value';
  const values = type === 'boolean' ? [true, false] : asList(schema.enum);
  const example = schema.default ?? asList(schema.examples)[0];
  let kind: FormInput['kind'] = 'json';
  if (type === 'string') kind = 'text';
  if (type === 'number' || type === 'integer') kind = 'number';
  if (values.length > 0) kind = 'choice';
  return {
    name,
    kind,
    type,
    required: asList(root.required).includes(name),
    description: asText(schema.description),
    choices: kind === 'choice' ? values.map((value) => [JSON.stringify(value), labelOf(value)]) : undefined,
    example: example === undefined ? undefined : labelOf(example),
  };
}

export const inputsOf = (schema: JsonObject): FormInput[] =>
  Object.entries(asObject(schema.properties)).map(([name, each]) => inputOf(name, asObject(each), schema));

export function problemOf({ kind }: Pick<FormInput, 'kind'>, text: string): string | undefined {
  if (text === '' || kind === 'text') return undefined;
  try {
    if (typeof JSON.parse(text) === 'number' || kind !== 'number') return undefined;
  } catch {
    if (kind !== 'number') return 'Write JSON here, with text in double quotes.';
  }
  return 'Write a number here.';
}

/** Joins what was typed into JSON without parsing it, so that a long integer keeps its digits. Empty fields are left out. */
export function argumentsText(inputs: readonly FormInput[], values: ReadonlyMap<string, string>): string {
  const members = inputs.flatMap((input) => {
    const text = values.get(input.name) ?? '';
    if (text === '' || problemOf(input, text)) return [];
    return [`${JSON.stringify(input.name)}: ${input.kind === 'text' ? JSON.stringify(text) : text}`];
  });
  return `{${members.join(', ')}}`;
}
