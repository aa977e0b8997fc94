import { MiB } from '../model/limits.ts';

// What one process holds for its clients. docs/protocol.md says what happens at each limit.

export const MAX_CONNECTIONS = 30_000;
export const MAX_SESSIONS = 30_000;
export const MAX_ENDED_SESSIONS = 100_000;
export const MAX_STREAMS = 10_000;
export const MAX_CALLS = 10_000;
export const MAX_BATCH = 100;
/** For one session or stream. */
export const MAX_SUBSCRIPTIONS = 1000;
/** Questions that one call has open with its client, and the rounds in which it may ask. */
export const MAX_QUESTIONS = 32;
export const MAX_ROUNDS = 10;

/** The official stdio client hangs up at 10 MiB, and some clients read only the first page. */
export const MAX_PAGE_BYTES = 4 * MiB;
/** The requests of all calls in flight. Small ones are let in regardless. */
export const MAX_CALL_BYTES = 256 * MiB;
export const SMALL_BYTES = 16 * 1024;
/** Requests half received and answers half sent, on all connections. */
export const MAX_TRANSIT_BYTES = 256 * MiB;
/** What one stream may have unsent. */
export const MAX_BACKLOG_BYTES = 16 * MiB;

export const HEARTBEAT_MS = 10_000;
/** For a client to send its request, or to take an answer that is waiting. */
export const TRANSIT_MS = 60_000;
export const QUESTION_MS = 10 * 60_000;
export const SESSION_IDLE_MS = 60 * 60_000;
export const SESSION_LIFE_MS = 30 * 24 * 60 * 60_000;
/** Container runtimes wait 10 s before they kill. */
export const DRAIN_MS = 8000;
