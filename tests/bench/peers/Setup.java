import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** What every peer is given, as system properties, and the one way in which all of them post. */
final class Setup {
    static final String BROKERS = System.getProperty("brokers");
    static final String TOPIC = System.getProperty("topic");
    static final int CONCURRENCY = Integer.getInteger("concurrency");
    static final int PARTITIONS = Integer.getInteger("partitions");

    private static final URI URL = URI.create(System.getProperty("url"));
    private static final HttpHost HOST = HttpHost.create(URL);
    // The minimal client has no redirects, cookies or retries.
    private static final CloseableHttpClient CLIENT = HttpClients.createMinimal(
            PoolingHttpClientConnectionManagerBuilder.create().setMaxConnTotal(1000).setMaxConnPerRoute(1000).build());

    private Setup() {}

    /** Has no stack trace, which would only cost time. */
    static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;

        Refused() {
            super("refused", null, false, false);
        }
    }

    static Map<String, Object> consumerSettings() {
        return new HashMap<>(Map.of(
                "bootstrap.servers", BROKERS,
                "group.id", System.getProperty("group"),
                "auto.offset.reset", "earliest",
                "enable.auto.commit", false,
                "session.timeout.ms", 6000,
                "heartbeat.interval.ms", 1000,
                "key.deserializer", StringDeserializer.class,
                "value.deserializer", ByteArrayDeserializer.class));
    }

    static boolean isAccepted(byte[] body) {
        ClassicHttpRequest request = new BasicClassicHttpRequest("POST", HOST, URL.getPath());
        request.setEntity(new ByteArrayEntity(body, ContentType.APPLICATION_JSON));
        try {
            return CLIENT.execute(HOST, request, HttpResponse::getCode) == 200;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static void deliver(byte[] body) {
        if (!isAccepted(body)) {
            throw new Refused();
        }
    }
}
