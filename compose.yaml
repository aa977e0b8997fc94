# Two nodes that share one Valkey: see docs/deployment.md.
x-node: &node
  build: .
  init: true
  restart: unless-stopped
  environment:
    PEGBOARD_ADMIN_SECRET: ${PEGBOARD_ADMIN_SECRET:?set it to a long random value}
    REDIS_URL: redis://valkey:6379
  configs:
    - { source: pegboard, target: /gateway/pegboard.yaml }
  depends_on:
    valkey: { condition: service_healthy }

services:
  node-1:
    <<: *node
    ports: ['127.0.0.1:8081:8080']
  node-2:
    <<: *node
    ports: ['127.0.0.1:8082:8080']
  valkey:
    image: valkey/valkey:9-alpine
    # A save is on disk before it is acknowledged.
    command: [valkey-server, --appendonly, 'yes', --appendfsync, always]
    restart: unless-stopped
    volumes: ['valkey:/data']
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s

configs:
  pegboard:
    content: |
      redis: $${REDIS_URL}
      auth: keys

volumes:
  valkey:
