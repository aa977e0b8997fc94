import type { TraceContext } from '../model/call.ts';

// W3C Trace Context: https://www.w3.org/TR/trace-context/

/** No id may be all zeros, there is no version ff, and only versions after 00 may have more fields. */
const TRACEPARENT = /^(?!ff|00.{54})[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:$|-)/;
const TRACEPARENT_LENGTH = 55;
const MEMBER = /^[a-z\d][\w*/@-]{0,255}=[ -+\--<>-~]{1,256}$/;
const MAX_MEMBERS = 32;
const MAX_TRACESTATE_LENGTH = 2048;

function readTracestate(value: unknown): string | undefined {
  if (typeof value !== 'string' || value.length > MAX_TRACESTATE_LENGTH) return undefined;
  const members = value
    .split(',')
    .map((member) => member.trim())
    .filter(Boolean);
  const isValid = members.length <= MAX_MEMBERS && members.every((member) => MEMBER.test(member));
  return isValid ? members.join() : undefined;
}

/** The valid trace context in a request's `_meta` or headers. It is safe to send as headers. */
export function readTraceContext(carrier?: Readonly<Record<string, unknown>>): TraceContext | undefined {
  const value = carrier?.traceparent;
  if (typeof value !== 'string' || !TRACEPARENT.test(value)) return undefined;
  const traceparent = `00${value.slice(2, TRACEPARENT_LENGTH)}`;
  const tracestate = readTracestate(carrier?.tracestate);
  return tracestate ? { traceparent, tracestate } : { traceparent };
}
