/* Pulls a model list through every small schedule of changes between requests. A record is a letter, and
 * equal letters are equal records. */
#include "connectors/pull/page_shifts.h"

#include "unit.h"

#include <string.h>

enum {
    RECORDS_MAX = 48,
    CHANGES_MAX = 16,
    REQUESTS_MAX = 128,
    LETTERS = 128,
    DELETE = '-'
};

struct change {
    int request; /* before which it happens, from 0 */
    int place;
    char letter; /* that is inserted, or DELETE */
};

enum totals {
    TOTALS_NONE,
    TOTALS_OF_LIST,
    TOTALS_OF_REST /* from the page on */
};

struct scenario {
    const char *letters;
    int page_size;
    bool is_by_offset;
    int change_count;
    struct change changes[CHANGES_MAX];
    enum totals totals;
};

struct list {
    int count;
    char letters[RECORDS_MAX];
    char ids[RECORDS_MAX]; /* which the pull does not see */
};

struct run {
    const struct scenario *scenario;
    struct list list;
    int request_count;
    int page_count;
    int starts[REQUESTS_MAX];
    struct list history[REQUESTS_MAX]; /* the list at each request */
    int throughout[LETTERS];
    int ever[LETTERS];
    int taken[LETTERS];
};

static void apply(struct run *run, struct change change, int id)
{
    struct list *list = &run->list;
    int at = change.place;
    if (change.letter == DELETE && at < list->count) {
        run->throughout[(int)list->letters[at]] -= list->ids[at] < RECORDS_MAX;
        list->count--;
        memmove(list->letters + at, list->letters + at + 1, (size_t)(list->count - at));
        memmove(list->ids + at, list->ids + at + 1, (size_t)(list->count - at));
    } else if (change.letter != DELETE && at <= list->count) {
        memmove(list->letters + at + 1, list->letters + at, (size_t)(list->count - at));
        memmove(list->ids + at + 1, list->ids + at, (size_t)(list->count - at));
        list->letters[at] = change.letter;
        list->ids[at] = (char)id;
        list->count++;
        run->throughout[(int)change.letter] += id < RECORDS_MAX;
        run->ever[(int)change.letter]++;
    }
}

static struct page_answer ask(struct run *run, int start, uint64_t *room)
{
    const struct scenario *scenario = run->scenario;
    for (int i = 0; i < scenario->change_count; i++) {
        if (scenario->changes[i].request == run->request_count)
            apply(run, scenario->changes[i], RECORDS_MAX + i);
    }
    assert_true(run->request_count < REQUESTS_MAX);
    run->starts[run->request_count] = start;
    run->history[run->request_count++] = run->list;
    record_digests page = {.items = room};
    for (int i = start; i < run->list.count && i < start + scenario->page_size; i++)
        room[page.count++] = (uint64_t)run->list.letters[i];
    int total = run->list.count - (scenario->totals == TOTALS_OF_REST ? start : 0);
    return (struct page_answer){page, scenario->totals == TOTALS_NONE ? 0 : total, WAY_AS_BEFORE};
}

static void take(struct run *run, struct page_shifts *shifts, struct page_answer page, int64_t first)
{
    for (size_t i = (size_t)first; i < page.records.count; i++)
        run->taken[page.records.items[i]]++;
    page_shifts_note_taken(shifts, page);
}

/* Returns whether the pull came to the end. */
static bool pull(struct run *run, const struct scenario *scenario)
{
    run->scenario = scenario;
    run->list = (struct list){0};
    run->request_count = 0;
    memset(run->throughout, 0, sizeof run->throughout);
    memset(run->ever, 0, sizeof run->ever);
    memset(run->taken, 0, sizeof run->taken);
    for (int i = 0; scenario->letters[i] != '\0'; i++)
        apply(run, (struct change){0, i, scenario->letters[i]}, i);

    struct page_shifts shifts = {.is_by_offset = scenario->is_by_offset};
    uint64_t rooms[2][RECORDS_MAX];
    for (int number = 0, start = 0, last_start = 0;; number++) {
        struct page_answer page = ask(run, start, rooms[0]);
        int64_t pushed_count = 0;
        for (enum page_verdict verdict = PAGE_ASK_AGAIN; number > 0 && verdict != PAGE_FOLLOWS;) {
            struct page_answer before = ask(run, last_start, rooms[1]);
            verdict = page_shifts_judge(&shifts, number, page, before, &pushed_count);
            if (verdict == PAGE_BEFORE_HAS_MORE) {
                take(run, &shifts, before, shifts.taken.count);
                verdict = PAGE_ASK_AGAIN;
            }
            if (verdict == PAGE_ASK_AGAIN)
                page = ask(run, start, rooms[0]);
            else if (verdict != PAGE_FOLLOWS)
                return false;
        }
        run->page_count = number + 1;
        if (page.records.count == 0)
            return true;
        take(run, &shifts, page, pushed_count);
        last_start = start;
        start += scenario->is_by_offset ? (int)page.records.count : scenario->page_size;
    }
}

