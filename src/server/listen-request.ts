import { asObject, isList, isObject, type JsonObject } from '../model/json.ts';
import { INVALID_PARAMS, INVALID_REQUEST, RpcError } from '../model/rpc-error.ts';
import { SUBSCRIPTION_ID } from '../protocol/meta.ts';
import type { Exchange } from './exchange.ts';
import { MAX_SUBSCRIPTIONS } from './limits.ts';
import { CHANGING_LISTS, openNotices } from './notices.ts';
import { Subscriptions } from './subscriptions.ts';

function urisOf({ resourceSubscriptions: uris = [] }: JsonObject): string[] {
  if (isList(uris) && uris.length <= MAX_SUBSCRIPTIONS && uris.every((uri) => typeof uri === 'string')) {
    return [...new Set(uris)];
  }
  throw new RpcError(
    INVALID_PARAMS,
    `"resourceSubscriptions" must be a list of at most ${MAX_SUBSCRIPTIONS} URIs.`,
  );
}

/** Answers `subscriptions/listen`. Its result marks the stream's orderly end. */
export async function listenForChanges(call: Exchange): Promise<JsonObject> {
  const { sender, caller } = call;
  const filter = call.params.notifications;
  if (!isObject(filter))
    throw new RpcError(INVALID_PARAMS, 'subscriptions/listen needs a "notifications" object.');
  if (!call.channel.canStream) {
    throw new RpcError(INVALID_REQUEST, 'subscriptions/listen needs text/event-stream in the Accept header.');
  }
  const uris = urisOf(filter);
  const { capabilities } = await sender.proxy.describe();
  const lists = CHANGING_LISTS.filter((list) => filter[`${list}ListChanged`] === true && capabilities[list]);

  const subscriptions = new Subscriptions();
  const outcomes = await Promise.allSettled(uris.map((uri) => subscriptions.add(uri, sender.proxy, caller)));
  const granted = uris.filter((_, index) => outcomes[index]?.status === 'fulfilled');

  const _meta = { [SUBSCRIPTION_ID]: call.id };
  const send = (method: string, params?: JsonObject) =>
    call.send(method, { ...params, _meta: { ...asObject(params?._meta), ..._meta } });

  await new Promise<void>((onEnd) => {
    if (call.isCancelled) return onEnd();
    const stream = openNotices(sender, { method: call.method, lists, subscriptions, send, onEnd });
    call.onCancel = () => stream.end();
    // From here on it counts as a stream, and no longer as a call in flight.
    call.leaveWorkload();
    const notifications: JsonObject = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
    if (granted.length > 0) notifications.resourceSubscriptions = granted;
    send('notifications/subscriptions/acknowledged', { notifications });
  }).finally(() => subscriptions.clear());
  return { _meta };
}
