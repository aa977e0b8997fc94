import { HttpError } from '../../io/http-error.ts';
import { messageOf } from '../../model/diagnostic.ts';
import { MAX_MESSAGE_BYTES, MiB } from '../../model/limits.ts';
import { RpcError } from '../../model/rpc-error.ts';

/**
 * `unreachable`: the request was not sent. `lost`: the connection ended under it, so it may have run.
 * `refused`: it got an HTTP error, or no credentials. `unusable`: the answer cannot be passed on.
 */
type Kind = 'unreachable' | 'lost' | 'refused' | 'unusable' | 'timeout' | 'cancelled';

/** A request that got no answer from the server. The message is fit for any caller; `detail` is for the operator alone. */
export class Failure extends Error {
  override name = 'Failure';
  readonly kind: Kind;
  readonly status: number | undefined;
  readonly detail: string | undefined;

  constructor(kind: Kind, message: string, { status, detail }: { status?: number; detail?: string } = {}) {
    super(message);
    this.kind = kind;
    this.status = status;
    this.detail = detail;
  }
}

export const cancelled = (): Failure => new Failure('cancelled', 'the call was cancelled');

export const tooLarge = (): Failure =>
  new Failure('unusable', `its answer is larger than ${MAX_MESSAGE_BYTES / MiB} MiB`);

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof HttpError)
    return new Failure(error.mayHaveArrived ? 'lost' : 'unreachable', error.message);
  const isAnswer = error instanceof RpcError;
  return new Failure(
    'refused',
    isAnswer ? `it answered with error ${error.code}: ${error.message}` : messageOf(error),
  );
}

/** All that the operator may know of an error. */
export function reasonOf(error: unknown): string {
  const { message, detail } = toFailure(error);
  return (detail ? `${message}: ${detail}` : message).slice(0, 1000);
}
