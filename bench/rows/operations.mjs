// What a document's tools must hold, worked out apart from Pegboard so that it can check Pegboard.
import { readFileSync } from 'node:fs';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace'];

/** For each operation, in the catalog's order, the number of its parameters and writable body fields. */
export function argumentCounts(file) {
  const document = JSON.parse(readFileSync(file, 'utf8'));
  const resolve = (value) =>
    value?.$ref
      ? resolve(
          value.$ref
            .split('/')
            .slice(1)
            .reduce((parent, key) => parent?.[key], document),
        )
      : value;

  function count(item, operation) {
    const parameters = [...(item.parameters ?? []), ...(operation.parameters ?? [])].map(resolve);
    const [media] = Object.values(resolve(operation.requestBody)?.content ?? {});
    const fields = Object.values(resolve(media?.schema)?.properties ?? {});
    const places = new Set(parameters.map((parameter) => `${parameter?.in} ${parameter?.name}`));
    return places.size + fields.filter((schema) => !resolve(schema)?.readOnly).length;
  }

  return Object.keys(document.paths)
    .sort()
    .map((path) => document.paths[path])
    .flatMap((item) => METHODS.filter((method) => item[method]).map((method) => count(item, item[method])));
}
