import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.retry.annotation.Backoff;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/**
 * A Spring Kafka application that fails on every order, and runs until it is ended.
 *
 * <p>It reads the topic in the property "retried" with retry topics, and the one in "recovered" with a
 * recoverer. An order that says "busy" goes through TOPIC-retry, and any other straight to TOPIC-dlt. No retry
 * is made until TOPIC has had the record "end", so the busy ones are always overtaken.
 */
@EnableKafka
@Configuration(proxyBeanMethods = false)
public class FailingOrders {
    private static final Map<String, Object> CLIENT = Map.of(
            "bootstrap.servers", System.getProperty("brokers"),
            "auto.offset.reset", "earliest");

    private final Map<String, CountDownLatch> ends = new ConcurrentHashMap<>();

    public static void main(String[] arguments) {
        new AnnotationConfigApplicationContext(FailingOrders.class);
    }

    @Bean
    TaskScheduler scheduler() {
        return new ThreadPoolTaskScheduler();
    }

    @Bean
    KafkaTemplate<String, String> kafkaTemplate() {
        var text = new StringSerializer();
        return new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(CLIENT, text, text));
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory() {
        var text = new StringDeserializer();
        var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
        factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(CLIENT, text, text));
        return factory;
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<String, String> recovering(KafkaTemplate<String, String> template) {
        var recoverer = new DeadLetterPublishingRecoverer(template, (record, exception) -> {
            boolean again = record.value().toString().contains("busy") && !record.topic().endsWith("-retry");
            return new TopicPartition(System.getProperty("recovered") + (again ? "-retry" : "-dlt"), -1);
        });
        var factory = kafkaListenerContainerFactory();
        factory.setCommonErrorHandler(new DefaultErrorHandler(recoverer, new FixedBackOff(0, 0)));
        return factory;
    }

    @RetryableTopic(attempts = "3", backoff = @Backoff(1), exclude = IllegalArgumentException.class,
            autoCreateTopics = "false", autoStartDltHandler = "false")
    @KafkaListener(topics = "${retried}", groupId = "${retried}")
    public void withRetryTopics(ConsumerRecord<String, String> record) throws InterruptedException {
        fail(record);
    }

    @KafkaListener(topics = "${recovered}", groupId = "${recovered}", containerFactory = "recovering")
    @KafkaListener(topics = "${recovered}-retry", groupId = "${recovered}-retry", containerFactory = "recovering")
    public void withRecoverer(ConsumerRecord<String, String> record) throws InterruptedException {
        fail(record);
    }

    private void fail(ConsumerRecord<String, String> record) throws InterruptedException {
        CountDownLatch end = ends.computeIfAbsent(record.topic().replace("-retry", ""), t -> new CountDownLatch(1));
        if (record.value().equals("end")) {
            end.countDown();
            return;
        }
        if (record.topic().endsWith("-retry")) {
            end.await();
        }
        if (record.value().contains("busy")) {
            throw new IllegalStateException("the ledger is busy with booking " + (4700 + record.offset()));
        }
        throw new IllegalArgumentException("customer " + record.key() + " is unknown");
    }
}
