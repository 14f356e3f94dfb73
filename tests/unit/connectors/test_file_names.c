#include "unit.h"

#include "connectors/files/source/file_names.h"

TEST(names_go_in_their_natural_order)
{
    const char *const names[] = {"",
                                 "1.csv",
                                 "02.csv",
                                 "2.csv",
                                 "10.csv",
                                 "99999999999999999999999.csv",
                                 "100000000000000000000000.csv",
                                 "a",
                                 "a.csv",
                                 "a (2).csv",
                                 "a (10).csv",
                                 "a-2026-9-30",
                                 "a-2026-10-01",
                                 "a0",
                                 "A1",
                                 "a1",
                                 "a1.9",
                                 "a1.10",
                                 "a09",
                                 "A010",
                                 "a11",
                                 "ab",
                                 "B",
                                 "ü"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            int order = file_names_compare(names[i], names[j]);
            if ((order < 0) != (i < j) || (order > 0) != (i > j))
                fail_msg("%s and %s give %d", names[i], names[j], order);
        }
    }
}

TEST(unfinished_files_are_taken_only_if_the_pattern_names_them)
{
    const struct {
        const char *pattern;
        const char *name;
        bool is_wanted;
    } cases[] = {
        {"*", "a.csv", true},
        {"*", "partial.csv", true},
        {"*", "a.part.csv", true},
        {"*.csv", "A.CSV", true},
        {"*.csv", "a.txt", false},
        {"*", ".a.csv.Xy12Zq", false},
        {".*", ".a", false},
        {"*", "a.csv.1f2e3d4c.partial", false},
        {"*", "a.csv._COPYING_", false},
        {"*", "a.csv.writing", false},
        {"*", "a.csv_.gstmp", false},
        {"a.*", "a.csv.TEMP", false},
        {"*", "a.csv.!qB", false},
        {"*.csv", "~$a.csv", false},
        {"*", "a.csv~", false},
        {"*", "tmp_a.csv", false},
        {"*.download", "a.download", true},
        {"*.download", "tmp_a.download", false},
    };
    char ignored[] = "TMP_*";
    char *ignore[] = {ignored};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct files_source_settings settings = {.pattern = string_copy(cases[i].pattern),
                                                 .ignore = {ignore, 1}};
        if (file_name_is_wanted(&settings, cases[i].name) != cases[i].is_wanted)
            fail_msg("%s under %s", cases[i].name, cases[i].pattern);
        free(settings.pattern);
    }
}

TEST(rotated_names_lead_back_to_the_first)
{
    const char *const cases[][2] = {{"app.log.1", "app.log"},
                                    {"app.log-20260304", "app.log"},
                                    {"app.log.2026-03-04_10", "app.log"},
                                    {"app.12.log", "app.log"},
                                    {"app2.1", "app2"},
                                    {"app2-1", "app2"},
                                    {"app.log", NULL},
                                    {"app.log.1.gz", "app.log.gz"},
                                    {"orders-2.csv", NULL},
                                    {"day10", NULL},
                                    {"2026", NULL},
                                    {"1.csv", NULL},
                                    {"-1", NULL},
                                    {"a.", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *first = file_name_before_rotation(cases[i][0]);
        if (!strings_equal(first, cases[i][1]))
            fail_msg("%s", cases[i][0]);
        free(first);
    }
}
