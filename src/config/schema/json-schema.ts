import * as z from 'zod';
import { pegboardFile } from './project.ts';

type Schema = z.core.JSONSchema.BaseSchema;

const VARIABLE: Schema = { type: 'string', pattern: '\\$\\{' };

/** An editor sees a value before its variables are filled in. */
function allowVariable(schema: Schema): void {
  const isNarrow =
    ['number', 'integer', 'boolean'].includes(String(schema.type)) || schema.enum || schema.pattern;
  if (!isNarrow) return;
  const { description, ...narrow } = schema;
  for (const key of Object.keys(narrow)) delete schema[key];
  Object.assign(schema, { description, anyOf: [narrow, VARIABLE] });
}

/** The JSON Schema of pegboard.yaml. */
export const jsonSchema = (): object => ({
  title: 'pegboard.yaml',
  ...z.toJSONSchema(pegboardFile, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema: schema }) => allowVariable(schema),
  }),
});
