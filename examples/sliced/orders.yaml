# The API. It is not served itself: the two proxies beside it are slices of it.
openapi: 3.0.3
info: { title: Orders, version: '1' }
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      parameters:
        - { name: status, in: query, schema: { type: string, enum: [open, shipped, cancelled] } }
      responses:
        '200': { description: The orders }
    delete:
      operationId: purgeOrders
      summary: Delete every order
      responses:
        '204': { description: Deleted }
  /orders/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getOrder
      summary: Read an order
      responses:
        '200': { description: The order }
    put:
      operationId: updateOrder
      summary: Change an order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                id: { type: string, description: A new id for the order }
                note: { type: string }
      responses:
        '200': { description: The order }
  /orders/{id}/cancel:
    post:
      summary: Cancel an order
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        '200': { description: The order }

x-tyk-api-gateway:
  info: { id: orders, name: Orders, state: { active: true } }
  server:
    listenPath: { value: /orders/, strip: true }
  upstream:
    url: http://127.0.0.1:3000
  middleware:
    operations:
      # No proxy can expose this one.
      purgeOrders:
        internal: { enabled: true }
