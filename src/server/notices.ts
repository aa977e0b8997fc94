import type { Caller } from '../model/call.ts';
import type { JsonObject } from '../model/json.ts';
import { writeNotification } from '../protocol/message.ts';
import type { Channel } from './channel.ts';
import { HEARTBEAT_MS } from './limits.ts';
import { readmit, type Sender } from './sender.ts';
import type { Session } from './session.ts';
import type { Subscriptions } from './subscriptions.ts';
import type { Stream } from './workload.ts';

export const CHANGING_LISTS = ['tools', 'prompts', 'resources'] as const;

interface Listener {
  readonly lists: readonly (typeof CHANGING_LISTS)[number][];
  readonly subscriptions: Subscriptions;
  readonly send: (method: string, params?: JsonObject) => void;
  readonly onEnd: () => void;
}

/** Sends change notices for as long as the proxy is there and would still let the sender in. */
export function openNotices(sender: Sender, { lists, subscriptions, send, onEnd }: Listener): Stream {
  const { proxy, workload } = sender;
  let { rights } = sender.caller;
  let isOpen = true;
  const stream = { end };
  const release = workload.hold(stream, sender.caller.id);

  const announce = (list: string) => send(`notifications/${list}/list_changed`);

  function review(caller: Caller): void {
    if (!isOpen || caller.rights === rights) return;
    rights = caller.rights;
    subscriptions.review(proxy, caller);
    lists.forEach(announce);
  }

  function end(): void {
    if (!isOpen) return;
    isOpen = false;
    subscriptions.onUpdate = undefined;
    clearInterval(timer);
    unwatch();
    release();
    onEnd();
  }

  // Keys and tokens expire with no event.
  const check = () => readmit(sender, review, end);
  const timer = setInterval(check, HEARTBEAT_MS).unref();
  const unwatch = proxy.watch((event) => {
    if (event === 'closed') end();
    else if (event === 'access') check();
    else if (lists.includes(event)) announce(event);
  });
  subscriptions.review(proxy, sender.caller);
  subscriptions.onUpdate = (params) => send('notifications/resources/updated', params);
  // The rules may have changed since the sender was let in.
  check();
  return stream;
}

/** A legacy session's one stream of notices. A new one replaces the last, whose connection may be dead without a sign. */
export async function openSessionStream(sender: Sender, session: Session, channel: Channel): Promise<Stream> {
  const { capabilities } = await sender.proxy.describe();
  session.stream?.end();
  session.stream = openNotices(sender, {
    lists: CHANGING_LISTS.filter((list) => capabilities[list]),
    subscriptions: session.subscriptions,
    send: (method, params) => channel.send(writeNotification(method, params)),
    onEnd() {
      session.stream = undefined;
      channel.end();
    },
  });
  return session.stream;
}
