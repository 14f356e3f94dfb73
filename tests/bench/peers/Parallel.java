import io.confluent.parallelconsumer.PCRetriableException;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.util.List;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** Confluent Parallel Consumer in KEY order. A message that fails is tried again each second, and blocks its key. */
final class Parallel {
    private Parallel() {}

    public static void main(String[] arguments) {
        var options = ParallelConsumerOptions.<String, byte[]>builder()
                .consumer(new KafkaConsumer<>(Setup.consumerSettings()))
                .ordering(ParallelConsumerOptions.ProcessingOrder.KEY)
                .commitMode(ParallelConsumerOptions.CommitMode.PERIODIC_CONSUMER_ASYNCHRONOUS)
                .maxConcurrency(Setup.CONCURRENCY)
                .messageBufferSize(10_000)
                .build();
        ParallelStreamProcessor<String, byte[]> processor = ParallelStreamProcessor.createEosStreamProcessor(options);
        processor.subscribe(List.of(Setup.TOPIC));
        processor.poll(context -> {
            if (!Setup.isAccepted(context.value())) {
                throw new PCRetriableException("refused");
            }
        });
    }
}
