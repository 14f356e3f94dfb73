# A commented configuration. Numbers are the defaults; docs/configuration.md has every key and its range.
# Check a file with: siding check -c FILE

database:
  url: postgresql://siding@db/erp # any libpq connection string; ${NAME} and ${file:PATH} keep secrets out
  timeout: 10s # of silence, after which a connection counts as dead

admin:
  listen: 127.0.0.1:8420 # the console, /metrics, /healthz and /readyz; leave it out, and no port is opened

log:
  format: text # or json
  level: info # debug, info, warning or error

routes:
  # JSON orders from Kafka, in order for each customer.
  - name: orders
    source:
      kafka:
        brokers: kafka-1:9092,kafka-2:9092
        topics: [orders]
        consumer_group: siding-orders # the default is siding-NAME; a new group starts at the earliest offset
        properties: # passed to librdkafka; those that would break a promise are refused
          client.id: siding
    group_by: json:/customer/id # the default for Kafka is key
    missing_key: block # park a message with no key for a person; unordered sends it by itself
    target:
      http:
        url: https://erp.example.com/orders
        method: POST
        timeout: 10s
        headers:
          Authorization: "Bearer ${ERP_TOKEN:-change-me}"
        # tls: {ca: ca.pem, cert: client.pem, key: client.key} # relative to this file
    concurrency: 64 # groups in flight, per process
    buffer: 64MiB # of messages held in memory
    retry:
      attempts: 10 # counts the first try; then the group is blocked
      backoff: 1s
      multiplier: 2
      max_backoff: 5m
      immediate: 0 # quick tries in memory before a message is parked
    drain: continuous # or scheduled: a group that failed waits for `siding drain`
    lease: 5s
    outage:
      probe_every: 5s
    limits:
      message_bytes: 16MiB # a larger message is parked as blocked
      # parked_messages: 1000000 # at this or the next, intake pauses
      # parked_bytes: 10GiB
      # parked_age: 30d # an older message moves to the history, undelivered

  # XML invoices from RabbitMQ, in order for each account of each tenant.
  - name: invoices
    source:
      rabbitmq:
        url: "amqp://siding:${MQ_PASSWORD:-change-me}@mq/billing"
        queues: [invoices]
        prefetch: 1000 # per queue
        heartbeat: 10s
        ack_within: 30s # a message that has waited this long is parked, so that it can be acknowledged
        recovery_wait: 5s # before subscribing after a fault; only quorum queues need it
        dropped_messages: stop # or accept, if the queue is meant to drop some by a TTL or a length limit
        mixed_priorities: stop # or accept, if a group's messages may overtake each other by priority
    namespaces:
      inv: urn:example:invoice
    group_by: # a list makes a compound key
      - header:tenant
      - xpath:/inv:Invoice/inv:Account/@id
    target:
      http:
        url: https://billing.example.com/invoices
    rate_limit: 200/s # there is none by default
    maintenance: # nothing is sent in these windows; there are none by default
      - {from: "01:00", to: "03:30", days: [sun], timezone: Europe/Berlin}
