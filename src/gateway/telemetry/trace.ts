import type * as Api from '@opentelemetry/api';
import { lazy } from '../../io/lazy.ts';
import { VERSION } from '../../io/version.ts';
import type { Call, TraceContext } from '../../model/call.ts';
import type { CallRecord } from '../../model/proxy.ts';
import { readTraceContext } from '../../protocol/trace-context.ts';

const api = lazy<typeof Api>('@opentelemetry/api');

/** Where every copy of the API keeps what the host has registered. Looking there saves importing it. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');
const host = globalThis as { [REGISTRY]?: { trace?: unknown } };

const METHOD = 'tools/call';

/** The caller's span, or else the one that the host is in. */
function parentOf(incoming: TraceContext | undefined): Api.Context {
  const { context, trace, createTraceState } = api();
  if (!incoming) return context.active();
  const [, traceId = '', spanId = '', flags = ''] = incoming.traceparent.split('-');
  return trace.setSpanContext(context.active(), {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags, 16),
    traceState: createTraceState(incoming.tracestate),
    isRemote: true,
  });
}

function contextOf(span: Api.Span): TraceContext | undefined {
  const { traceId, spanId, traceFlags, traceState } = span.spanContext();
  return readTraceContext({
    traceparent: `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`,
    tracestate: traceState?.serialize(),
  });
}

function endSpan(span: Api.Span, record: CallRecord): void {
  // A name that is not in the catalog is the caller's text, and span names must be few.
  if (record.tool === undefined) span.updateName(METHOD);
  span.setAttributes({
    'gen_ai.tool.name': record.tool,
    'pegboard.source': record.source,
    'pegboard.caller': record.caller,
    'pegboard.outcome': record.outcome,
    'pegboard.upstream_status': record.upstreamStatus,
  });
  if (record.outcome !== 'ok') {
    span.setAttribute('error.type', record.outcome === 'error' ? 'tool_error' : record.outcome);
    span.setStatus({ code: api().SpanStatusCode.ERROR });
  }
  span.end();
}

/**
 * Sets `call.trace`, the context for the upstream. Where the host has registered an OpenTelemetry SDK, it also starts
 * a span, and gives the function that ends it.
 */
export function traceCall(
  proxy: string,
  tool: string,
  call: Call,
): ((record: CallRecord) => void) | undefined {
  const incoming = (call.trace = call.parentTrace);
  if (!host[REGISTRY]?.trace) return undefined;
  const attributes = {
    'mcp.method.name': METHOD,
    'gen_ai.operation.name': 'execute_tool',
    'pegboard.proxy': proxy,
  };
  const span = api()
    .trace.getTracer('pegboard', VERSION)
    .startSpan(`${METHOD} ${tool}`, { kind: api().SpanKind.SERVER, attributes }, parentOf(incoming));
  call.trace = contextOf(span) ?? incoming;
  return (record) => endSpan(span, record);
}