static bool are_alike(const struct run *run, int start, int left, int right, bool by_id)
{
    const struct list *one = &run->history[left];
    const struct list *other = &run->history[right];
    for (int i = start; i < start + run->scenario->page_size; i++) {
        if ((i < one->count) != (i < other->count))
            return false;
        if (i < one->count && (by_id ? one->ids[i] != other->ids[i] : one->letters[i] != other->letters[i]))
            return false;
    }
    return true;
}

/* This is the manual's limit: several changes leave a page's answer just as it was the last time, although
 * the page has held other records meanwhile. With totals, it takes a third change to hide that. */
static bool has_hidden_changes(const struct run *run)
{
    int shown_count = run->scenario->totals == TOTALS_OF_LIST ? 2 : 1;
    for (int first = 0; run->scenario->change_count > shown_count && first < run->request_count; first++) {
        int start = run->starts[first];
        bool has_moved = false;
        for (int next = first + 1; next < run->request_count; next++) {
            has_moved |= !are_alike(run, start, first, next, true);
            if (run->starts[next] != start)
                continue;
            if (has_moved && are_alike(run, start, first, next, false))
                return true;
            break;
        }
    }
    return false;
}

/* Equal records cannot be told apart, so they are counted. Not even a pull that fails may repeat one. */
static bool check(struct run *run, const struct scenario *scenario)
{
    bool has_ended = pull(run, scenario);
    for (int letter = 0; letter < LETTERS; letter++) {
        int taken = run->taken[letter];
        if ((taken <= run->ever[letter] && (!has_ended || taken >= run->throughout[letter])) ||
            has_hidden_changes(run))
            continue;
        for (int i = 0; i < run->request_count; i++)
            print_error("from %d of %.*s\n", run->starts[i], run->history[i].count, run->history[i].letters);
        fail_msg("%c was taken %d times, in pages of %d", letter, taken, scenario->page_size);
    }
    return has_ended;
}

/* Checks the scenario, and each that has up to `more` later changes. A `?` in `kinds` is a new letter. */
static void explore(struct run *run, struct scenario *scenario, const char *kinds, int more)
{
    check(run, scenario);
    int request_count = run->request_count;
    int count = scenario->change_count++;
    int place_count = (int)strlen(scenario->letters) + count + 1;
    for (int request = count == 0 ? 1 : scenario->changes[count - 1].request;
         more > 0 && request < request_count; request++) {
        for (int place = 0; place < place_count; place++) {
            for (const char *kind = kinds; *kind != '\0'; kind++) {
                scenario->changes[count] =
                    (struct change){request, place, (char)(*kind == '?' ? '0' + count : *kind)};
                explore(run, scenario, kinds, more - 1);
            }
        }
    }
    scenario->change_count--;
}

static void explore_both_pagings(const char *letters, int page_size, const char *kinds, int change_count)
{
    struct run run;
    explore(&run, &(struct scenario){letters, page_size, .is_by_offset = false}, kinds, change_count);
    explore(&run, &(struct scenario){letters, page_size, .is_by_offset = true}, kinds, change_count);
}

TEST(distinct_records_are_taken_once_or_the_pull_fails)
{
    explore_both_pagings("abcde", 2, "-?", 3);
    explore_both_pagings("abcdefghi", 3, "-?", 2);
    explore_both_pagings("abcdefghijklm", PAGE_TAIL_MAX + 1, "-?", 2);
}

TEST(totals_show_a_shift_that_is_undone)
{
    struct run run;
    explore(&run, &(struct scenario){"abcdefghij", 3, .totals = TOTALS_OF_LIST}, "-?", 2);
}

