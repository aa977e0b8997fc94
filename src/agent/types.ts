import type { JsonObject } from '../model/json.ts';
import type { Tool, ToolResult } from '../model/tool.ts';

/** A model behind the OpenAI chat-completions API. */
export interface Model {
  readonly name: string;
  /** `https://api.openai.com/v1` unless given. */
  readonly baseUrl?: string | undefined;
  readonly apiKey?: string | undefined;
  /** Seconds for one whole reply. 600 unless given. */
  readonly timeout?: number | undefined;
}

export interface AgentGateway {
  listTools(): Promise<readonly Tool[]>;
  callTool(name: string, args: JsonObject, options?: { signal?: AbortSignal }): Promise<ToolResult>;
}

/** A call of a known tool, about to run. */
export interface ProposedCall {
  readonly id: string;
  readonly name: string;
  readonly arguments: JsonObject;
  readonly tool: Tool;
}

export interface AgentOptions {
  readonly gateway: AgentGateway;
  readonly model: Model;
  readonly query: string;
  /** The system message. */
  readonly instruction?: string | undefined;
  /** Rounds of calls, after which the model must answer without tools. 3 unless given. */
  readonly maximumIterations?: number | undefined;
  /** Asked before every call, one call at a time. Only `true` lets it run. Left out, every call runs. */
  readonly approve?: ((call: ProposedCall) => boolean | Promise<boolean>) | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Summed over all requests, as far as the server reports it. */
export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly totalTokens: number;
}

export type AgentEvent =
  | { readonly type: 'text'; readonly text: string }
  | {
      readonly type: 'tool-call';
      readonly id: string;
      readonly name: string;
      /** The model's own text where that is not a JSON object. */
      readonly arguments: JsonObject | string;
    }
  | { readonly type: 'tool-result'; readonly id: string; readonly name: string; readonly result: ToolResult }
  | { readonly type: 'retry'; readonly status: number; readonly seconds: number }
  | {
      readonly type: 'answer';
      readonly text: string;
      readonly usage: Usage;
      /** Anything but `complete` says what cut the work short. */
      readonly ending: 'complete' | 'iteration-limit' | 'token-limit' | 'content-filter';
    };

/** The model could not be reached, refused a request, or sent no chat completion. It never holds the API key. */
export class ModelError extends Error {
  override name = 'ModelError';
  /** The HTTP status, where the server refused. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}
