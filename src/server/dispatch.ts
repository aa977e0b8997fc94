import { isUtf8 } from 'node:buffer';
import type { Json } from '../model/json.ts';
import { quote } from '../model/quote.ts';
import { METHOD_NOT_FOUND, PARSE_ERROR, RpcError } from '../model/rpc-error.ts';
import type { Claims } from '../protocol/codec.ts';
import { isId, isRequest, type Message, parseMessage } from '../protocol/message.ts';
import { asRpcError, type Channel } from './channel.ts';
import { Exchange } from './exchange.ts';
import { METHODS } from './methods.ts';
import type { Sender } from './sender.ts';

/** The JSON that a client sent. Throws an RpcError. */
export function parseInput(bytes: Buffer): Json {
  if (!isUtf8(bytes)) throw new RpcError(PARSE_ERROR, 'The message is not UTF-8 text.');
  return parseMessage(bytes.toString());
}

function run(call: Exchange): void {
  const fail = (error: unknown) => call.endWithError(asRpcError(error, call.sender.log));
  try {
    const method = METHODS[call.era].get(call.method);
    if (!method) throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${quote(call.method)}.`);
    call.begin();
    method(call).then((answer) => call.end(answer), fail);
  } catch (error) {
    fail(error);
  }
}

/** Acts on one message of either era, from either transport, and ends its channel. Gives the call that a request began. */
export function dispatch(
  message: Message,
  sender: Sender,
  channel: Channel,
  claims?: Claims,
): Exchange | undefined {
  if (isRequest(message)) {
    const call = new Exchange(message, sender, channel, claims);
    run(call);
    return call;
  }
  const { session } = sender;
  if (message.method === undefined) {
    if (isId(message.id)) session?.questions.get(message.id)?.(message);
  } else if (message.method === 'notifications/cancelled' && isId(message.params?.requestId)) {
    session?.cancel(message.params.requestId);
  }
  channel.end();
  return undefined;
}
