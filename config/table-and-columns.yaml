# Sends one document for a table, once the table, all its columns and all their links have come, in any order.
#
#     {"type": "table", "id": "t1", "name": "invoices", "column_count": 2}
#     {"type": "column", "id": "c1", "name": "amount"}
#     {"type": "link", "table_id": "t1", "column_id": "c1"}
#
# The target gets {"table": {...}, "columns": [{...}, {...}]}.
database:
  url: ${SIDING_DATABASE:-postgresql://siding@db/siding}
routes:
  - name: tables
    source:
      kafka:
        brokers: ${KAFKA_BROKERS:-kafka-1:9092}
        topics: ["${METADATA_TOPIC:-metadata}"]
        consumer_group: ${METADATA_CONSUMER_GROUP:-siding-tables}
    order:
      assemble:
        count: json:/column_count
        timeout: 10m
        linked:
          by: json:/type
          parent: {is: table, id: "json:/id", as: table}
          child: {is: column, id: "json:/id", as: columns}
          link: {is: link, parent: "json:/table_id", child: "json:/column_id"}
          orphan_timeout: 24h
    target:
      http:
        url: ${CATALOG_URL:-https://catalog.example.com/tables}
