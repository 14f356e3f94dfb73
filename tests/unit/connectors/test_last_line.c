#include "unit.h"

#include "connectors/files/source/last_line.h"

#include <string.h>

/* A letter takes `size` bytes, of which that at `place` is not zero. */
static const struct form {
    size_t size;
    size_t place;
} FORMS[] = {{1, 0}, {2, 0}, {2, 1}, {4, 0}, {4, 3}};

/* Writes the text in that form. Returns the offset of its bar, which marks where the file ended before. */
static int64_t save(struct buffer *file, const char *text, struct form form)
{
    for (const char *letter = text; *letter != '\0'; letter++) {
        for (size_t i = 0; i < form.size && *letter != '|'; i++)
            buffer_append_byte(file, i == form.place ? (uint8_t)*letter : 0);
    }
    return (int64_t)(strcspn(text, "|") * form.size);
}

TEST(open_line_is_left_out_and_a_cut_one_is_noticed_in_any_encoding)
{
    char *long_line = string_format("a\n|b\n%9000s", "c");
    const struct {
        const char *text;
        size_t whole_letters;
        bool was_cut;
    } cases[] = {{"a\n|b\n", 4, false}, {"a\n|b\nc", 4, false}, {"a\r\n|b\r\nc\r", 6, false},
                 {"a\n|bc", 2, false},  {"a|\nb", 3, false},    {"a|\r\nb", 4, false},
                 {"a|b\nc", 4, true},   {"|a", 1, true},        {long_line, 4, false}};
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(FORMS); i++) {
        struct form form = FORMS[i % COUNT_OF(FORMS)];
        size_t each = i / COUNT_OF(FORMS);
        struct buffer file = {0};
        int64_t earlier_size = save(&file, cases[each].text, form);
        struct bytes content = buffer_bytes(&file);
        int64_t size = (int64_t)content.size;
        bool was_cut = false;
        struct error error;
        assert_true(last_line_leave_out(input_of_bytes(&content), earlier_size, &size, &error));
        assert_int_equal(size, cases[each].whole_letters * form.size);
        assert_true(last_line_goes_on(input_of_bytes(&content), earlier_size, &was_cut, &error));
        assert_int_equal(was_cut, cases[each].was_cut);
        buffer_deinit(&file);
    }
    free(long_line);
}

TEST(half_a_character_is_no_line_end)
{
    /* In UTF-16LE: a line, then U+0A41 and U+0100, and the first byte of a line end. */
    struct bytes content = {(const uint8_t *)"a\0\n\0A\n\0\1\n", 9};
    int64_t size = (int64_t)content.size;
    struct error error;
    assert_true(last_line_leave_out(input_of_bytes(&content), 4, &size, &error));
    assert_int_equal(size, 4);
}

TEST(new_file_is_cut_off_at_its_last_whole_line_in_any_encoding)
{
    const char *const cases[] = {"a\nb\n|", "a\r\nb\r\n|c\r", "|ab", "|"};
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(FORMS); i++) {
        struct buffer file = {0};
        int64_t whole_size = save(&file, cases[i / COUNT_OF(FORMS)], FORMS[i % COUNT_OF(FORMS)]);
        struct bytes content = buffer_bytes(&file);
        int64_t size = (int64_t)content.size;
        struct error error;
        assert_true(last_line_cut_off(input_of_bytes(&content), &size, &error));
        assert_int_equal(size, whole_size);
        buffer_deinit(&file);
    }
}
