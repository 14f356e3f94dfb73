# Keeps a table at the newest version of each customer, however often the topic is replayed.
#
#     create table customers (id bigint primary key, name text, version bigint not null default 0);
#
# A record is {"id": 42, "name": "Acme", "version": 7}, with the id as its key. An older or repeated version
# matches no row, and counts as delivered. So does a tombstone, whose values are all null.
database:
  url: ${SIDING_DATABASE:-postgresql://siding@db/siding}
routes:
  - name: customers
    source:
      kafka:
        brokers: ${KAFKA_BROKERS:-kafka-1:9092}
        topics: ["${CUSTOMERS_TOPIC:-customers}"]
        consumer_group: ${CUSTOMERS_CONSUMER_GROUP:-siding-customers}
    target:
      sql:
        url: ${SHOP_DATABASE_URL:-postgresql://siding@db/shop}
        # This updates customers that the table has. docs/targets/sql.md shows how to insert new ones too.
        statement: update customers set version = $2, name = $3 where id = $1 and version < $2
        parameters: ["json:/id", "json:/version", "json:/name"]
        on_no_rows: success
