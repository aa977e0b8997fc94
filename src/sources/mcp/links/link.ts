import type { Call } from '../../../model/call.ts';
import type { Id } from '../../../protocol/message.ts';
import type { Failure } from '../failure.ts';
import type { Pending } from '../requests.ts';

/** The connection, as its link sees it. */
export interface Peer {
  /** The revision in use. Undefined until a legacy handshake has agreed on one. */
  readonly version: string | undefined;
  /** Takes a message or a batch. `origin` is the request on whose stream it came, where the transport tells. */
  receive(text: string, origin?: Pending): void;
  /** Fails one request, if it is still open. */
  fail(id: Id | null, failure: Failure): void;
  /** The link has ended for good. */
  lose(failure: Failure): void;
  /** Shakes hands again, because the server has forgotten its session. */
  renew(): Promise<void>;
  readonly events: {
    /** Something suggests that the server is gone. */
    onDoubt(): void;
    /** Notices may have been missed. */
    onGap(): void;
  };
}

/** One transport to a server. It carries text and knows little of what that says. */
export interface Link {
  readonly transport: 'stdio' | 'http' | 'sse';
  /** Whether a remote server can tell this link from another, and so may keep state for it. */
  readonly hasSession: boolean;
  /** Sends a request. Its answer or failure goes to the peer. */
  send(text: string, pending: Pending): void;
  /** Sends a notification or a response, with the credentials of `call`. Never rejects. */
  tell(text: string, call?: Call): Promise<void> | void;
  /** Opens the stream on which a legacy server speaks unasked, where that is a step of its own. */
  listen?(): Promise<void>;
  close(): Promise<void>;
}
