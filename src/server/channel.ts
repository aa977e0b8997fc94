import type { Log } from '../io/log.ts';
import { messageOf } from '../model/diagnostic.ts';
import { INTERNAL_ERROR, Refusal, RpcError } from '../model/rpc-error.ts';
import { type Id, writeError } from '../protocol/message.ts';
import type { Wire } from '../protocol/wire.ts';

/** The way back to a client for one message that it sent. */
export interface Channel {
  /** Whether messages can go before the answer. */
  readonly canStream: boolean;
  send(message: string): void;
  /** The last word, if there is one. The status and the headers count only over HTTP, and only before any `send`. */
  end(answer?: Wire, status?: number, headers?: Readonly<Record<string, string>>): void;
}

/** An error that a client may see. Any other is a fault of Pegboard's, and goes to the log alone. */
export function asRpcError(error: unknown, log: Log): RpcError {
  if (error instanceof RpcError) return error;
  log.error(`A request failed unexpectedly: ${messageOf(error)}`);
  return new RpcError(INTERNAL_ERROR, "Internal error. The gateway's log has the cause.");
}

/** Turns a message away before it has run. */
export function refuse(channel: Channel, id: Id | null, error: RpcError): void {
  if (error instanceof Refusal) channel.end(writeError(id, error), error.status, error.headers);
  else channel.end(writeError(id, error), error.code === INTERNAL_ERROR ? 500 : 400);
}
