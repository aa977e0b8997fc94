import { SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { describe, expect, onTestFinished, test } from 'vitest';
import { traceCall } from '../../src/gateway/telemetry/trace.ts';
import { OWNER } from '../../src/model/call.ts';
import { readTraceContext } from '../../src/protocol/trace-context.ts';
import { recordOf, SPAN_ID, TRACE_ID, TRACEPARENT } from './support.ts';

function traced({ meta, headers }, record = recordOf()) {
  const call = { caller: OWNER, parentTrace: readTraceContext(meta) ?? readTraceContext(headers) };
  traceCall('support', 'get_order', call)?.(record);
  return call.trace;
}

describe('without an SDK', () => {
  test('context passes through, from _meta before the headers', () => {
    const headers = { traceparent: TRACEPARENT.replace(/01$/, '00'), tracestate: 'a=1 , ,b@c=x y' };
    expect(traced({ headers })).toEqual({ ...headers, tracestate: 'a=1,b@c=x y' });
    expect(traced({ headers, meta: { traceparent: TRACEPARENT } })).toEqual({ traceparent: TRACEPARENT });
    expect(traced({})).toBeUndefined();
  });

  test('a later version is read as version 00', () => {
    expect(traced({ meta: { traceparent: `cc${TRACEPARENT.slice(2)}-more` } })).toEqual({
      traceparent: TRACEPARENT,
    });
  });

  test.each([
    7,
    `${TRACEPARENT}\r\nx-admin: 1`,
    `${TRACEPARENT}\n`,
    `${TRACEPARENT}-more`,
    `ff${TRACEPARENT.slice(2)}`,
    TRACEPARENT.toUpperCase(),
    TRACEPARENT.replace(TRACE_ID, '0'.repeat(32)),
    TRACEPARENT.replace(SPAN_ID, '0'.repeat(16)),
  ])('the traceparent %j is dropped', (traceparent) => {
    expect(traced({ meta: { traceparent, tracestate: 'a=1' } })).toBeUndefined();
  });

  test.each([{}, 'a=1\r\nx: y', 'A=1', 'a=é', 'a', 'a=1=2', 'a=1,'.repeat(33), `a=${'x'.repeat(257)}`])(
    'bad tracestate %# is dropped alone',
    (tracestate) => {
      expect(traced({ meta: { traceparent: TRACEPARENT, tracestate } })).toEqual({
        traceparent: TRACEPARENT,
      });
    },
  );
});

describe('with an SDK', () => {
  function registerSdk() {
    const exporter = new InMemorySpanExporter();
    trace.setGlobalTracerProvider(
      new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
    );
    onTestFinished(() => trace.disable());
    return exporter;
  }

  test("a span stands between the caller's and the upstream's", () => {
    const exporter = registerSdk();
    const sent = traced({ meta: { traceparent: TRACEPARENT, tracestate: 'a=1' } });
    const [span] = exporter.getFinishedSpans();
    expect(sent).toEqual({
      traceparent: `00-${TRACE_ID}-${span.spanContext().spanId}-01`,
      tracestate: 'a=1',
    });
    expect(span).toMatchObject({
      name: 'tools/call get_order',
      kind: SpanKind.SERVER,
      parentSpanContext: { spanId: SPAN_ID },
      status: { code: SpanStatusCode.UNSET },
      attributes: {
        'gen_ai.tool.name': 'get_order',
        'pegboard.proxy': 'support',
        'pegboard.source': 'orders',
      },
    });
  });

  test("a call without context starts a trace, and an unknown tool's name stays out of it", () => {
    const exporter = registerSdk();
    const sent = traced({}, recordOf({ tool: undefined, outcome: 'unknown' }));
    const [span] = exporter.getFinishedSpans();
    expect(sent.traceparent).toContain(span.spanContext().traceId);
    expect(span).toMatchObject({ name: 'tools/call', status: { code: SpanStatusCode.ERROR } });
    expect(JSON.stringify(span.attributes)).not.toContain('get_order');
  });
});
