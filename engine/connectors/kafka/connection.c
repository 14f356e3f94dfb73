#include "connectors/kafka/connection.h"

#include "base/system.h"
#include "connectors/kafka/checks.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PROBE_TIMEOUT_MS = 5000,
    PROBE_WAIT_MS = 1000
};

static const struct kafka_property COMMON_DEFAULTS[] = {
    {"client.id", "siding"},
    {"topic.metadata.refresh.interval.ms", "5000"},
    {"reconnect.backoff.max.ms", "2000"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"socket.timeout.ms", "15000"},
    /* Before librdkafka 2.0, a certificate for any name was accepted. */
    {"ssl.endpoint.identification.algorithm", "https"},
    {0},
};

void kafka_set(rd_kafka_conf_t *configuration, const char *name, const char *value)
{
    char ignored[256];
    (void)rd_kafka_conf_set(configuration, name, value, ignored, sizeof ignored);
}

void kafka_set_number(rd_kafka_conf_t *configuration, const char *name, int64_t value)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    kafka_set(configuration, name, text);
}

static void set_all(rd_kafka_conf_t *configuration, const struct kafka_property *property)
{
    for (; property->name != NULL; property++)
        kafka_set(configuration, property->name, property->value);
}

rd_kafka_conf_t *kafka_configuration_new(const char *brokers, const struct kafka_property *defaults,
                                         const struct name_values *properties,
                                         const struct kafka_property *fixed)
{
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    set_all(configuration, COMMON_DEFAULTS);
    set_all(configuration, defaults);
    for (size_t i = 0; i < properties->count; i++)
        kafka_set(configuration, properties->items[i].name, properties->items[i].value);
    set_all(configuration, fixed);
    kafka_set(configuration, "bootstrap.servers", brokers);
    rd_kafka_conf_set_log_cb(configuration, NULL);
    return configuration;
}

bool kafka_open(rd_kafka_type_t type, rd_kafka_conf_t *configuration, rd_kafka_t **client,
                struct error *error)
{
    char reason[512];
    *client = rd_kafka_new(type, configuration, reason, sizeof reason);
    if (*client != NULL)
        return true;
    rd_kafka_conf_destroy(configuration);
    return error_set(error, "%s", reason);
}

struct probe {
    rd_kafka_t *client;
    const struct name_values *properties;
    struct error *error;
    rd_kafka_resp_err_t trouble; /* the connection's own error, which says more than the request's */
};

static bool is_refused(const struct probe *probe)
{
    return probe->trouble == RD_KAFKA_RESP_ERR__AUTHENTICATION || probe->trouble == RD_KAFKA_RESP_ERR__SSL;
}

static void keep_error(rd_kafka_t *client, int code, const char *reason, void *context)
{
    (void)client;
    struct probe *probe = context;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || is_refused(probe))
        return;
    probe->trouble = code;
    error_set(probe->error, "%s", reason);
}

/* A NULL topic asks for the brokers alone. `verdict` is what the answer says of the topic. */
static bool ask(struct probe *probe, rd_kafka_topic_t *topic, rd_kafka_resp_err_t *verdict)
{
    const struct rd_kafka_metadata *metadata = NULL;
    int64_t until_ms = system_now_ms() + PROBE_TIMEOUT_MS;
    rd_kafka_resp_err_t code;
    int wait_ms = PROBE_WAIT_MS;
    do {
        code = rd_kafka_metadata(probe->client, 0, topic, &metadata, wait_ms);
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
            *verdict =
                metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
            rd_kafka_metadata_destroy(metadata);
            return true;
        }
        rd_kafka_poll(probe->client, PROBE_WAIT_MS / 10);
        wait_ms += PROBE_WAIT_MS;
    } while (!is_refused(probe) && system_now_ms() < until_ms);

    if (probe->trouble == RD_KAFKA_RESP_ERR_NO_ERROR)
        error_set(probe->error, "%s", rd_kafka_err2str(code));
    if (probe->trouble == RD_KAFKA_RESP_ERR__AUTHENTICATION && kafka_scram_is_outdated(probe->properties))
        return error_hint(
            probe->error,
            "if the password is right: SCRAM with Kafka 4 needs librdkafka 2.6.1, and this is %s",
            rd_kafka_version_str());
    return error_hint(probe->error, "check brokers and the security properties");
}

static bool find_topic(struct probe *probe, const char *name)
{
    rd_kafka_topic_t *topic = rd_kafka_topic_new(probe->client, name, NULL);
    if (topic == NULL)
        return error_set(probe->error, "topic \"%s\": %s", name, rd_kafka_err2str(rd_kafka_last_error()));
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    bool answered = ask(probe, topic, &code);
    rd_kafka_topic_destroy(topic);
    if (!answered || code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return answered;
    error_set(probe->error, "topic \"%s\": %s", name, rd_kafka_err2str(code));
    return error_hint(probe->error, "Siding does not create topics");
}

bool kafka_probe(rd_kafka_type_t type, rd_kafka_conf_t *configuration, const struct name_values *properties,
                 struct names topics, struct error *error)
{
    struct probe probe = {.properties = properties, .error = error};
    kafka_set(configuration, "allow.auto.create.topics", "false");
    rd_kafka_conf_set_error_cb(configuration, keep_error);
    rd_kafka_conf_set_opaque(configuration, &probe);
    if (!kafka_open(type, configuration, &probe.client, error))
        return false;
    bool ok = topics.count > 0 || ask(&probe, NULL, &(rd_kafka_resp_err_t){0});
    for (size_t i = 0; ok && i < topics.count; i++)
        ok = find_topic(&probe, topics.items[i]);
    rd_kafka_destroy_flags(probe.client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    return ok;
}
