#include "loading.h"

TEST(error_says_where_what_and_what_to_do)
{
    assert_refused(PLAIN_ROUTE "  retry:\n    attempts: 3\n\n    # a remark\n    backoff: 30\n",
                   "s.yaml:10: route \"orders\": retry.backoff: \"30\" has no unit / write 30s, 30m or 30ms");
    assert_refused(
        PLAIN_ROUTE "log:\n  level: warn",
        "s.yaml:7: log.level: \"warn\" is not debug, info, warning or error / did you mean warning?");
}

TEST(unknown_key_suggests_the_nearest)
{
    assert_refused(PLAIN_ROUTE "  concurency: 1",
                   "s.yaml:6: route \"orders\": concurency: unknown key / did you mean concurrency?");
    assert_refused(PLAIN_ROUTE "  groupBy: key", "did you mean group_by?");
    assert_refused(HEAD KAFKA_WITH("topic: u") HTTP,
                   "source.kafka.topic: unknown key / did you mean topics?");
    assert_refused(PLAIN_ROUTE "  attempts: 3", "attempts belongs under retry");
    assert_refused(PLAIN_ROUTE "zebra: 1",
                   "zebra: unknown key / the keys here are: database, state_directory, admin, log, routes");
    assert_refused(PLAIN_ROUTE "  x-only-at-the-top: 1", "unknown key");
}

TEST(secret_that_became_a_key_is_not_shown)
{
    assert_refused("database: {url:postgresql://u:hunter2@db}", "put a space after");
    assert_refused(HEAD KAFKA HTTP_WITH("headers: {Authorization:Bearer hunter2}"), "put a space after");
    assert_refused(PLAIN_ROUTE "admin: {listen: 'amqp://u:hunter2@mq'}", "the value is not a host");
}

TEST(missing_key_is_named)
{
    assert_refused("log: {}", "s.yaml:1: the key database is missing");
    assert_refused("database:\nroutes: []", "s.yaml:1: database: the key url is missing");
    assert_refused("database: {url: 'host=db'}\nroutes: []", "s.yaml:2: routes: the list is empty");
    assert_refused("database: {url: 'host=db'}\nroutes:\n- lease: 1s",
                   "s.yaml:3: routes: the key name is missing");
    assert_refused(HEAD KAFKA, "s.yaml:3: route \"orders\": the key target is missing");
    assert_refused(HEAD "  source: {kafka: {brokers: k}}\n" HTTP,
                   "s.yaml:4: route \"orders\": source.kafka: the key topics is missing");
}

TEST(source_has_exactly_one_kind)
{
    assert_refused(HEAD "  source:\n" HTTP,
                   "source: expected exactly one kind, not 0 / the keys here are: kafka, rabbitmq");
    assert_refused(HEAD "  source: {kafka: {}, rabbitmq: {}}\n" HTTP, "not 2");
}

TEST(value_of_the_wrong_shape_is_refused)
{
    assert_refused(PLAIN_ROUTE "  lease:", "lease: the value is missing");
    assert_refused(PLAIN_ROUTE "  lease: null", "lease: the value is missing");
    assert_refused(PLAIN_ROUTE "  lease: ''", "lease: \"\" is empty");
    assert_refused(PLAIN_ROUTE "  lease: [1s]", "expected a single value, not a list");
    assert_refused(PLAIN_ROUTE "  retry: 3", "retry: expected a map of keys");
    assert_refused(PLAIN_ROUTE "  group_by: []", "group_by: the list is empty");
    assert_refused(PLAIN_ROUTE "  group_by: {json: /a}", "expected a single value, not a map");
    assert_refused(PLAIN_ROUTE "  drain: 1", "\"1\" is not continuous or scheduled");
}

TEST(number_outside_its_range_is_refused)
{
    assert_refused(PLAIN_ROUTE "  concurrency: 0", "\"0\" is out of range / write a value from 1 to 10000");
    assert_refused(PLAIN_ROUTE "  concurrency: -1", "out of range");
    assert_refused(PLAIN_ROUTE "  concurrency: 4294967297", "out of range");
    assert_refused(PLAIN_ROUTE "  buffer: 1MB", "from 1MiB");
    assert_refused(PLAIN_ROUTE "  lease: 499ms", "from 500ms");
    assert_refused(PLAIN_ROUTE "  rate_limit: 0/s", "or leave the key out");
    assert_refused(PLAIN_ROUTE "  retry: {multiplier: 0.9}", "from 1 to 100");
    assert_refused(HEAD RABBITMQ_WITH("prefetch: 65536") HTTP, "from 1 to 65535");
}

TEST(repeated_item_is_refused)
{
    assert_refused(HEAD
                   "  source:\n   kafka:\n    brokers: k\n    topics:\n    - '7'\n    - ${NUMBER}\n" HTTP,
                   "s.yaml:9: route \"orders\": source.kafka.topics: \"${NUMBER}\" is in the list twice");
    assert_refused(HEAD KAFKA HTTP_WITH("headers: {Accept: a, ACCEPT: b}"),
                   "headers.ACCEPT: the name is already set");
}
