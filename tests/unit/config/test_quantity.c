#include "unit.h"

#include "base/attributes.h"
#include "config/quantity.h"

typedef bool (*read_fn)(const char *text, int64_t *number, struct error *error);

TEST(quantities_are_exact)
{
    static const struct {
        read_fn read;
        const char *text;
        int64_t expected;
    } cases[] = {
        {quantity_count, "0", 0},
        {quantity_count, "999999999999999999", 999999999999999999},
        {quantity_duration, "250ms", 250},
        {quantity_duration, "0.1s", 100},
        {quantity_duration, "5m", 300000},
        {quantity_duration, "1.5 h", 5400000},
        {quantity_duration, "30d", 2592000000},
        {quantity_size, "1B", 1},
        {quantity_size, "64MiB", 67108864},
        {quantity_size, "0.5KiB", 512},
        {quantity_size, "10GB", 10000000000},
        {quantity_time_of_day, "1:05", 65},
        {quantity_time_of_day, "23:59", 1439},
        {quantity_time_of_day, "24:00", 1440},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t number = -1;
        struct error error;
        assert_true(cases[i].read(cases[i].text, &number, &error));
        assert_int_equal(number, cases[i].expected);
    }
}

static void assert_all_refused(read_fn read, const char *const *texts)
{
    for (; *texts != NULL; texts++) {
        int64_t number;
        struct error error = {0};
        if (read(*texts, &number, &error) || error.hint[0] == '\0')
            fail_msg("\"%s\" passed", *texts);
    }
}

TEST(doubtful_spellings_are_refused)
{
    assert_all_refused(quantity_count,
                       (const char *[]){"", "010", "1e3", "1_000", "1,000", "1.000", "0x10", "+1", "-1",
                                        "10s", " 1", "1 ", "true", "99999999999999999999", NULL});
    assert_all_refused(quantity_duration,
                       (const char *[]){"30", "0", "s", "1M", "1m30s", "1,5s", ".5s", "1.s", "0.5ms", "5 sec",
                                        "999999999999999999d", NULL});
    assert_all_refused(quantity_size,
                       (const char *[]){"64", "64M", "64mb", "64Mib", "0.1KiB", "9999999999TiB", NULL});
    assert_all_refused(quantity_time_of_day, (const char *[]){"1", "1:5", "01:60", "24:01", "001:00",
                                                              "1:00pm", "01:00:00", ":30", NULL});
}

TEST(rate_is_per_second)
{
    double number = 0;
    struct error error;
    assert_true(quantity_rate("200/s", &number, &error) && number == 200);
    assert_true(quantity_rate("30/m", &number, &error) && number == 0.5);
    assert_true(quantity_rate("900/h", &number, &error) && number == 0.25);
    assert_false(quantity_rate("200", &number, &error));
    assert_string_equal(error.hint, "write 200/s, 200/m or 200/h");
    assert_true(quantity_factor("1.5", &number, &error) && number == 1.5);
    assert_false(quantity_factor("inf", &number, &error));
}
