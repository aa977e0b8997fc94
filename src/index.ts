import type { IncomingMessage, ServerResponse } from 'node:http';
import type { GatewayOptions as Settings } from './config/options.ts';
import { locate } from './config/places/locate.ts';
import { openGateway, chooseProxy } from './create-gateway.ts';
import { ownerOf } from './gateway/owner.ts';
import { logCalls } from './gateway/telemetry/call-log.ts';
import { parseJson, stringifyJson } from './io/json.ts';
import { type Log, SILENT } from './io/log.ts';
import type { BuiltinTool } from './model/builtin.ts';
import { type Diagnostic, isBlocking, LoadError } from './model/diagnostic.ts';
import { isObject } from './model/json.ts';
import type { ListenOptions } from './model/listen.ts';
import { INVALID_PARAMS, RpcError } from './model/rpc-error.ts';
import type { Tool, ToolResult } from './model/tool.ts';
import { openBuiltinSource } from './sources/builtin.ts';

export { runAgent } from './agent/run-agent.ts';
export { type AgentEvent, type AgentOptions, type Model, ModelError } from './agent/types.ts';
export { RpcError } from './model/rpc-error.ts';
export { defineTool } from './sources/builtin.ts';
export {
  type BuiltinTool,
  type Diagnostic,
  type ListenOptions,
  LoadError,
  type Log,
  type Tool,
  type ToolResult,
};

/** The keys of pegboard.yaml, and these. */
export type GatewayOptions = Settings & {
  /** Built-in tools. Every proxy has them, and they keep their names. */
  readonly tools?: readonly BuiltinTool[] | undefined;
  /** Gets a line for each call, and news of sources. Without it nothing is logged. */
  readonly log?: Log | undefined;
};

export interface Gateway {
  /** The warnings and notes that hold now. */
  readonly diagnostics: readonly Diagnostic[];
  /** `proxy` is needed only where there are several. */
  listTools(options?: { proxy?: string }): Promise<Tool[]>;
  /** Bad arguments and upstream failures are results with `isError`. An unknown tool rejects with an RpcError. */
  callTool(
    name: string,
    args?: object,
    options?: { proxy?: string; signal?: AbortSignal | undefined },
  ): Promise<ToolResult>;
  /** Serves MCP over HTTP. `url` is the origin, and the default proxy is at `/mcp` under it. */
  listen(options?: ListenOptions): Promise<{ url: string }>;
  /** The same, for a server of your own. */
  readonly handler: (request: IncomingMessage, response: ServerResponse) => void;
  /** Ends every listener, connection and child process, so that the process can exit. */
  close(): Promise<void>;
}

/** Loads the sources and builds their catalog. Rejects with a LoadError that holds every diagnostic. */
export async function createGateway(given: GatewayOptions = {}): Promise<Gateway> {
  const { tools = [], log, ...options } = given;
  if (typeof given !== 'object' || !Array.isArray(tools))
    throw new TypeError(
      'createGateway takes an object, as in createGateway({ sources: { … }, tools: [ … ] }).',
    );
  const builtin = tools.length > 0 ? openBuiltinSource(tools) : undefined;
  const assembly = await openGateway(
    { inputs: [], options },
    { log: log ?? SILENT, builtin, lock: 'record', watch: false },
  );
  const { gateway } = assembly;
  const { diagnostics } = await gateway.started();
  if (diagnostics.some(isBlocking)) {
    await assembly.close();
    throw new LoadError(locate(diagnostics));
  }
  if (log) logCalls(gateway, log);
  let isClosed = false;
  function owner(id?: string) {
    if (isClosed) throw new Error('The gateway is closed.');
    return ownerOf(gateway.proxies.get(chooseProxy([...gateway.proxies.keys()], id, 'the option proxy'))!);
  }
  return {
    get diagnostics() {
      return gateway.report.diagnostics;
    },
    // Copies in both directions: calls are checked against these very schemas, and sources expect plain JSON.
    listTools: async ({ proxy } = {}) => structuredClone(await owner(proxy).listTools()) as Tool[],
    async callTool(name, args = {}, { proxy, signal } = {}) {
      const json = parseJson(stringifyJson(args));
      if (!isObject(json)) throw new RpcError(INVALID_PARAMS, 'The arguments must be an object');
      return owner(proxy).callTool(name, json, { signal });
    },
    listen: async (listening = {}) => ({ url: await assembly.listen(listening) }),
    handler: await assembly.mount(),
    close() {
      isClosed = true;
      return assembly.close();
    },
  };
}