TEST(totals_that_depend_on_the_page_are_asked_for_again_only_once)
{
    struct run run;
    assert_true(check(&run, &(struct scenario){"abcdefghij", 3, .totals = TOTALS_OF_REST}));
    assert_int_equal(run.request_count, 2 * run.page_count + 1);
}

TEST(equal_records_are_all_taken_or_the_pull_fails)
{
    for (int bits = 0; bits < 1 << 7; bits++) {
        char letters[9] = "x";
        for (int i = 0; i < 7; i++)
            letters[i + 1] = (bits >> i & 1) != 0 ? 'y' : 'x';
        explore_both_pagings(letters, 3, "-?xy", 1);
    }
    const char *const lists[] = {"abxxcde", "abxcxde", "abcdxxx", "xyxyxyx", "axxxxxb"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        explore_both_pagings(lists[i], 3, "-?x", 2);
    explore_both_pagings("abcdexxfghijk", PAGE_TAIL_MAX + 1, "-x", 2);
}

TEST(list_that_grows_slowly_at_its_front_is_pulled_to_its_end)
{
    struct run run;
    for (int count = 1; count <= 16; count++) {
        /* One record comes every fourth to seventh request, beginning at any of them. */
        for (int variant = 0; variant < 2 * 4 * 7; variant++) {
            struct scenario scenario = {"abcdefghijklmnop" + 16 - count, 4, variant % 2, CHANGES_MAX,
                                        .totals = TOTALS_OF_LIST};
            for (int i = 0; i < CHANGES_MAX; i++)
                scenario.changes[i] =
                    (struct change){1 + variant / 8 + i * (4 + variant / 2 % 4), 0, (char)('A' + i)};
            assert_true(check(&run, &scenario));
        }
    }
}

TEST(list_that_has_grown_by_pages_at_its_front_is_searched)
{
    struct run run;
    for (int count = 1; count <= 10; count++) {
        /* The records come before the second, third or fourth page, by number and by offset. */
        for (int variant = 0; variant < 2 * 3; variant++) {
            struct scenario scenario = {"abcdefgh", 3, variant % 2, count, .totals = TOTALS_OF_LIST};
            for (int i = 0; i < count; i++)
                scenario.changes[i] = (struct change){1 + variant / 2 * 2, 0, (char)('A' + i)};
            assert_true(check(&run, &scenario));
            explore(&run, &scenario, "-?", 1);
        }
    }
}

TEST(list_that_grows_at_its_end_with_every_request_is_pulled_to_its_end)
{
    struct run run;
    for (int count = 1; count <= 16; count++) {
        /* Up to six records come with each request. */
        for (int variant = 0; variant < 2 * 6; variant++) {
            struct scenario scenario = {"abcdefghijklmnop" + 16 - count, 5, variant % 2, CHANGES_MAX,
                                        .totals = TOTALS_OF_LIST};
            for (int i = 0; i < CHANGES_MAX; i++)
                scenario.changes[i] = (struct change){1 + i / (1 + variant / 2), count + i, (char)('A' + i)};
            assert_true(check(&run, &scenario));
        }
    }
}

TEST(list_that_does_not_change_costs_two_requests_a_page)
{
    struct run run;
    assert_true(check(&run, &(struct scenario){"xxxxyxxyxyy", 3, .totals = TOTALS_OF_LIST}));
    assert_int_equal(run.request_count, 2 * run.page_count - 1);
}

TEST(change_before_the_last_records_of_a_page_does_not_fail_the_pull)
{
    struct run run;
    assert_true(check(&run, &(struct scenario){"abcdefghijkl", 8, .change_count = 2,
                                               .changes = {{1, 1, DELETE}, {1, 1, 'B'}}}));
}

TEST(list_that_never_rests_fails_the_pull_after_a_few_tries)
{
    struct run run;
    struct scenario scenario = {"abcdef", 3, .change_count = CHANGES_MAX};
    for (int i = 0; i < CHANGES_MAX; i++)
        scenario.changes[i] = (struct change){i + 1, 0, (char)('A' + i)};
    assert_false(check(&run, &scenario));
    assert_int_equal(run.request_count, 1 + 2 * PAGE_TRIES_MAX);
}
