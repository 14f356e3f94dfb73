#include "loading.h"

#include "base/memory.h"
#include "connectors/http/target/settings.h"
#include "connectors/kafka/source/settings.h"
#include "connectors/rabbitmq/source/settings.h"

#include <stdio.h>
#include <unistd.h>

TEST(defaults_are_filled_in)
{
    struct settings *settings = loaded(PLAIN_ROUTE "  retry:\nadmin:\n");
    const struct route_settings *route = &settings->routes[0];
    const struct policy *policy = &route->policy;
    assert_int_equal(settings->database.timeout_ms, 10000);
    assert_null(settings->admin.listener.listen);
    assert_true(settings->log.level == LOG_LEVEL_INFO && settings->log.format == LOG_FORMAT_TEXT);
    assert_int_equal(settings->warnings.count, 0);
    assert_string_equal(route->source.kind->name, "kafka");
    assert_string_equal(route->source.consumer_group, "siding-orders");
    assert_string_equal(route->grouping.spelling, "key");
    assert_int_equal(route->grouping.missing_key, MISSING_KEY_BLOCK);
    const struct http_target_settings *http = route->target.settings;
    assert_string_equal(http->method.otherwise, "POST");
    assert_null(http->access.tls.ca);
    assert_int_equal(route->maintenance_count, 0);
    assert_true(policy->concurrency == 64 && policy->buffer_bytes == 64 << 20 && policy->lease_ms == 5000);
    assert_true(policy->send_timeout_ms == 10000 && policy->probe_every_ms == 5000);
    assert_true(policy->sends_per_second == 0 && !policy->scheduled_drain && !policy->one_group);
    assert_true(policy->retry.attempts == 10 && policy->retry.immediate == 0 &&
                policy->retry.multiplier == 2);
    assert_true(policy->retry.backoff_ms == 1000 && policy->retry.max_backoff_ms == 300000);
    assert_memory_equal(&policy->limits, &(struct limits){.message_bytes = 16 << 20}, sizeof policy->limits);
    settings_free(settings);
}

TEST(each_number_reaches_its_member)
{
    struct settings *settings =
        loaded(HEAD KAFKA HTTP_WITH("timeout: 1ms") "  concurrency: 2\n  buffer: 3GiB\n  lease: 4s\n  "
                                                    "outage: {probe_every: 6s}\n  rate_limit: 30/m\n"
                                                    "  drain: scheduled\n  missing_key: unordered\n"
                                                    "  retry: {attempts: 7, backoff: 8s, multiplier: 1.1, "
                                                    "max_backoff: 365d, immediate: 9}\n"
                                                    "  limits: {message_bytes: 10B, parked_messages: 11, "
                                                    "parked_bytes: 12TiB, parked_age: 30d}\n");
    const struct policy *policy = &settings->routes[0].policy;
    assert_true(policy->send_timeout_ms == 1 && policy->concurrency == 2 &&
                policy->buffer_bytes == 3LL << 30);
    assert_true(policy->lease_ms == 4000 && policy->probe_every_ms == 6000 &&
                policy->sends_per_second == 0.5);
    assert_true(policy->scheduled_drain && !policy->one_group);
    assert_int_equal(settings->routes[0].grouping.missing_key, MISSING_KEY_UNORDERED);
    const struct retry_policy *retry = &policy->retry;
    assert_true(retry->attempts == 7 && retry->immediate == 9 && retry->multiplier == 1.1);
    assert_true(retry->backoff_ms == 8000 && retry->max_backoff_ms == 31536000000);
    assert_true(retry->attempts_by == NULL && !retry->skips_exhausted);
    assert_memory_equal(&policy->limits, (&(struct limits){10, 11, 12LL << 40, 2592000000}),
                        sizeof policy->limits);
    settings_free(settings);
}

