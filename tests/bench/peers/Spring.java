import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/** Spring Kafka with a thread for each partition. Its argument is "blocking", or "topics" for retry topics. */
@EnableKafka
class Spring {
    static class Blocking {
        @KafkaListener(topics = "${topic}")
        void take(ConsumerRecord<String, byte[]> record) {
            Setup.deliver(record.value());
        }
    }

    static class WithRetryTopics {
        @RetryableTopic(kafkaTemplate = "template", retryTopicSuffix = "-retry-${group}", dltTopicSuffix = "-dlt-${group}",
                concurrency = "1", autoStartDltHandler = "false")
        @KafkaListener(topics = "${topic}")
        void take(ConsumerRecord<String, byte[]> record) {
            Setup.deliver(record.value());
        }
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<String, byte[]> kafkaListenerContainerFactory() {
        var factory = new ConcurrentKafkaListenerContainerFactory<String, byte[]>();
        factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(Setup.consumerSettings()));
        factory.setConcurrency(Setup.PARTITIONS);
        factory.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(1000, FixedBackOff.UNLIMITED_ATTEMPTS)));
        factory.getContainerProperties().setSyncCommits(false);
        return factory;
    }

    @Bean
    KafkaTemplate<String, byte[]> template() {
        return new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(
                Map.of("bootstrap.servers", Setup.BROKERS), new StringSerializer(), new ByteArraySerializer()));
    }

    @Bean
    KafkaAdmin admin() {
        return new KafkaAdmin(Map.of("bootstrap.servers", Setup.BROKERS));
    }

    @Bean
    TaskScheduler scheduler() {
        return new ThreadPoolTaskScheduler();
    }

    public static void main(String[] arguments) {
        new AnnotationConfigApplicationContext(
                Spring.class, arguments[0].equals("blocking") ? Blocking.class : WithRetryTopics.class);
    }
}
