# Sends SOAP envelopes from a queue to an ERP, and parks a customer with the fault's own text.
database:
  url: ${SIDING_DATABASE:-postgresql://siding@db/siding}
routes:
  - name: orders
    source:
      rabbitmq:
        url: ${RABBITMQ_URL:-amqp://siding@mq/erp}
        queues: ["${ORDERS_QUEUE:-orders}"]
    namespaces:
      soap11: http://schemas.xmlsoap.org/soap/envelope/
      soap12: http://www.w3.org/2003/05/soap-envelope
      erp: urn:example:erp
    group_by: xpath://erp:Order/erp:Customer
    target:
      http:
        url: ${ERP_URL:-https://erp.example.com/soap/orders}
        headers:
          Content-Type: text/xml; charset=utf-8
          SOAPAction: '"urn:example:erp/CreateOrder"'
        responses:
          # Of an MTOM answer, these read the envelope. A 200 that they cannot read waits for a person.
          # A fault that blames the message needs a person. Any other is tried again.
          - when: {by: "xpath://soap11:Fault/faultcode", matches: '(^|:)Client(\.|$)'}
            is: permanent
            error: xpath://soap11:Fault/faultstring
          - when: {by: "xpath://soap11:Fault/faultcode"}
            is: transient
            error: xpath://soap11:Fault/faultstring
          - when: {by: "xpath://soap12:Fault/soap12:Code/soap12:Value", matches: '(^|:)Sender$'}
            is: permanent
            error: xpath://soap12:Reason/soap12:Text
          - when: {by: "xpath://soap12:Fault/soap12:Code/soap12:Value"}
            is: transient
            error: xpath://soap12:Reason/soap12:Text
          # A business error inside a 200.
          - status: 200
            when: {by: "xpath://erp:Return/erp:Type", in: [E, A]}
            is: permanent
            error: xpath://erp:Return/erp:Message
