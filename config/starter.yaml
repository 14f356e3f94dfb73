# Siding's configuration. For completion in an editor: siding generate schema > siding.schema.json
# yaml-language-server: $schema=siding.schema.json
#
# ${NAME} reads the environment, ${NAME:-default} has a default, and ${file:PATH} reads a secret file.

database:
  url: ${SIDING_DATABASE:-postgresql://siding@localhost/siding} # where failed messages wait

admin:
  listen: 127.0.0.1:8420 # the console, /metrics, /healthz and /readyz

routes:
  - name: orders

    source: # exactly one kind; there are also inbox, http, pull and files
      kafka:
        brokers: ${KAFKA_BROKERS:-localhost:9092}
        topics: ["${TOPIC:-orders}"]
      # rabbitmq:
      #   url: amqp://siding:${MQ_PASSWORD}@localhost/
      #   queues: [orders]

    # Messages with the same value go in order, and others in parallel. Also: key, header:NAME, xpath:EXPR.
    # Try it with: siding check --sample order.json
    group_by: json:/customer

    target: # exactly one kind; there are also kafka, rabbitmq, sql and files
      http:
        url: ${TARGET_URL:-http://localhost:8080/orders}
        timeout: 10s
        # headers: {Authorization: "Bearer ${ERP_TOKEN}"}

    # A message that keeps failing blocks its own group, until a person fixes or skips it.
    retry: {attempts: 10, backoff: 1s, max_backoff: 5m}

    # Tell somebody when that happens:
    # notify:
    #   webhook: {url: "${CHAT_WEBHOOK_URL}"}
