# Turns a Debezium change stream into ordered PUTs and DELETEs.
#
# The connector writes JSON without schemas: the key is {"id": 42}, and the value {"op": "u", "after": {...}, ...}.
# With schemas, each pointer starts with /payload.
database:
  url: ${SIDING_DATABASE_URL:-postgresql://siding@db/siding}
routes:
  - name: customers
    source:
      kafka:
        brokers: ${KAFKA_BROKERS:-kafka-1:9092}
        topics: ["${CUSTOMERS_TOPIC:-shop.public.customers}"]
        consumer_group: ${CUSTOMERS_CONSUMER_GROUP:-siding-customers}
    group_by: key:json:/id
    filter: {by: json:/op, in: [r, c, u, d]}   # snapshot, create, update, delete
    tombstones: drop                           # the delete has come just before
    target:
      http:
        url: ${CRM_URL:-https://crm.example.com}/customers/{group}
        method: {by: json:/op, map: {d: DELETE}, default: PUT}
        body: json:/after
        responses:
          - {status: 404, method: DELETE, is: success}
        oauth2:
          token_url: ${CRM_TOKEN_URL:-https://login.example.com/token}
          client_id: siding
          client_secret: ${CRM_CLIENT_SECRET}
