import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.axonframework.common.jdbc.ConnectionWrapperFactory;
import org.axonframework.common.transaction.NoTransactionManager;
import org.axonframework.eventhandling.EventMessage;
import org.axonframework.eventhandling.GenericEventMessage;
import org.axonframework.eventhandling.deadletter.jdbc.GenericDeadLetterTableFactory;
import org.axonframework.eventhandling.deadletter.jdbc.JdbcSequencedDeadLetterQueue;
import org.axonframework.messaging.deadletter.Decisions;
import org.axonframework.messaging.deadletter.GenericDeadLetter;
import org.axonframework.serialization.json.JacksonSerializer;

/**
 * Axon's JDBC sequenced dead-letter queue, called as its event processors call it, with no limit on its size. Its
 * argument is "park" or "drain". Parking commits once for each poll, and draining after each letter.
 */
final class Axon {
    private static final int THREADS = 4;

    private Axon() {}

    private interface Work {
        void run(JdbcSequencedDeadLetterQueue<EventMessage<?>> queue, Connection connection) throws SQLException;
    }

    private static JdbcSequencedDeadLetterQueue<EventMessage<?>> queueOn(Connection connection) {
        Connection kept = ConnectionWrapperFactory.wrap(connection, new ConnectionWrapperFactory.ConnectionCloseHandler() {
            @Override
            public void close(Connection unused) {}

            @Override
            public void commit(Connection unused) {}
        });
        JacksonSerializer serializer = JacksonSerializer.defaultSerializer();
        return JdbcSequencedDeadLetterQueue.<EventMessage<?>>builder()
                .processingGroup("orders")
                .connectionProvider(() -> kept)
                .transactionManager(NoTransactionManager.INSTANCE)
                .genericSerializer(serializer)
                .eventSerializer(serializer)
                .maxSequences(Integer.MAX_VALUE)
                .maxSequenceSize(Integer.MAX_VALUE)
                .build();
    }

    private static void connected(Work work) {
        try (Connection connection = DriverManager.getConnection(System.getProperty("database"))) {
            work.run(queueOn(connection), connection);
        } catch (SQLException error) {
            throw new IllegalStateException(error);
        }
    }

    private static void createTable(JdbcSequencedDeadLetterQueue<EventMessage<?>> queue, Connection connection) {
        queue.createSchema(new GenericDeadLetterTableFactory() {
            @Override
            protected String serializedDataType() {
                return "bytea";
            }
        });
    }

    private static void park(JdbcSequencedDeadLetterQueue<EventMessage<?>> queue, Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        try (var consumer = new KafkaConsumer<String, byte[]>(Setup.consumerSettings())) {
            consumer.subscribe(List.of(Setup.TOPIC));
            while (true) {
                for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                    EventMessage<?> event = new GenericEventMessage<>(record.value());
                    if (!queue.enqueueIfPresent(record.key(), () -> new GenericDeadLetter<>(record.key(), event))
                            && !Setup.isAccepted(record.value())) {
                        queue.enqueue(record.key(), new GenericDeadLetter<>(record.key(), event, new Setup.Refused()));
                    }
                }
                connection.commit();
                consumer.commitAsync();
            }
        }
    }

    private static void drain(JdbcSequencedDeadLetterQueue<EventMessage<?>> queue, Connection connection) {
        boolean found = true;
        while (found) {
            found = queue.process(letter -> Setup.isAccepted((byte[]) letter.message().getPayload())
                    ? Decisions.evict() : Decisions.requeue(new Setup.Refused()));
        }
    }

    public static void main(String[] arguments) {
        boolean parks = arguments[0].equals("park");
        if (!parks) {
            connected(Axon::drain); // Several threads were seen to send letters twice.
            return;
        }
        connected(Axon::createTable);
        for (int i = 0; i < THREADS; i++) {
            new Thread(() -> connected(Axon::park)).start();
        }
    }
}
