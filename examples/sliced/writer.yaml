# The slice that changes orders, at /writer/mcp.
x-tyk-api-gateway:
  info: { id: writer, name: Change orders, state: { active: true } }
  server:
    listenPath: { value: /writer/, strip: true }
  upstream:
    url: tyk://orders/mcp
  middleware:
    mcpTools:
      cancel_order:
        rateLimit: { enabled: true, rate: 10, per: 1m }

x-tyk-mcp-server:
  primitives:
    # Slices may share a name, as long as it means the same operation.
    - source: { operationId: getOrder }
      name: get_order
      allow: true
    # The path and the body both have an `id`, so one of them needs another name.
    - source: { operationId: updateOrder }
      name: update_order
      parameters:
        - { param: id, name: order_id, description: The order to change. }
      allow: true
    # An operation without an operationId is selected by its method and path.
    - source: { method: POST, path: '/orders/{id}/cancel' }
      name: cancel_order
      description: Cancel an order that has not shipped yet.
      annotations: { idempotentHint: true }
      allow: true
