import * as z from 'zod';
import type { Primitive } from '../../model/selection.ts';
import { closed } from './validate.ts';
import { name } from './values.ts';

/** What the expanded shape adds to an entry. They are accepted, and have no effect. */
export const EXPANDED_FIELDS = [
  'inputSchema',
  'outputSchema',
  'parameterLocations',
  'parameterSourceNames',
  'parameterSerializations',
  'parameterOrder',
  'requestBodyContentType',
];

const ONE_FORM = 'must have exactly one of: operationId; method with path; tool';

const source = closed({
  operationId: name.optional(),
  method: name.toUpperCase().optional(),
  path: name.optional(),
  tool: name.optional(),
}).refine((form) => ['operationId', 'method,path', 'tool'].includes(keysOf(form)), {
  error: ONE_FORM,
  when: ({ issues }) => issues.length === 0,
});

const keysOf = (form: object): string =>
  Object.entries(form)
    .flatMap(([key, value]) => (value === undefined ? [] : key))
    .join();

const hint = z.boolean().optional();

// Tyk takes an empty name for none.
const parameter = closed({
  param: name,
  name: z.string().nullish(),
  description: z.string().nullish(),
}).transform(({ param, name, description }) => ({
  param,
  ...(name ? { name } : {}),
  ...(typeof description === 'string' && { description }),
}));

const primitive = closed({
  source: source.prefault({}).describe('The operation or the upstream tool that this entry is about.'),
  name: z.string().nullish().describe('The name that clients see.'),
  description: z.string().nullish(),
  annotations: closed({
    title: z.string().optional(),
    readOnlyHint: hint,
    destructiveHint: hint,
    idempotentHint: hint,
    openWorldHint: hint,
  }).nullish(),
  parameters: z.array(parameter).nullish(),
  allow: z.boolean().optional().describe('One `true` hides every tool without it. `false` always hides.'),
  ...Object.fromEntries(EXPANDED_FIELDS.map((field) => [field, z.unknown().optional()])),
}).transform(({ source, name, description, annotations, parameters, allow }): Primitive => ({
  source,
  ...(typeof name === 'string' && { name }),
  ...(typeof description === 'string' && { description }),
  ...(annotations && { annotations }),
  ...(parameters && { parameters }),
  ...(allow !== undefined && { allow }),
}));

export const primitives = z.array(primitive).nullish().describe('Overrides, as in x-tyk-mcp-server.');
