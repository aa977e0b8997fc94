import { once } from '../../io/lazy.ts';
import type { Call } from '../../model/call.ts';
import { asObject, type JsonObject } from '../../model/json.ts';
import type { Argument, BoundTool } from '../../model/source.ts';
import { errorResult, textResult, type Tool, type ToolResult } from '../../model/tool.ts';
import { descriptionOf, hintsOf } from '../../openapi/describe.ts';
import { essenceOf, isJsonType } from '../../openapi/media.ts';
import type { Operation, Slot } from '../../openapi/model.ts';
import { objectAt } from '../../openapi/refs.ts';
import { outputOf } from '../../openapi/responses.ts';
import { createCheck, invalidArguments } from '../validate/check.ts';
import type { Api } from './api.ts';
import { BadArgument } from './bad-argument.ts';
import { inputSchemaOf, placesOf } from './input-schema.ts';
import { readLongIntegers } from './long-integers.ts';
import { compileRequest, type UnsignedRequest } from './request.ts';
import { resultOf, withStructure } from './result.ts';
import { failureOf, preview, send } from './send.ts';

/** A tool with an outputSchema must fill it on every success, which a 204 or a bare 202 cannot. */
function alwaysGivesJson(document: JsonObject, { raw }: Operation): boolean {
  return Object.entries(objectAt(document, raw.responses)).every(([status, response]) => {
    if (!status.startsWith('2')) return true;
    const { content, schema } = objectAt(document, response);
    const types = Object.keys(asObject(content));
    const hasJson = types.some((type) => isJsonType(type) || essenceOf(type) === '*/*');
    return status !== '204' && (hasJson || schema !== undefined);
  });
}

/** Nothing is built here until the tool is listed or called. */
export function bindTool(
  api: Api,
  operation: Operation,
  slots: readonly Slot[],
  args: readonly Argument[],
): BoundTool {
  const { document, upstream, credentials, config } = api;
  const names = (): Map<Slot, string> => new Map(slots.map((slot, index) => [slot, args[index]!.name]));
  const inputSchema = once(() => inputSchemaOf(api, operation, slots, args));
  const published = once(() => {
    const output =
      upstream.outputSchemas &&
      alwaysGivesJson(document, operation) &&
      outputOf(document, operation, upstream.maxSchemaBytes);
    return output ? { ...output, check: once(() => createCheck(output.schema)) } : undefined;
  });
  const plan = once(() => {
    const base = api.baseOf(operation);
    const keys = base?.isTrusted && api.hasCredentials ? api.keyring.keysFor(operation) : undefined;
    const build = base && compileRequest(api, operation, base.url, keys ?? [], names());
    return { check: createCheck(inputSchema()), keys, build };
  });

  /** The request, or why there is none. */
  function draftOf(given: JsonObject): UnsignedRequest | string {
    const { check, build } = plan();
    if (!build)
      return `The source "${config.id}" has no server to send this to. It needs a baseUrl (--base-url).`;
    let problems = check(given);
    if (problems.length > 0) problems = check((given = readLongIntegers(inputSchema(), given)));
    if (problems.length > 0) return invalidArguments(problems);
    try {
      return build(given);
    } catch (error) {
      if (error instanceof BadArgument) return invalidArguments([error.message]);
      throw error;
    }
  }

  return {
    define(name): Tool {
      const tool: Tool = {
        name,
        description: descriptionOf(operation),
        inputSchema: inputSchema(),
        annotations: hintsOf(operation),
      };
      if (upstream.outputSchemas && published()) tool.outputSchema = published()!.schema;
      return tool;
    },

    call(given, call: Call): Promise<ToolResult> {
      const draft = draftOf(given);
      if (typeof draft === 'string') return Promise.resolve(errorResult(draft));
      const mask = (text: string): string => credentials.mask(text, call);
      return send(api, draft, plan().keys, call).then(
        (reply) => {
          call.replyBytes = reply.size;
          const result = resultOf(reply, { source: config.id, maxBytes: upstream.maxResponseBytes, mask });
          const output = published();
          return output ? withStructure(result, reply, output.isWrapped, output.check()) : result;
        },
        (error: unknown) => errorResult(mask(failureOf(config.id, error))),
      );
    },

    dryRun(given) {
      const draft = draftOf(given);
      return typeof draft === 'string' ? errorResult(draft) : textResult(preview(api, draft, plan().keys));
    },

    expand: () => ({
      inputSchema: inputSchema(),
      outputSchema: outputOf(document, operation, upstream.maxSchemaBytes)?.schema,
      ...placesOf(document, operation, names()),
    }),
  };
}
