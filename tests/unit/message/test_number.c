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

TEST(numbers_are_taken_as_written)
{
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

static bool as_any_time(struct buffer *out, struct bytes value)
{
    return number_append_time(out, value, TIME_AUTO, INT64_C(1772618400000)); /* March 2026 */
}

TEST(times_become_seconds_since_1970)
{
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
        {"20240229130000+0100", "1709208000.0"},
        {"20240229120000.5Z", "1709208000.5"},
        {"1e30", NULL},
    };
    check(as_any_time, examples, sizeof examples / sizeof *examples);
}

TEST(number_that_does_not_show_its_unit_is_no_time)
{
    const struct example examples[] = {
        {"20260304", NULL},
        {"2026030410", NULL},
        {"202603041000", NULL},
        {"260304100000", NULL},
        {"20260304100000", NULL},
        {"20260304100000.123", NULL},
        {"2026030410000012", NULL},
        {"20260304100000123", NULL},
        {"20260304100000123456", NULL},
        {"639082152000000000", NULL}, /* .NET's ticks */
        {"134170920000000000", NULL}, /* Windows' */
        {"86400000000", NULL},
        {"7", "7e0"},
        {"20261304", "20261304e0"},
        {"2026139999", "2026139999e0"},
    };
    check(as_any_time, examples, sizeof examples / sizeof *examples);

    struct buffer out = {0};
    assert_true(number_append_time(&out, bytes_of_string("2026030410"), TIME_AUTO, INT64_C(2026030000000)));
    assert_string_equal(buffer_string(&out), "2026030410e0"); /* in 2034, that is the time of day */
    buffer_deinit(&out);
}

TEST(format_settles_what_a_number_is)
{
    const struct {
        enum time_format format;
        const char *text;
        const char *milliseconds; /* empty: refused */
    } examples[] = {
        {TIME_AUTO, "20240229120000", "20240229120000"},
        {TIME_AUTO, "2024-02-29T12:00:00Z", "1709208000.0e3"},
        {TIME_NUMBER, "7", "7"},
        {TIME_SECONDS, "1709208000.5", "1709208000.5e3"},
        {TIME_SECONDS, "2024-02-29T12:00:00Z", "1709208000.0e3"},
        {TIME_MILLISECONDS, "86400000000", "86400000000e0"},
        {TIME_MICROSECONDS, "1.5e2", "1.5e-1"},
        {TIME_NANOSECONDS, "5", "5e-6"},
        {TIME_COMPACT, "20240229", "1709164800.0e3"},
        {TIME_COMPACT, "2024022912", "1709208000.0e3"},
        {TIME_COMPACT, "202402291201", "1709208060.0e3"},
        {TIME_COMPACT, "20240229120001", "1709208001.0e3"},
        {TIME_COMPACT, "20240229120001023", "1709208001.023e3"},
        {TIME_COMPACT, "20240229120001.023", "1709208001.023e3"},
        {TIME_COMPACT, "2024-02-29T13:00:00+01:00", "1709208000.0e3"},
        {TIME_COMPACT, "1709208000", ""},
        {TIME_COMPACT, "20230229", ""},
        {TIME_COMPACT, "202402291", ""},
        {TIME_COMPACT, "20240229.5", ""},
        {TIME_COMPACT, "20240229120001.5e1", ""},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct buffer out = {0};
        bool ok = number_append_version(&out, bytes_of_string(examples[i].text), examples[i].format);
        assert_string_equal(buffer_string(&out), examples[i].milliseconds);
        assert_int_equal(ok, out.size > 0);
        buffer_deinit(&out);
    }
}
