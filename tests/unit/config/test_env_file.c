#include "unit.h"

#include "config/env_file.h"

static void collect(void *found, const char *name, const char *value)
{
    buffer_append_format(found, "%s=<%s>", name, value);
}

/* The rules are those of EnvironmentFile= in systemd.exec(5). */
TEST(file_is_read_as_systemd_reads_it)
{
    static const char *const cases[][2] = {
        {"A=postgresql://u:p$x@h/d?a=1&b=2;c #d", "A=<postgresql://u:p$x@h/d?a=1&b=2;c #d>"},
        {" A = Bearer  x \t\r\nB=\nC", "A=<Bearer  x>B=<>"},
        {"# A=1\n ; B=2\nno assignment\nexport C=3\n4D=4\n=5\nE=6", "E=<6>"},
        {"A=it's \"so\"", "A=<it's \"so\">"},
        {"A=a\\\\b\\ \nB=one\\\ntwo\\", "A=<a\\b >B=<onetwo>"},
        {"A=' a\\n\n$b ' \nB='x' \"y\"z", "A=< a\\n\n$b >B=<xyz>"},
        {"A=\"\\\"\\\\\\$\\n\\\nb\nc\"", "A=<\"\\$\\nb\nc>"},
        {"A=\"open", "A=<open>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer found = {0};
        env_file_parse(cases[i][0], collect, &found);
        assert_string_equal(buffer_string(&found), cases[i][1]);
        buffer_deinit(&found);
    }
}
