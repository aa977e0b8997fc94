import type { Log } from '../../io/log.ts';
import type { Gateway } from '../../model/gateway.ts';

/** Logs one line for each call, until the returned function is called. */
export const logCalls = (gateway: Pick<Gateway, 'onCall'>, log: Log): (() => void) =>
  gateway.onCall((record) =>
    log.info('call', {
      proxy: record.proxy,
      caller: record.caller,
      tool: record.tool,
      source: record.source,
      outcome: record.outcome,
      upstreamStatus: record.upstreamStatus,
      durationMs: Math.round(record.durationMs * 10) / 10,
      requestBytes: record.requestBytes,
      replyBytes: record.replyBytes,
    }),
  );
