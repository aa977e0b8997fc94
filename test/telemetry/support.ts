export const recordOf = (rest = {}) => ({
  time: 0,
  proxy: 'support',
  caller: 'bot',
  tool: 'get_order',
  source: 'orders',
  outcome: 'ok',
  upstreamStatus: 200,
  durationMs: 3.14159,
  requestBytes: 100,
  replyBytes: 1000,
  ...rest,
});

export const TRACE_ID = '0af7651916cd43dd8448eb211c80319c';
export const SPAN_ID = '00f067aa0ba902b7';
export const TRACEPARENT = `00-${TRACE_ID}-${SPAN_ID}-01`;
