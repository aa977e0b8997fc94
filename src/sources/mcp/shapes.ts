import { isList, isObject, type Json } from '../../model/json.ts';
import type { ListKind } from '../../model/proxy.ts';

// What the official clients demand of each definition. They reject a whole list for one that falls short.

/** Says what is wrong with the value at a path, if anything. */
type Shape = (value: Json | undefined, path: string) => string | undefined;
type Fields = Readonly<Record<string, Shape>>;

const is =
  (wanted: string, test: (value: Json | undefined) => boolean): Shape =>
  (value, path) =>
    test(value) ? undefined : `${path || 'its definition'} must be ${wanted}`;

const oneOf = (...values: string[]): Shape =>
  is(values.map((value) => `"${value}"`).join(' or '), (value) => values.includes(value as string));

const text = is('a string', (value) => typeof value === 'string');
const flag = is('true or false', (value) => typeof value === 'boolean');
const number = is('a number', (value) => typeof value === 'number' || typeof value === 'bigint');
const fraction = is('from 0 to 1', (value) => typeof value === 'number' && value >= 0 && value <= 1);
const anyList = is('a list', isList);
const anyObject = is('an object', isObject);

const TIME =
  /^(\d{4}-\d\d-\d\d)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
const time = is('a time such as 2026-01-12T15:00:58Z', (value) => {
  const day = typeof value === 'string' ? TIME.exec(value)?.[1] : undefined;
  return day !== undefined && new Date(day).toJSON()?.startsWith(day);
});

function firstFault(members: [string, Json | undefined, Shape][], path: string): string | undefined {
  for (const [key, value, shape] of members) {
    const fault = shape(value, path ? `${path}.${key}` : key);
    if (fault) return fault;
  }
  return undefined;
}

const each =
  (container: Shape, member: Shape): Shape =>
  (value, path) =>
    container(value, path) ??
    firstFault(
      Object.entries(value as Record<string, Json>).map(([key, item]) => [key, item, member]),
      path,
    );

const object =
  (required: Fields, optional: Fields = {}): Shape =>
  (value, path) => {
    if (!isObject(value)) return anyObject(value, path);
    const present = Object.entries(optional).filter(([key]) => value[key] !== undefined);
    return firstFault(
      [...Object.entries(required), ...present].map(([key, shape]) => [key, value[key], shape]),
      path,
    );
  };

const icon = object(
  { src: text },
  { mimeType: text, sizes: each(anyList, text), theme: oneOf('light', 'dark') },
);
const COMMON = { title: text, description: text, icons: each(anyList, icon), _meta: anyObject };

const objectSchema = object(
  { type: oneOf('object') },
  { $schema: text, properties: each(anyObject, anyObject), required: each(anyList, text) },
);
// The server side wraps any other output schema in an object for the clients that need one.
const outputSchema: Shape = (value, path) =>
  (isObject(value) && value.type === 'object' ? objectSchema : object({}, { $schema: text }))(value, path);

const hints = {
  title: text,
  readOnlyHint: flag,
  destructiveHint: flag,
  idempotentHint: flag,
  openWorldHint: flag,
};
const RESOURCE = {
  ...COMMON,
  mimeType: text,
  annotations: object(
    {},
    { audience: each(anyList, oneOf('user', 'assistant')), priority: fraction, lastModified: time },
  ),
};

export const SHAPES: Readonly<Record<ListKind, Shape>> = {
  tools: object(
    { name: text, inputSchema: objectSchema },
    {
      ...COMMON,
      outputSchema,
      annotations: object({}, hints),
      execution: object({}, { taskSupport: oneOf('required', 'optional', 'forbidden') }),
    },
  ),
  prompts: object(
    { name: text },
    {
      ...COMMON,
      arguments: each(anyList, object({ name: text }, { title: text, description: text, required: flag })),
    },
  ),
  resources: object({ name: text, uri: text }, { ...RESOURCE, size: number }),
  resourceTemplates: object({ name: text, uriTemplate: text }, RESOURCE),
};
