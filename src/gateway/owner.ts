import { type Call, cancel } from '../model/call.ts';
import type { JsonObject } from '../model/json.ts';
import type { Proxy } from '../model/proxy.ts';
import { errorResult, type Tool, type ToolResult } from '../model/tool.ts';

/** A proxy as its owner uses it from inside the process. */
export const ownerOf = (proxy: Proxy) => ({
  listTools: async () => (await proxy.list('tools', proxy.door.owner)) as readonly Tool[],
  async callTool(
    name: string,
    args: JsonObject,
    { signal }: { signal?: AbortSignal | undefined } = {},
  ): Promise<ToolResult> {
    signal?.throwIfAborted();
    const call: Call = { caller: proxy.door.owner };
    const abort = () => cancel(call);
    signal?.addEventListener('abort', abort);
    try {
      const result = await proxy.callTool(name, args, call);
      const isQuestion = result.resultType === 'input_required';
      return isQuestion ? errorResult('The tool asked for more input, which cannot be given here.') : result;
    } finally {
      signal?.removeEventListener('abort', abort);
      signal?.throwIfAborted();
    }
  },
});
