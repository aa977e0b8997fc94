openapi: 3.1.0
info: { title: Orders, version: '1' }
servers:
  - url: http://127.0.0.1:3000
paths:
  /orders:
    get:
      operationId: search
      summary: Search the orders
      parameters:
        - { name: query, in: query, schema: { type: string } }
      responses:
        '200': { description: The orders that match }
  /orders/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getOrder
      summary: Get one order
      responses:
        '200': { description: The order }
    put:
      operationId: putOrder
      summary: Replace an order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                id: { type: string, description: The id that it has from now on }
                note: { type: string }
      responses:
        '200': { description: The order }
