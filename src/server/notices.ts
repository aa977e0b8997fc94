import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../model/call.ts';
import type { JsonObject } from '../model/json.ts';
import type { ListKind, Proxy } from '../model/proxy.ts';
import { writeNotification } from '../protocol/message.ts';
import type { Channel } from './channel.ts';
import { HEARTBEAT_MS } from './limits.ts';
import { readmit, type Sender } from './sender.ts';
import type { Session } from './session.ts';
import type { Subscriptions } from './subscriptions.ts';
import type { Stream } from './workload.ts';

export const CHANGING_LISTS = ['tools', 'prompts', 'resources'] as const;
type ChangingList = (typeof CHANGING_LISTS)[number];

interface Listener {
  /** The request that opened the stream, if one did. */
  readonly method?: string;
  readonly lists: readonly ChangingList[];
  readonly subscriptions: Subscriptions;
  readonly send: (method: string, params?: JsonObject) => void;
  readonly onEnd: () => void;
}

/** Every reload makes new rights, and most leave a caller's lists as they were. */
async function looksDifferent(
  proxy: Proxy,
  list: ChangingList,
  before: Caller,
  after: Caller,
): Promise<boolean> {
  const kinds: ListKind[] = list === 'resources' ? [list, 'resourceTemplates'] : [list];
  const seenBy = (caller: Caller) =>
    Promise.all(kinds.map((kind) => proxy.list(kind, caller))).catch(() => []);
  const [old, now] = await Promise.all([seenBy(before), seenBy(after)]);
  return !isDeepStrictEqual(old, now);
}

/** Sends change notices for as long as the proxy is there and would still let the sender in. */
export function openNotices(sender: Sender, { method, lists, subscriptions, send, onEnd }: Listener): Stream {
  const { proxy, workload } = sender;
  let { caller } = sender;
  let isOpen = true;
  const stream = { end };
  const release = workload.hold(stream, caller.id);

  function announce(list: ChangingList): void {
    if (isOpen) send(`notifications/${list}/list_changed`);
  }

  function review(next: Caller): void {
    const previous = caller;
    if (!isOpen || next.rights === previous.rights) return;
    if (method !== undefined && !next.rights.allowsMethod(method)) return end();
    caller = next;
    subscriptions.review(proxy, next);
    for (const list of lists) {
      void looksDifferent(proxy, list, previous, next).then((isChanged) => isChanged && announce(list));
    }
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
  subscriptions.review(proxy, caller);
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
