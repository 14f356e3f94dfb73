#include "loading.h"

#include "base/memory.h"
#include "connectors/kafka/source/settings.h"
#include "connectors/rabbitmq/source/settings.h"

/* Puts each of `values` between `before` and `after`. */
static void assert_each_refused(const char *before, const char *const *values, const char *after,
                                const char *expected)
{
    for (; *values != NULL; values++) {
        char *text = string_format("%s%s%s", before, *values, after);
        assert_refused(text, expected);
        free(text);
    }
}

#define EACH(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(wrong_url_is_refused_without_its_password)
{
    assert_each_refused("database: {url: '",
                        EACH("postgresql://u:hunter2%zz@db", "postgresql://u:${SECRET}@[db", "hunter2",
                             "jdbc:postgresql://db?password=hunter2"),
                        "'}", "s.yaml:1: database.url: the value is not a libpq connection string");
    assert_each_refused(HEAD "  source: {rabbitmq: {queues: q, url: '",
                        EACH("http://u:hunter2@mq", "amqp://u:hunter2@mq:99999", "amqp://u:hunter2@mq/a/b",
                             "amqp://mq/v?heartbeat=1", "mq"),
                        "'}}", "source.rabbitmq.url: the value is not an AMQP URL");
    assert_each_refused(HEAD KAFKA "  target: {http: {url: '",
                        EACH("ftp://u:hunter2@erp", "erp/orders", "https://u:hunter2@erp:x/",
                             "https://erp/a b", "http:///orders", "https://", "https://{key}/",
                             "https://erp/${LINES}"),
                        "'}}", "s.yaml:5: route \"orders\": target.http.url: the value ");
}

TEST(trailing_slash_means_the_default_vhost)
{
    struct settings *settings =
        loaded(HEAD "  source: {rabbitmq: {url: 'amqp://u:p@mq/', queues: q}}\n" HTTP "  group_by: key");
    assert_string_equal(rabbitmq_source_of(&settings->routes[0])->url, "amqp://u:p@mq");
    settings_free(settings);
}

TEST(request_cannot_be_bent_by_its_settings)
{
#define IN_HTTP HEAD KAFKA "  target: {http: {url: 'https://erp/', "
    assert_each_refused(IN_HTTP "method: ", EACH("post", "'GET /'", "HEAD"), "}}", "target.http.method: \"");
    assert_each_refused(IN_HTTP "headers: {",
                        EACH("idempotency-key", "Siding-Group", "Content-Length", "TRANSFER-ENCODING"),
                        ": a}}}", "remove it");
    assert_each_refused(IN_HTTP "headers: {", EACH("'A B'", "''", "é", "\"A\\r\\nB\""), ": a}}}",
                        "cannot be a header's name");
    assert_each_refused(IN_HTTP "headers: {A: ", EACH("'${LINES}'", "\"hunter2\\x7f\"", "\"a\\n\""), "}}}",
                        "headers.A: the value holds a line break");
    assert_each_refused(IN_HTTP "headers: {Host: ", EACH("'{key}'", "'a{json:/id}'"), "}}}",
                        "a message cannot choose the host");
    assert_each_refused(PLAIN_ROUTE "  notify: {webhook: {url: 'https://chat/', headers: {A: ",
                        EACH("'{key}'", "'a{json:/id}'"), "}}}", "templates are not supported");
}

#define IN_PROPERTIES HEAD "  source: {kafka: {brokers: k, topics: t, properties: {"

TEST(property_that_breaks_a_promise_is_refused)
{
    const char *const *names =
        EACH("group.id", "bootstrap.servers", "metadata.broker.list", "enable.auto.commit",
             "auto.commit.enable", "enable.auto.offset.store", "auto.offset.reset", "offset.store.method",
             "group.protocol", "enable.partition.eof", "queued.min.messages", "queued.max.messages.kbytes",
             "message.max.bytes", "test.mock.num.brokers", "plugin.library.paths");
    assert_each_refused(IN_PROPERTIES, names, ": 1}}}", "this property cannot be set: ");
    assert_each_refused(IN_PROPERTIES "topic.", names, ": 1}}}", "this property cannot be set: ");
    assert_refused(IN_PROPERTIES "partition.assignment.strategy: 'range,Cooperative-Sticky'}}}",
                   "cooperative");
    assert_refused(IN_PROPERTIES "isolation.level: read_uncommitted}}}", "aborted transactions");
}

TEST(property_is_checked_by_librdkafka)
{
    assert_refused(IN_PROPERTIES "sasl.pasword: hunter2}}}",
                   "no such property / did you mean sasl.password?");
    assert_refused(IN_PROPERTIES "security.protocol: hunter2}}}",
                   "properties.security.protocol: the value is not one that librdkafka");
    assert_refused(IN_PROPERTIES "session.timeout.ms: 45s}}}", "not a plain whole number");
    struct settings *settings =
        loaded(IN_PROPERTIES
               "isolation.level: read_committed, sasl.password: '007', check.crcs: 1,"
               "partition.assignment.strategy: range, topic.metadata.refresh.interval.ms: 1000}}}\n" HTTP);
    assert_int_equal(kafka_source_of(&settings->routes[0])->properties.count, 5);
    assert_string_equal(kafka_source_of(&settings->routes[0])->properties.items[1].value, "007");
    settings_free(settings);
}

TEST(wrong_name_or_address_is_refused)
{
    assert_refused(HEAD "  source: {kafka: {brokers: k, topics: ^orders.*}}", "is a pattern");
    assert_refused(HEAD "  source: {kafka: {brokers: k, topics: 'a,b'}}",
                   "write several topics as [one, other]");
    assert_each_refused(HEAD "  source: {kafka: {topics: t, brokers: '",
                        EACH(",", "k:0", "k:x", "k:9092;l:9092", "u:hunter2@k:9092", "ssl://u:hunter2@k"),
                        "'}}", "is not a list of HOST:PORT");
    assert_each_refused(PLAIN_ROUTE "admin: {listen: '",
                        EACH("8420", ":8420", "host:65536", "::1:8420", "[::1", "[x]:1"), "'}",
                        "is not a host with a port");
    char *long_name = string_format("n%0100d", 0);
    assert_each_refused("database: {url: 'host=db'}\nroutes: {name: '", EACH("a b", "a/b", "é", long_name),
                        "'}", "is not a route's name");
    free(long_name);
    assert_refused(PLAIN_ROUTE "  namespaces: {'': 'urn:a'}", "cannot be a namespace prefix");
    assert_refused(PLAIN_ROUTE "  namespaces: {a: ''}", "is not a namespace's URI");
}

TEST(heartbeat_is_whole_seconds)
{
    assert_refused(HEAD RABBITMQ_WITH("heartbeat: 1500ms") HTTP, "is not a whole number of seconds");
}

TEST(time_zone_must_exist)
{
    assert_each_refused(PLAIN_ROUTE "  maintenance: {from: '1:00', to: '2:00', timezone: ",
                        EACH("Europe/Bonn", "localtime", "Europe/../Europe/Berlin", "+01:00"), "}",
                        "is not a time zone");
}

TEST(tls_file_must_exist)
{
    assert_refused(HEAD KAFKA HTTP_WITH("tls: {ca: gone.pem}"), "tls.ca: the value names no file");
    assert_refused(HEAD KAFKA HTTP_WITH("tls: {key: '${LINES}'}"), "not its content");
}
