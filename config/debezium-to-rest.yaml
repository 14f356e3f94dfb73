# Turns a Debezium change stream into ordered PUTs and DELETEs.
#
# By default the connector wraps each key and value with its schema: the key is {"schema": ..., "payload": {"id": 42}},
# and the value {"schema": ..., "payload": {"op": "u", "after": {...}, ...}}. If your converters have
# schemas.enable=false, take /payload out of the four pointers below.
database:
  url: ${SIDING_DATABASE:-postgresql://siding@db/siding}
routes:
  - name: customers
    source:
      kafka:
        brokers: ${KAFKA_BROKERS:-kafka-1:9092}
        topics: ["${CUSTOMERS_TOPIC:-shop.public.customers}"]
        consumer_group: ${CUSTOMERS_CONSUMER_GROUP:-siding-customers}
    group_by: key:json:/payload/id
    filter: {by: json:/payload/op, in: [r, c, u, d]}   # snapshot, create, update, delete
    tombstones: drop                                   # the delete has come just before
    target:
      http:
        url: ${CRM_URL:-https://crm.example.com}/customers/{group}
        method: {by: json:/payload/op, map: {d: DELETE}, default: PUT}
        body: json:/payload/after
        responses:
          - {status: 404, method: DELETE, is: success}
        oauth2:
          token_url: ${CRM_TOKEN_URL:-https://login.example.com/token}
          client_id: siding
          client_secret: ${CRM_CLIENT_SECRET}
