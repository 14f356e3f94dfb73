#include "connectors/kafka/checks.h"

#include "base/memory.h"
#include "config/nearest.h"

#include <ctype.h>
#include <fnmatch.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_PORT = 9092,
    TOPIC_LENGTH_MAX = 249,
    SCRAM_MENDED_VERSION = 0x020601ff, /* before it, the client's nonce was sent twice */
};

static const char COMMITS[] = "Siding commits an offset only once its message is delivered or parked";
static const char BROKERS[] = "the brokers have a key of their own";
static const char MEMORY[] = "Siding sizes librdkafka's queue to keep within the route's buffer";

static const char TIMEOUT[] = "Siding must know how long a message can be under way";

struct refusal {
    const char *pattern; /* NULL ends a table */
    const char *reason;
    const char *hint;
};

static const struct refusal REFUSED_ALWAYS[] = {
    {"test.mock.*", "it would put a mock in the place of the brokers", "remove it"},
    {"plugin.library.paths", "a plugin would be run merely by checking this file", "remove it"},
    {0},
};

static const struct refusal REFUSED_TO_CONSUMERS[] = {
    {"group.id", "the consumer group has a key of its own", "use source.kafka.consumer_group"},
    {"bootstrap.servers", BROKERS, "use source.kafka.brokers"},
    {"metadata.broker.list", BROKERS, "use source.kafka.brokers"},
    {"enable.auto.commit", COMMITS, "remove it"},
    {"auto.commit.enable", COMMITS, "remove it"},
    {"enable.auto.offset.store", COMMITS, "remove it"},
    {"offset.store.method", COMMITS, "remove it"},
    {"auto.offset.reset", "a new group starts at the earliest offset, so that no message is lost",
     "remove it; to start elsewhere, set the group's offsets with Kafka's tools"},
    {"group.protocol", "Siding hands partitions over by the classic protocol", "remove it"},
    {"enable.partition.eof", "Siding decides which events it needs from librdkafka", "remove it"},
    {"queued.min.messages", MEMORY, "set the route's buffer"},
    {"queued.max.messages.kbytes", MEMORY, "set the route's buffer"},
    {"message.max.bytes", "it does not limit what a source reads",
     "remove it; limits.message_bytes parks a message that is too large"},
    {0},
};

static const struct refusal REFUSED_TO_PRODUCERS[] = {
    {"bootstrap.servers", BROKERS, "use brokers"},
    {"metadata.broker.list", BROKERS, "use brokers"},
    {"transactional.id", "Siding settles each message by itself, and commits no transaction", "remove it"},
    {"message.timeout.ms", TIMEOUT, "use timeout"},
    {"delivery.timeout.ms", TIMEOUT, "use timeout"},
    {"socket.max.fails", "a request that timed out could stay in its connection, and arrive late",
     "remove it"},
    {"delivery.report.only.error", "Siding waits for each message's acknowledgement", "remove it"},
    {"enable.gapless.guarantee", "one refused message would fail those of other groups", "remove it"},
    {"sticky.partitioning.linger.ms", "it would spread a group without keys over partitions", "remove it"},
    {"queue.buffering.max.messages", MEMORY, "set the route's concurrency"},
    {"queue.buffering.max.kbytes", MEMORY, "set the route's buffer"},
    {0},
};

static bool append_broker(struct buffer *list, const char *text)
{
    const char *scheme_end = strstr(text, "://");
    struct buffer host = {0};
    uint16_t port = 0;
    bool sound =
        strchr(text, '@') == NULL && address_parse(scheme_end == NULL ? text : scheme_end + 3, &host, &port);
    buffer_deinit(&host);
    buffer_append_format(list, "%s%s", list->size > 0 ? "," : "", text);
    if (port == 0)
        buffer_append_format(list, ":%d", DEFAULT_PORT);
    return sound;
}

