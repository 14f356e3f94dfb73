#include "loading.h"

#define SECOND "- name: other\n" HTTP "  group_by: key\n"

TEST(group_by_must_fit_the_source)
{
    assert_refused(PLAIN_ROUTE "  group_by: group",
                   "s.yaml:6: route \"orders\": group_by: \"group\" is what group_by defines");
    assert_refused(PLAIN_ROUTE "  group_by:\n  - key\n  - property:app_id",
                   "s.yaml:8: route \"orders\": group_by: \"property:app_id\" is a property, which messages "
                   "have only if the source is rabbitmq");
    assert_refused(PLAIN_ROUTE "  group_by: [key, none]", "cannot be part of a compound key");
    assert_refused(PLAIN_ROUTE "  group_by: xpath:/s:a",
                   "the prefix \"s\", which is not defined / add to the route: namespaces");
    assert_refused(HEAD RABBITMQ HTTP "  group_by: partition", "only if the source is kafka");
    assert_refused(HEAD RABBITMQ HTTP "  group_by: offset", "only if the source is kafka");
    assert_refused(HEAD RABBITMQ HTTP, "s.yaml:3: route \"orders\": the key group_by is missing");
}

TEST(none_makes_one_group)
{
    struct settings *settings = loaded(PLAIN_ROUTE "  group_by: none");
    assert_true(settings->routes[0].policy.one_group);
    assert_int_equal(settings->routes[0].grouping.selector_count, 0);
    assert_string_equal(settings->routes[0].grouping.spelling, "none");
    settings_free(settings);
}

TEST(keys_must_agree)
{
    assert_refused(PLAIN_ROUTE "  retry: {backoff: 10m}",
                   "s.yaml:6: route \"orders\": retry: backoff (600000ms) is longer");
    assert_refused(HEAD KAFKA HTTP_WITH("tls: {cert: ca.pem}"), "target.http.tls: cert and key go together");
    assert_refused(HEAD RABBITMQ_WITH("tls: {ca: ca.pem}") HTTP "  group_by: key",
                   "start the URL with amqps://");
}

TEST(routes_do_not_share_a_name_or_their_messages)
{
    assert_refused(PLAIN_ROUTE "- name: orders\n" KAFKA HTTP,
                   "s.yaml:6: route \"orders\": name: \"orders\" is the name of an earlier route");
    assert_refused(PLAIN_ROUTE SECOND
                   "  source: {kafka: {brokers: 'l,K:9092', topics: [u, t], consumer_group: siding-orders}}",
                   "s.yaml:9: route \"other\": source.kafka.topics: \"t\" is also read by route \"orders\"");
    assert_refused(HEAD RABBITMQ HTTP
                   "  group_by: key\n" SECOND
                   "  source: {rabbitmq: {url: 'amqp://u:hunter2@mq:5672/%2f', queues: q}}",
                   "\"q\" is also read by route \"orders\"");
}

TEST(same_name_in_another_place_is_another_stream)
{
    static const char *const texts[] = {
        PLAIN_ROUTE SECOND KAFKA,
        PLAIN_ROUTE SECOND
        "  source: {kafka: {brokers: elsewhere, topics: t, consumer_group: siding-orders}}",
        HEAD RABBITMQ HTTP "  group_by: key\n" SECOND
                           "  source: {rabbitmq: {url: 'amqp://mq/other', queues: q}}",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct settings *settings = loaded(texts[i]);
        assert_int_equal(settings->route_count, 2);
        settings_free(settings);
    }
}

static void assert_warns(const char *text, const char *expected)
{
    struct settings *settings = loaded(text);
    assert_int_equal(settings->warnings.count, expected != NULL);
    if (expected != NULL)
        assert_memory_equal(settings->warnings.items[0], expected, strlen(expected));
    settings_free(settings);
}

TEST(risky_settings_are_warned_of)
{
    assert_warns(HEAD "  source: {rabbitmq: {url: amqp://mq, queues: [q], ack_within: 25m}}\n" HTTP_WITH(
                     "timeout: 5s") "  group_by: key\n",
                 "s.yaml:4: route \"orders\": source.rabbitmq.ack_within: a message can stay unacknowledged "
                 "for 25 minutes");
    assert_warns(HEAD RABBITMQ HTTP_WITH("timeout: 1h") "  group_by: key\n  retry: {immediate: 3}", NULL);
    assert_warns(HEAD KAFKA HTTP_WITH("timeout: 1h"), NULL);
    assert_warns(PLAIN_ROUTE "  limits: {parked_age: 30d}",
                 "s.yaml:6: route \"orders\": limits.parked_age: a message");
}
