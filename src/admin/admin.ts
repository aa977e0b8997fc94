import type { IncomingMessage, ServerResponse } from 'node:http';
import { createMetrics } from '../gateway/telemetry/metrics.ts';
import { once } from '../io/lazy.ts';
import type { Log } from '../io/log.ts';
import { messageOf } from '../model/diagnostic.ts';
import type { Gateway } from '../model/gateway.ts';
import { recordCalls } from './recent-calls.ts';

export interface AdminOptions {
  gateway: Gateway;
  log: Log;
  /** Asked on every request, since a reload may change it. Without one the admin API is off. */
  secret: () => string | undefined;
}

const OURS = /^\/(?:tyk\/|admin\/|console(?:[/?]|$)|metrics(?:\?|$))/;

/** Takes the requests for the admin API, the console and the metrics. Only the counting starts before the first. */
export function createAdminRoutes(
  options: AdminOptions,
): (request: IncomingMessage, response: ServerResponse) => boolean {
  const { gateway, log } = options;
  const admin = { ...options, metrics: createMetrics(gateway), recentCalls: recordCalls(gateway) };
  const load = once(() => import('./handle.ts'));
  return (request, response) => {
    if (!OURS.test(request.url ?? '')) return false;
    load()
      .then(({ handle }) => handle(admin, request, response))
      .catch((error: unknown) => {
        log.error(`The admin API could not answer: ${messageOf(error)}`);
        response.destroy();
      });
    return true;
  };
}
