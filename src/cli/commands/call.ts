import { UsageError } from '../../config/request.ts';
import { routeFor } from '../../gateway/call-tool.ts';
import { innerCall } from '../../gateway/search-tools.ts';
import type { ServedProxy } from '../../gateway/served-proxy.ts';
import { disarmLines } from '../../io/disarm.ts';
import { isTooDeep, parseJson, stringifyJson } from '../../io/json.ts';
import { messageOf } from '../../model/diagnostic.ts';
import { asObject, asText, isObject, type JsonObject } from '../../model/json.ts';
import { didYouMean } from '../../model/nearest.ts';
import { quote } from '../../model/quote.ts';
import { INVALID_PARAMS, RpcError } from '../../model/rpc-error.ts';
import { blocksOf, type Content, type ToolResult } from '../../model/tool.ts';
import { type Flags, withGateway } from '../open.ts';
import { count, print } from '../style.ts';

function parseArguments(text: string): JsonObject {
  try {
    const args = parseJson(text);
    if (isObject(args) && !isTooDeep(args)) return args;
    throw new Error(isObject(args) ? 'it nests too deep' : 'it is no object');
  } catch (error) {
    throw new UsageError(`--args takes a JSON object such as '{"id": 7}', but: ${messageOf(error)}`);
  }
}

function textOf(block: Content): string {
  const { text, data, blob, mimeType, uri } = { ...block, ...asObject(block.resource) } as JsonObject;
  const bytes = asText(data ?? blob);
  if (bytes === undefined) return asText(text ?? uri) ?? `[${block.type}]`;
  return `[${asText(mimeType) ?? block.type}, ${count(Buffer.byteLength(bytes, 'base64'), 'byte')}; --json has them in base64]`;
}

function unknown(name: string, { snapshot, door }: ServedProxy): RpcError {
  const known = [...snapshot!.tools.keys()].filter((other) => routeFor(snapshot!, other, door.owner));
  return new RpcError(
    INVALID_PARAMS,
    `there is no tool ${quote(name)}.${didYouMean(name, known)} \`pegboard tools\` lists them.`,
  );
}

function dryRun(name: string, args: JsonObject, proxy: ServedProxy): ToolResult {
  const route = routeFor(proxy.snapshot!, name, proxy.door.owner);
  if (!route && !proxy.findTool(name, proxy.door.owner)) throw unknown(name, proxy);
  const inner = !route && name === 'call_tool' && innerCall(args);
  if (inner) return dryRun(inner.name, inner.args, proxy);
  const result = route?.entry.bound.dryRun?.(args);
  if (!result) throw new UsageError(`--dry-run shows an HTTP request, and ${name} is not a REST tool.`);
  return result;
}

export function run(
  name: string,
  inputs: string[],
  flags: Flags & { args?: string; dryRun?: boolean; json?: boolean },
): Promise<number> {
  const args = parseArguments(flags.args ?? '{}');
  return withGateway(inputs, flags, async (owner, proxy) => {
    const result = flags.dryRun
      ? dryRun(name, args, proxy)
      : await owner.callTool(name, args).catch((error: unknown) => {
          throw error instanceof RpcError && !proxy.findTool(name, proxy.door.owner)
            ? unknown(name, proxy)
            : error;
        });
    const blocks = blocksOf(result).map(textOf);
    if (blocks.length === 0) blocks.push(stringifyJson(result.structuredContent ?? result));
    const text = flags.json ? stringifyJson(result, 2) : blocks.join('\n');
    // A pipe gets the reply untouched. A terminal must not be steered by it.
    print(process.stdout, [process.stdout.isTTY ? disarmLines(text) : text]);
    return result.isError ? 1 : 0;
  });
}