bool check_brokers(const struct value *value, struct error *error)
{
    char *copy = string_copy(value->text);
    char *rest = NULL;
    bool sound = true;
    for (char *broker = strtok_r(copy, ", \n", &rest); sound && broker != NULL;
         broker = strtok_r(NULL, ", \n", &rest))
        sound = append_broker(value->replacement, broker);
    free(copy);
    return (sound && value->replacement->size > 0) ||
           check_fails(error, "is not a list of HOST:PORT", "write it as in kafka-1:9092,kafka-2:9092");
}

bool kafka_brokers_overlap(const char *left, const char *right)
{
    char *haystack = string_format(",%s,", right);
    bool found = false;
    while (!found && *left != '\0') {
        size_t length = strcspn(left, ",");
        char *needle = string_format(",%.*s,", (int)length, left);
        found = strcasestr(haystack, needle) != NULL;
        free(needle);
        left += left[length] == ',' ? length + 1 : length;
    }
    free(haystack);
    return found;
}

bool is_topic_name(const char *text)
{
    return is_word(text, "._-") && strlen(text) <= TOPIC_LENGTH_MAX && strcmp(text, ".") != 0 &&
           strcmp(text, "..") != 0;
}

char *kafka_brokers_join(const struct names *list)
{
    struct buffer brokers = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_append_format(&brokers, "%s%s", i == 0 ? "" : ",", list->items[i]);
    return (char *)brokers.data;
}

bool check_topic(const struct value *value, struct error *error)
{
    const char *topic = value->text;
    if (topic[0] == '^')
        return check_fails(error, "is a pattern, and patterns are not supported", "list the topics by name");
    return is_topic_name(topic) ||
           check_fails(error, "is not a topic's name",
                       "use at most 249 letters, digits, ., _ and -; write several topics as [one, other]");
}

/* librdkafka takes a topic's property with or without this prefix. */
static const char *without_prefix(const char *name)
{
    while (strncmp(name, "topic.", strlen("topic.")) == 0)
        name += strlen("topic.");
    return name;
}

/* librdkafka lists its properties only as a Markdown table, with the name at the start of each row. */
static void hint_at_property(const char *typed, struct error *error)
{
    char *table = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&table, &size);
    REQUIRE(stream != NULL);
    rd_kafka_conf_properties_show(stream);
    (void)fclose(stream);
    struct nearest nearest = {.typed = typed};
    char *rest = NULL;
    for (char *row = strtok_r(table, "\n", &rest); row != NULL; row = strtok_r(NULL, "\n", &rest)) {
        row[strcspn(row, " ")] = '\0';
        nearest_offer(&nearest, row);
    }
    if (nearest.best != NULL && strcmp(nearest.best, typed) != 0)
        error_hint(error, "did you mean %s?", nearest.best);
    else
        error_hint(error, "see librdkafka's CONFIGURATION.md; the Java client's properties differ from it");
    free(table);
}

/* Yields librdkafka's verdict, and the value as it understood it. Its own error can quote the value. */
static rd_kafka_conf_res_t try_property(const char *name, const char *text, char *understood, size_t size)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    char ignored[256];
    rd_kafka_conf_res_t result = rd_kafka_conf_set(conf, name, text, ignored, sizeof ignored);
    if (result != RD_KAFKA_CONF_OK || rd_kafka_conf_get(conf, name, understood, &size) != RD_KAFKA_CONF_OK)
        understood[0] = '\0';
    rd_kafka_conf_destroy(conf);
    return result;
}

static bool check_not_refused(const struct refusal *refusal, const char *name, struct error *error)
{
    for (; refusal->pattern != NULL; refusal++) {
        if (fnmatch(refusal->pattern, without_prefix(name), 0) == 0) {
            error_set(error, "this property cannot be set: %s", refusal->reason);
            return error_hint(error, "%s", refusal->hint);
        }
    }
    return true;
}

