import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createGateway } from '../../src/index.ts';
import { folderWith } from '../support/cli.ts';
import { textOf } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';

export const STRING = { type: 'string' };
export const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
export const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
export const query = (name, schema = STRING, rest = {}) => ({ name, in: 'query', schema, ...rest });
export const bodyOf = (schema, type = 'application/json', media = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...media } } },
});

/** A document with one operation, named `it`. */
export const documentOf = (operation, { path = '/it', method = 'post', ...rest } = {}) => ({
  ...('swagger' in rest ? {} : { openapi: '3.0.3' }),
  paths: { [path]: { [method]: { operationId: 'it', ...operation } } },
  ...rest,
});

export async function gatewayOf(source) {
  const gateway = await createGateway({ sources: { api: source } });
  onTestFinished(() => gateway.close());
  return gateway;
}

/** Serves a document in front of a recording upstream. */
export async function open(document, options = {}) {
  const { answer, files, ...settings } = options;
  const upstream = await startUpstream(answer);
  const name = typeof document === 'string' ? 'api.yaml' : 'api.json';
  const openapi = join(folderWith({ [name]: document, ...files }), name);
  const gateway = await gatewayOf({ openapi, baseUrl: upstream.url, ...settings });
  const tools = await gateway.listTools();
  const call = (args = {}, tool = 'it') => gateway.callTool(tool, args);
  return {
    gateway,
    upstream,
    tools,
    schema: tools[0]?.inputSchema,
    messages: gateway.diagnostics.map(({ message }) => message).join('\n'),
    call,
    /** The request that these arguments make. */
    sent: async (args = {}, tool = 'it') => {
      upstream.received.length = 0;
      const result = await call(args, tool);
      if (upstream.received.length !== 1) throw new Error(textOf(result));
      return { ...upstream.received[0], text: upstream.received[0].body.toString() };
    },
    /** Why these arguments make no request. */
    refusal: async (args) => {
      upstream.received.length = 0;
      const result = await call(args);
      if (!result.isError || upstream.received.length > 0) throw new Error('the call was not refused');
      return textOf(result);
    },
  };
}
