import { VERSION } from '../io/version.ts';
import type { JsonObject } from '../model/json.ts';
import { PARAMETERS, type Route } from './route.ts';

const json = (schema: JsonObject): JsonObject => ({ 'application/json': { schema } });

const FAILURE = {
  type: 'object',
  required: ['status', 'message'],
  properties: {
    status: { const: 'error' },
    message: { type: 'string' },
    diagnostics: {
      type: 'array',
      items: { type: 'object' },
      description: 'What is wrong, where, and its fix.',
    },
  },
};

function describeRoute({ operationId, summary, path, parameters = [], body }: Route): JsonObject {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const others = parameters.map((name) => {
    const [location, type, description] = PARAMETERS[name];
    return { name, in: location, description, schema: { type } };
  });
  return {
    operationId,
    summary,
    tags: [path.split('/')[2]!.replace('.json', '')],
    parameters: [...inPath, ...others],
    requestBody: body && { required: true, content: json(body) },
    responses: {
      200: { description: 'Done.', content: json({}) },
      default: { description: 'Refused.', content: json({ $ref: '#/components/schemas/Failure' }) },
    },
  };
}

export function describeApi(routes: readonly Route[], origin: string): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method.toLowerCase()] = describeRoute(route);
  return {
    openapi: '3.1.0',
    info: { title: 'Pegboard admin API', version: VERSION },
    servers: [{ url: origin }],
    security: [{ bearer: [] }, { tyk: [] }],
    paths,
    components: {
      schemas: { Failure: FAILURE },
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer' },
        tyk: { type: 'apiKey', in: 'header', name: 'X-Tyk-Authorization' },
      },
    },
  };
}
