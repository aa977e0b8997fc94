import {
  HEADER_MISMATCH,
  INVALID_REQUEST,
  PARSE_ERROR,
  RpcError,
  UNSUPPORTED_VERSION,
} from '../../model/rpc-error.ts';
import { Failure, toFailure } from './failure.ts';

/** These find fault with the gateway's message. Passed on, they would blame the client's. */
const OF_OUR_HOP = new Set([PARSE_ERROR, INVALID_REQUEST, HEADER_MISMATCH, UNSUPPORTED_VERSION]);

/** Whether an error is the server's answer to what the client asked. */
export const isForClient = (error: unknown): error is RpcError =>
  error instanceof RpcError && !OF_OUR_HOP.has(error.code);

export const notConnected = (): Failure => new Failure('unreachable', 'it is not connected');

/** What a caller is told of any other error. It names no address, command or secret. */
export function explain(id: string, error: unknown): string {
  const { kind, message } = toFailure(error);
  if (kind === 'cancelled') return 'The call was cancelled.';
  if (kind === 'unreachable')
    return `The source "${id}" is down, so nothing was sent to it. Try again later.`;
  if (kind === 'lost')
    return `The source "${id}" is down or dropped the connection (${message}). The call may have run.`;
  return `The call to source "${id}" failed: ${message.replace(/\.$/, '')}.${kind === 'timeout' ? ' It may have run.' : ''}`;
}
