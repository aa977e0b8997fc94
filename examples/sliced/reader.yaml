# The read-only slice, at /reader/mcp. Its allow-list keeps out whatever the API gains later.
x-tyk-api-gateway:
  info: { id: reader, name: Read orders, state: { active: true } }
  server:
    listenPath: { value: /reader/, strip: true }
  upstream:
    url: tyk://orders/mcp

x-tyk-mcp-server:
  primitives:
    - source: { operationId: listOrders }
      name: list_orders
      allow: true
    - source: { operationId: getOrder }
      name: get_order
      allow: true
