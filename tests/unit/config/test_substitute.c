#include "loading.h"

#include "config/substitute.h"
#include "connectors/http/target/settings.h"

TEST(references_are_replaced_once)
{
    static const char *const cases[][2] = {
        {"a${SECRET}b${NUMBER}", "ahunter2b7"},
        {"${UNSET:-a:-b}", "a:-b"},
        {"${EMPTY:-d}", "d"},
        {"${NUMBER:-d}", "7"},
        {"${EMPTY}${UNSET:-}", ""},
        {"$${SECRET}", "${SECRET}"},
        {"pa$$word$ $A }", "pa$$word$ $A }"},
        {"${TRICKY}", TRICKY},
        {"<${file:token}>", "<hunter2>"},
        {"${file:/keys/client.pem}", "pem"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer out = {0};
        struct error error;
        assert_true(substitute(cases[i][0], &ENVIRONMENT, &out, &error));
        assert_string_equal(buffer_string(&out), cases[i][1]);
        buffer_deinit(&out);
    }
}

TEST(substituted_text_is_never_yaml)
{
    struct settings *settings =
        loaded(HEAD KAFKA HTTP_WITH("headers: {A: '${TRICKY}'}") "  concurrency: ${NUMBER}");
    const struct http_target_settings *http = settings->routes[0].target.settings;
    assert_string_equal(http->headers.items[0].value, TRICKY);
    assert_int_equal(settings->routes[0].policy.concurrency, 7);
    settings_free(settings);
}

TEST(failed_reference_is_named_and_its_value_is_not)
{
    assert_refused(PLAIN_ROUTE "  lease: hunter2${UNSET}",
                   "s.yaml:6: route \"orders\": lease: the environment variable UNSET is not set");
    assert_refused(PLAIN_ROUTE "  lease: ${file:gone}", "cannot read /conf/gone: No such file");
    assert_refused(PLAIN_ROUTE "  lease: ${file:binary}", "/conf/binary does not hold text");
    assert_refused(PLAIN_ROUTE "  lease: ${LATIN1}", "LATIN1 is not UTF-8");
    assert_refused(PLAIN_ROUTE "  lease: ${SECRET}", "\"${SECRET}\" is not a duration");
}

TEST(malformed_reference_is_refused)
{
    assert_refused(PLAIN_ROUTE "  lease: a${hunter2", "write $${ for a literal ${");
    assert_refused(PLAIN_ROUTE "  lease: ${}", "does not start");
    assert_refused(PLAIN_ROUTE "  lease: ${file:}", "does not start");
    assert_refused(PLAIN_ROUTE "  lease: ${A:hunter2}", "does not start");
    assert_refused(PLAIN_ROUTE "  lease: ${A:-${NUMBER}}", "does not start");
}