TEST(addresses_and_paths_are_resolved)
{
    struct settings *settings =
        loaded(HEAD "  source: {kafka: {brokers: ['a, b:1', 'ssl://[::1]:2'], topics: t}}\n" HTTP_WITH(
            "headers: {A: '', B: '{\"a\": 1}'}, tls: {ca: ca.pem, cert: /keys/client.pem, key: "
            "/keys/client.pem}") "admin: {listen: '[::1]:8420'}\nlog: {format: json, level: debug}");
    const struct http_target_settings *http = settings->routes[0].target.settings;
    assert_string_equal(kafka_source_of(&settings->routes[0])->brokers, "a:9092,b:1,ssl://[::1]:2");
    assert_string_equal(http->headers.items[0].value, "");
    assert_string_equal(http->headers.items[1].name, "B");
    assert_string_equal(http->access.tls.ca, "/conf/ca.pem");
    assert_string_equal(http->access.tls.key, "/keys/client.pem");
    assert_string_equal(settings->admin.listener.listen, "[::1]:8420");
    assert_true(settings->log.level == LOG_LEVEL_DEBUG && settings->log.format == LOG_FORMAT_JSON);
    settings_free(settings);
}

TEST(windows_default_to_every_day_in_utc)
{
    struct settings *settings =
        loaded(PLAIN_ROUTE "  maintenance:\n  - {from: 22:00, to: 24:00}\n"
                           "  - {from: '01:00', to: '03:30', days: [sun, mon], timezone: Europe/Berlin}");
    const struct maintenance_window *windows = settings->routes[0].maintenance;
    assert_int_equal(settings->routes[0].maintenance_count, 2);
    assert_true(windows[0].from_minute == 1320 && windows[0].to_minute == 0 && windows[0].days == 0x7f);
    assert_string_equal(windows[0].timezone, "UTC");
    assert_true(windows[1].from_minute == 60 && windows[1].to_minute == 210 && windows[1].days == 0x41);
    assert_string_equal(windows[1].timezone, "Europe/Berlin");
    settings_free(settings);
}

TEST(example_file_loads)
{
    struct settings *settings = NULL;
    struct error error;
    if (!settings_load("config/siding.example.yaml", SCOPE_ALL, &settings, &error))
        fail_msg("%s", error.message);
    assert_int_equal(settings->route_count, 2);
    assert_int_equal(settings->warnings.count, 0);
    const struct source_settings *source = &settings->routes[1].source;
    assert_string_equal(source->kind->name, "rabbitmq");
    assert_string_equal(rabbitmq_source_of(&settings->routes[1])->queues.items[0], "invoices");
    assert_true(rabbitmq_source_of(&settings->routes[1])->prefetch == 1000 &&
                rabbitmq_source_of(&settings->routes[1])->heartbeat_ms == 10000);
    assert_int_equal(rabbitmq_source_of(&settings->routes[1])->ack_within_ms, 30000);
    assert_int_equal(rabbitmq_source_of(&settings->routes[1])->recovery_wait_ms, 5000);
    assert_int_equal(settings->routes[1].grouping.selector_count, 2);
    settings_free(settings);
}

/* Pads the text with spaces to `size`. Returns the path. */
static char *write_file(const char *directory, const char *name, const char *text, int size)
{
    char *path = string_format("%s/%s", directory, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%-*s", size, text);
    fclose(file);
    return path;
}

static void assert_not_loaded(const char *path, const char *expected)
{
    struct settings *settings = NULL;
    struct error error;
    assert_false(settings_load(path, SCOPE_ALL, &settings, &error));
    assert_true(error.is_users_input);
    assert_non_null(strstr(error.message, expected));
}

TEST(real_file_is_read_up_to_its_limit_and_finds_its_neighbours)
{
    char directory[] = "/tmp/siding-settings-XXXXXX";
    assert_non_null(mkdtemp(directory));
    char *secret = write_file(directory, "lease", "9s\n", 0);
    char *path = write_file(directory, "s.yaml", PLAIN_ROUTE "  lease: ${file:lease}\n", FILE_BYTES_MAX);
    struct settings *settings = NULL;
    struct error error;
    assert_true(settings_load(path, SCOPE_ALL, &settings, &error));
    assert_int_equal(settings->routes[0].policy.lease_ms, 9000);
    settings_free(settings);

    free(write_file(directory, "s.yaml", PLAIN_ROUTE, FILE_BYTES_MAX + 1));
    assert_not_loaded(path, "s.yaml: the file is larger than 1MiB");
    assert_not_loaded(directory, "Is a directory");
    unlink(path);
    assert_not_loaded(path, "s.yaml: cannot read the configuration: No such file");
    unlink(secret);
    rmdir(directory);
    free(secret);
    free(path);
}
