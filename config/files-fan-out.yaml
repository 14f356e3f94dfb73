# Sends each file that arrives to two systems, neither of which waits for the other.
#
# The exchange is a fanout, bound to the queues of the last two routes.
database:
  url: ${SIDING_DATABASE:-postgresql://siding@db/siding}
x-rabbitmq: &rabbitmq
  url: ${RABBITMQ_URL:-amqp://siding@mq/erp}
routes:
  - name: inbound
    source:
      files:
        directory: ${INBOUND:-/srv/in}
        archive: ${ARCHIVE:-/srv/done}
    group_by: header:file-name
    target:
      rabbitmq:
        <<: *rabbitmq
        exchange: ${FILES_EXCHANGE:-files}
  - name: to-erp
    source:
      rabbitmq:
        <<: *rabbitmq
        queues: ["${ERP_QUEUE:-files-erp}"]
    group_by: header:file-name
    target:
      http:
        url: ${ERP_URL:-https://erp.example.com/files}/{header:file-name}
        method: PUT
  - name: to-warehouse
    source:
      rabbitmq:
        <<: *rabbitmq
        queues: ["${WAREHOUSE_QUEUE:-files-warehouse}"]
    group_by: header:file-name
    target:
      files:
        directory: ${WAREHOUSE:-/srv/warehouse}
        name: "{header:file-name}"
