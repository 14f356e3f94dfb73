x-shared: &shared
  target: {http: {url: "https://erp/", method: PUT, timeout: 1s, headers: {A: "${SECRET}"}, tls: {ca: ca.pem}}}
  retry: {attempts: 3, backoff: 1s, multiplier: 1.5, max_backoff: 5m, immediate: 1}
database: {url: "host=db", timeout: 5s}
admin: {listen: "[::1]:8420"}
log: {format: json, level: debug}
routes:
  - <<: *shared
    name: a
    source: {kafka: {brokers: "k:9092,l", topics: [t, u], consumer_group: g, properties: {fetch.min.bytes: 1}}}
    maintenance: {from: "1:00", to: "24:00", days: [sun], timezone: Europe/Berlin}
    limits: {message_bytes: 1MiB, parked_messages: 5, parked_bytes: 1GB, parked_age: 30d}
  - <<: [*shared]
    name: b
    source: {rabbitmq: {url: "amqp://u:p@mq/v", queues: q, prefetch: 5, heartbeat: 2s, ack_within: 30m}}
    group_by: [json:/a, "xpath://o:b"]
    namespaces: {o: "urn:o"}
    rate_limit: 5/m
    drain: scheduled
