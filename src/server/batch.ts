import type { Json } from '../model/json.ts';
import { INVALID_REQUEST, RpcError } from '../model/rpc-error.ts';
import { BATCH_VERSION } from '../protocol/codec.ts';
import { asMessage, idOf } from '../protocol/message.ts';
import { claimedVersion } from '../protocol/modern.ts';
import type { Part, Wire } from '../protocol/wire.ts';
import { asRpcError, type Channel, refuse } from './channel.ts';
import { dispatch } from './dispatch.ts';
import { MAX_BATCH } from './limits.ts';
import type { Sender } from './sender.ts';

export const noBatches = (): RpcError =>
  new RpcError(
    INVALID_REQUEST,
    `Only a session of revision ${BATCH_VERSION} takes batches. Send one message at a time.`,
  );

/** A channel that `count` messages share. Their answers leave as one list. */
function gather(channel: Channel, count: number): Channel {
  const parts: Part[] = [];
  let left = count;
  return {
    get canStream() {
      return channel.canStream;
    },
    send: (message) => channel.send(message),
    end(answer?: Wire) {
      if (answer !== undefined) parts.push(parts.length > 0 ? ',' : '[', ...[answer].flat());
      if (--left === 0) channel.end(parts.length > 0 ? [...parts, ']'] : undefined);
    },
  };
}

/** Each message of a batch is admitted and answered as if it came alone. Throws an RpcError for a batch that is refused whole. */
export function dispatchBatch(batch: readonly Json[], sender: Sender, channel: Channel): void {
  if (sender.session?.terms.version !== BATCH_VERSION) throw noBatches();
  if (batch.length === 0 || batch.length > MAX_BATCH) {
    throw new RpcError(INVALID_REQUEST, `A batch must hold 1 to ${MAX_BATCH} messages.`);
  }
  const shared = gather(channel, batch.length);
  for (const value of batch) {
    try {
      const message = asMessage(value);
      if (
        message.method === 'initialize' ||
        (message.method && claimedVersion(message.params) !== undefined)
      ) {
        throw new RpcError(INVALID_REQUEST, 'This request cannot be part of a batch.');
      }
      dispatch(message, sender, shared);
    } catch (error) {
      refuse(shared, idOf(value), asRpcError(error, sender.log));
    }
  }
}