static bool check_property_name(const char *name, struct error *error)
{
    if (!check_not_refused(REFUSED_ALWAYS, name, error))
        return false;
    char understood[32];
    if (try_property(name, "1", understood, sizeof understood) != RD_KAFKA_CONF_UNKNOWN)
        return true;
    error_set(error, "librdkafka %s has no such property", rd_kafka_version_str());
    hint_at_property(name, error);
    return false;
}

static bool check_property(const struct value *value, struct error *error)
{
    char understood[32];
    if (try_property(value->name, value->text, understood, sizeof understood) != RD_KAFKA_CONF_OK) {
        error_set(error, "is not one that librdkafka %s accepts", rd_kafka_version_str());
        return error_hint(error, "librdkafka's CONFIGURATION.md gives this property's values and range");
    }
    /* librdkafka reads 45s as 45, and 010 as 8. */
    size_t digit_count = strspn(understood, "0123456789");
    bool is_number = digit_count > 0 && digit_count <= 10 && understood[digit_count] == '\0';
    return !is_number || !isdigit((unsigned char)value->text[0]) || strcmp(understood, value->text) == 0 ||
           check_fails(error, "is not a plain whole number",
                       "write digits alone, in the unit that the name gives");
}

bool check_consumer_property_name(const char *name, struct error *error)
{
    return check_not_refused(REFUSED_TO_CONSUMERS, name, error) && check_property_name(name, error);
}

bool check_consumer_property(const struct value *value, struct error *error)
{
    const char *name = without_prefix(value->name);
    if (strcmp(name, "partition.assignment.strategy") == 0 &&
        strcasestr(value->text, "cooperative-sticky") != NULL)
        return check_fails(error,
                           "asks for cooperative rebalancing, but Siding hands over all partitions at once",
                           "use range or roundrobin");
    if (strcmp(name, "isolation.level") == 0 && strcasecmp(value->text, "read_committed") != 0)
        return check_fails(error, "would deliver the messages of aborted transactions",
                           "write read_committed, or remove it");
    return check_property(value, error);
}

bool check_producer_property_name(const char *name, struct error *error)
{
    return check_not_refused(REFUSED_TO_PRODUCERS, name, error) && check_property_name(name, error);
}

bool check_producer_property(const struct value *value, struct error *error)
{
    const char *name = without_prefix(value->name);
    if ((strcmp(name, "acks") == 0 || strcmp(name, "request.required.acks") == 0) &&
        strcasecmp(value->text, "all") != 0 && strcmp(value->text, "-1") != 0)
        return check_fails(error, "would count a message as delivered while Kafka can still lose it",
                           "write all, or remove it");
    if (strcmp(name, "partitioner") == 0 && strcmp(value->text, "random") == 0)
        return check_fails(error, "would spread a group over partitions, which have no order among them",
                           "use murmur2, consistent or fnv1a");
    return check_property(value, error);
}

bool kafka_scram_is_outdated(const struct name_values *properties)
{
    for (size_t i = 0; i < properties->count; i++) {
        if (fnmatch("sasl.mechanism*", properties->items[i].name, 0) == 0 &&
            strncmp(properties->items[i].value, "SCRAM-", strlen("SCRAM-")) == 0)
            return rd_kafka_version() < SCRAM_MENDED_VERSION;
    }
    return false;
}

void warn_of_outdated_scram(const struct completion *completion, const struct name_values *properties,
                            const struct node *node)
{
    if (kafka_scram_is_outdated(properties))
        completion_warn(completion, node,
                        "librdkafka %s cannot log in to Kafka 4 with SCRAM; use librdkafka 2.6.1 or later, "
                        "or PLAIN over TLS",
                        rd_kafka_version_str());
}

void location_add_brokers(struct location *location, const char *brokers)
{
    for (const char *at = brokers; *at != '\0'; at += *at == ',') {
        size_t length = strcspn(at, ",");
        const char *scheme_end = memmem(at, length, "://", strlen("://"));
        const char *address = scheme_end == NULL ? at : scheme_end + strlen("://");
        at += length;
        location_add_address(location, address, (size_t)(at - address), "");
    }
}
