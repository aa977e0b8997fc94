import { memoize } from '../io/lazy.ts';
import { HTTP_TOKEN } from '../model/http.ts';
import { isList, isObject, type Json, type JsonObject } from '../model/json.ts';
import { DATA_KEYWORDS, SCHEMA_MAPS } from './schema-walk.ts';

/** An argument that its schema marks with `x-mcp-header`. */
export interface HeaderParameter {
  /** In lower case, such as `mcp-param-region`. */
  readonly header: string;
  readonly path: readonly string[];
}

export interface HeaderParameters {
  readonly parameters: readonly HeaderParameter[];
  /** Why modern HTTP clients must reject the tool, if they must. */
  readonly fault?: string;
}

const TYPES = new Set<Json | undefined>(['string', 'integer', 'boolean']);

const isPrimitive = (type: Json | undefined): boolean =>
  isList(type) ? type.every((one) => one === 'null' || TYPES.has(one)) : TYPES.has(type);

/** The `x-mcp-header` marks of an input schema, found once. */
export const headerParameters = memoize((inputSchema: JsonObject): HeaderParameters => {
  const parameters = new Map<string, HeaderParameter>();
  let fault: string | undefined;

  function take({ 'x-mcp-header': name, type }: JsonObject, path: readonly string[] | undefined): void {
    const header = typeof name === 'string' && HTTP_TOKEN.test(name) && `mcp-param-${name.toLowerCase()}`;
    if (!header) fault ??= 'an x-mcp-header is not a valid header name';
    else if (!path?.length) fault ??= `x-mcp-header "${name}" is not reached through "properties" alone`;
    else if (!isPrimitive(type)) fault ??= `x-mcp-header "${name}" is not on a string, integer or boolean`;
    else if (parameters.has(header)) fault ??= `x-mcp-header "${name}" is used twice`;
    else parameters.set(header, { header, path });
  }

  /** There is a path only while every step has been through `properties`. */
  function visit(schema: Json | undefined, path?: readonly string[]): void {
    if (isList(schema)) for (const item of schema) visit(item);
    if (!isObject(schema)) return;
    if (schema['x-mcp-header'] !== undefined) take(schema, path);
    for (const [key, value] of Object.entries(schema)) {
      if (SCHEMA_MAPS.has(key) && isObject(value)) {
        for (const name in value)
          visit(value[name], path && key === 'properties' ? [...path, name] : undefined);
      } else if (!DATA_KEYWORDS.has(key)) visit(value);
    }
  }

  visit(inputSchema, []);
  return { parameters: [...parameters.values()], fault };
});
