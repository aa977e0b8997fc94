// Writes the JSON Schema of pegboard.yaml for editors, from the schema that the loader checks it with.
import { writeFileSync } from 'node:fs';
import { jsonSchema } from '../dist/config/schema/json-schema.js';

writeFileSync(
  new URL('../dist/pegboard.schema.json', import.meta.url),
  `${JSON.stringify(jsonSchema(), null, 2)}\n`,
);
