# What `./dev demo` runs: orders from a RabbitMQ queue to an HTTP service, in order for each customer.
database:
  url: ${DEMO_DATABASE_URL}
admin:
  listen: ${DEMO_CONSOLE:-127.0.0.1:8420}
routes:
  - name: orders
    source:
      rabbitmq:
        url: ${DEMO_RABBITMQ_URL}
        queues: [orders]
    group_by: json:/customer
    target:
      http:
        url: ${DEMO_TARGET_URL}
        timeout: 5s
    retry: {attempts: 5, backoff: 1s}
    # A group that failed waits for `siding drain`. Without this line, `siding run` drains it by itself.
    drain: scheduled
