#include "unit.h"

#include "message/number.h"

struct example {
    const char *text;
    const char *number; /* NULL: refused */
};

static void check(bool (*append)(struct buffer *, struct bytes), const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct buffer out = {0};
        bool ok = append(&out, bytes_of_string(examples[i].text));
        assert_string_equal(buffer_string(&out), examples[i].number == NULL ? "" : examples[i].number);
        assert_int_equal(ok, examples[i].number != NULL);
        buffer_deinit(&out);
    }
}

static void numbers_are_taken_as_written(void **state)
{
    (void)state;
    const struct example examples[] = {
        {" 007\n", "007"},  {"-1.50", "-1.50"},
        {"1E+21", "1E+21"}, {"123456789012345678901234567890", "123456789012345678901234567890"},
        {"", NULL},         {"1.", NULL},
        {"1.2.3", NULL},    {"1e100", NULL},
        {"NaN", NULL},      {"Infinity", NULL},
        {"0x10", NULL},     {"1,5", NULL},
        {"1\"", NULL},      {"--1", NULL},
    };
    check(number_append, examples, sizeof examples / sizeof *examples);

    struct buffer out = {0};
    assert_true(number_append(&out, (struct bytes){(const uint8_t *)"\0\0\0\0\0\0\1\2", 8}));
    assert_string_equal(buffer_string(&out), "258");
    buffer_deinit(&out);
}

static void times_become_seconds_since_1970(void **state)
{
    (void)state;
    const struct example examples[] = {
        {"2024-02-29T12:00:00Z", "1709208000.0"},
        {"2024-02-29t13:30:00.000123+01:30", "1709208000.000123"},
        {"2024-02-29 07:00:00,5 -0500", "1709208000.5"},
        {"20240229T140000+02", "1709208000.0"},
        {"2024-02-29T13:00+01:00[Europe/Berlin]", "1709208000.0"},
        {"1969-12-31T23:59:59.75Z", "-0.25"},
        {"1709208000", "1709208000e0"},
        {"1709208000123", "1709208000123e-3"},
        {"1.709208E15", "1.709208e9"},
        {"1709208000123456789", "1709208000123456789e-9"},
        {"2024-02-29T12:00:00", NULL},
        {"2023-02-29T12:00:00Z", NULL},
        {"2024-00-10T12:00:00Z", NULL},
        {"2024-02-29", NULL},
        {"2024-02-29T12:60:00Z", NULL},
        {"2024-02-29T12:00:00Zulu", NULL},
        {"1e30", NULL},
    };
    check(number_append_time, examples, sizeof examples / sizeof *examples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_taken_as_written),
        cmocka_unit_test(times_become_seconds_since_1970),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
