# Keeps events while Kafka is down, and republishes them in order when it is back.
#
# Applications publish to a RabbitMQ queue, with the customer as the routing key. During an outage, what Siding has
# in hand waits in the error table and the rest in the queue. Nothing needs releasing afterwards.
database:
  url: ${SIDING_DATABASE:-postgresql://siding@db/siding}
routes:
  - name: events
    source:
      rabbitmq:
        url: ${RABBITMQ_URL:-amqp://siding@mq/erp}
        queues: ["${EVENTS_QUEUE:-events}"]
    group_by: key
    target:
      kafka:
        brokers: ${KAFKA_BROKERS:-kafka-1:9092}
        topic: ${EVENTS_TOPIC:-events}
        timeout: 5s
        timestamp: now   # or the topic's retention would count the outage
