import type { Json } from './json.ts';
import { MAX_MESSAGE_BYTES, MiB } from './limits.ts';

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
/** Inside the gateway a missing resource always has this code. The modern codec turns it into INVALID_PARAMS. */
export const RESOURCE_NOT_FOUND = -32002;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;

/** A request that is answered with a JSON-RPC error. */
export class RpcError extends Error {
  override name = 'RpcError';
  readonly code: number;
  readonly data: Json | undefined;

  constructor(code: number, message: string, data?: Json) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** A request that is turned away at the door. Over HTTP it has its own status, such as 401, 403 or 429. */
export class Refusal extends RpcError {
  override name = 'Refusal';
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, message: string, headers: Record<string, string> = {}, data?: Json) {
    super(INVALID_REQUEST, message, data);
    this.status = status;
    this.headers = headers;
  }
}

export const messageTooLarge = (): Refusal =>
  new Refusal(413, `The message is larger than ${MAX_MESSAGE_BYTES / MiB} MiB.`);
