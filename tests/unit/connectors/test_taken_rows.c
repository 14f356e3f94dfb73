#include "unit.h"

#include "connectors/pull/taken_rows.h"

#include <string.h>

/* A row is written as three characters: its watermark, its key or a dash, and its content. */
static row_prints prints_of(const char *rows)
{
    row_prints prints = {0};
    for (size_t at = 0; at < strlen(rows); at += 4) {
        const char key[] = {rows[at + 1], '\0'};
        *ARRAY_PUSH(prints) = row_print_of((const char[]){rows[at], '\0'}, key[0] == '-' ? NULL : key,
                                           (const char[]){rows[at + 2], '\0'});
    }
    return prints;
}

/* Compares the source's states one after another. `expected` has the rows that the last one sends, or is
 * "in doubt". */
static void check(enum changed_rows changed_rows, bool is_integer, const char *const *states,
                  const char *expected)
{
    struct buffer stored = {0};
    struct buffer sent = {0};
    for (; *states != NULL; states++) {
        struct taken_rows taken;
        taken_rows_init(&taken, buffer_bytes(&stored), changed_rows, is_integer);
        row_prints rows = prints_of(*states);
        bool ok = taken_rows_recognize(&taken, &rows);
        buffer_clear(&sent);
        buffer_append_string(&sent, ok ? "" : "in doubt");
        for (size_t i = 0; ok && i < rows.count; i++) {
            if (!rows.items[i].is_known)
                buffer_append_format(&sent, "%s%.3s", sent.size > 0 ? " " : "", *states + 4 * i);
        }
        taken_rows_keep_gone(&taken, &rows);
        buffer_clear(&stored);
        row_prints_store(&rows, &stored);
        free(rows.items);
        taken_rows_deinit(&taken);
    }
    assert_string_equal(buffer_string(&sent), expected);
    buffer_deinit(&stored);
    buffer_deinit(&sent);
}

#define STATES(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(late_row_is_the_only_one_sent)
{
    check(CHANGED_ROWS_AUTO, false, STATES("2bx", "1ax 2bx"), "1ax");
    check(CHANGED_ROWS_AUTO, false, STATES("1-x", "1-y 1-x"), "1-y");
    check(CHANGED_ROWS_AUTO, false, STATES("1-x", "1-x 1-x"), "1-x");
    check(CHANGED_ROWS_AUTO, false, STATES("1-x", "1-x 1-x", "1-x 1-x"), "");
}

TEST(key_tells_an_edit_from_another_row)
{
    check(CHANGED_ROWS_AUTO, false, STATES("1ax", "1ay"), "");
    check(CHANGED_ROWS_AUTO, false, STATES("1ax", "1by"), "1by");
    check(CHANGED_ROWS_AUTO, false, STATES("1ax", "1ay 1bz"), "1bz");
    check(CHANGED_ROWS_AUTO, false, STATES("1ax", "2ax"), "2ax");
}

TEST(key_that_a_join_repeats_tells_nothing)
{
    check(CHANGED_ROWS_AUTO, true, STATES("1ax", "1ax 1ay"), "1ay");
    check(CHANGED_ROWS_AUTO, true, STATES("1ax 1ay", "1ax 1az"), "in doubt");
    check(CHANGED_ROWS_AUTO, true, STATES("1ax 1ay", "1ax", "1ax 1az"), "1az");
}

TEST(without_a_key_only_an_id_makes_an_edit_certain)
{
    check(CHANGED_ROWS_AUTO, true, STATES("1-x 2-x", "1-y 2-x"), "");
    check(CHANGED_ROWS_AUTO, true, STATES("1-x 2-x 2-y", "1-y 2-x 2-y"), "in doubt");
    check(CHANGED_ROWS_AUTO, true, STATES("1-x", "1-y 1-z"), "in doubt");
    check(CHANGED_ROWS_AUTO, false, STATES("1-x", "1-y"), "in doubt");
    check(CHANGED_ROWS_AUTO, false, STATES("1-x", "", "1-y"), "1-y");
}

TEST(key_that_comes_or_goes_sends_nothing_again)
{
    check(CHANGED_ROWS_AUTO, false, STATES("1-x 1-y", "1ax 1by", "1az 1by"), "");
    check(CHANGED_ROWS_AUTO, false, STATES("1ax 1by", "1-x 1-y"), "");
    check(CHANGED_ROWS_AUTO, false, STATES("1-x", "1ay"), "in doubt");
    check(CHANGED_ROWS_AUTO, false, STATES("1ax", "1-y"), "in doubt");
}

TEST(setting_settles_the_doubt)
{
    check(CHANGED_ROWS_SKIP, false, STATES("1-x", "1-y"), "");
    check(CHANGED_ROWS_SKIP, false, STATES("1-x", "1-y 1-z"), "1-y 1-z");
    check(CHANGED_ROWS_SEND, false, STATES("1-x 1-z", "1-y 1-z"), "1-y");
    check(CHANGED_ROWS_SEND, false, STATES("1a5", "1a7", "1a5"), "1a5");
    check(CHANGED_ROWS_SEND, false, STATES("1-5", "1-7", "1-5"), "1-5");
}

TEST(row_that_comes_back_is_not_sent_again)
{
    check(CHANGED_ROWS_AUTO, false, STATES("1ax 2bx", "", "", "1ay 2bx 2cx"), "2cx");
    check(CHANGED_ROWS_AUTO, false, STATES("1-x 2-x", "", "1-x 2-x"), "");
}

TEST(id_that_is_given_again_makes_a_new_row)
{
    check(CHANGED_ROWS_AUTO, true, STATES("1ax 2bx", "", "1ay 2bx"), "1ay");
    check(CHANGED_ROWS_AUTO, true, STATES("1-x 2-x", "", "1-y 2-x"), "1-y");
}
