#include "unit.h"

#include "connectors/pull/cron.h"

TEST(fields_become_bits)
{
    struct cron cron;
    struct error error;
    assert_true(cron_parse(" */20 1,3-4 * Jan-mar/2 fri-7 ", &cron, &error));
    assert_int_equal(cron.fields[CRON_MINUTES], 1ULL | 1ULL << 20 | 1ULL << 40);
    assert_int_equal(cron.fields[CRON_HOURS], 1 << 1 | 1 << 3 | 1 << 4);
    assert_int_equal(cron.fields[CRON_MONTHS], 1 << 1 | 1 << 3);
    assert_int_equal(cron.fields[CRON_WEEKDAYS] & 0x7f, 1 << 5 | 1 << 6 | 1);
    assert_false(cron.either_day);
    assert_true(cron_parse("0 0 1 * mon", &cron, &error) && cron.either_day);
    assert_true(cron_parse("0 0 29 feb *", &cron, &error));
    assert_true(cron_parse("0 0 * * sat-sun", &cron, &error));
    assert_int_equal(cron.fields[CRON_WEEKDAYS] & 0x7f, 1 << 6 | 1);
}

TEST(anything_else_is_refused)
{
    const char *wrong[] = {"",          "* * * *",     "* * * * * *",  "60 * * * *",
                           "* * 0 * *", "5-1 * * * *", "*/0 * * * *",  "1, * * * *",
                           "** * * *",  "@daily",      "0 0 30 feb *", "0 0 31 4,6 *"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        struct cron cron;
        struct error error;
        assert_false(cron_parse(wrong[i], &cron, &error));
    }
}
