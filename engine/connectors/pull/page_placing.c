/* Places a page after the last one: it asks for the answers that page_shifts.h judges, and acts on the
 * verdict. */
#include "connectors/pull/counting_link.h"
#include "connectors/pull/page_pull.h"

#include <inttypes.h>
#include <string.h>

static bool read_content(struct page_pull *pull, const struct page *page, struct page_content *content,
                         struct error *error)
{
    page_content_deinit(content);
    *content = (struct page_content){0};
    pull->feed->is_hopeless = !page_content_read(content, pull->feed->route.settings, page, NULL, error);
    return !pull->feed->is_hopeless;
}

static bool refuse_shift(struct page_pull *pull, const char *reason, struct error *error)
{
    pull->feed->is_hopeless = pull->feed->has_refused = true;
    return error_set(error,
                     "page %" PRId64
                     " %s; pull again, which %s, or page by a cursor or a key if the API has one; "
                     "shifted_page: accept turns this check off, and can lose records",
                     pull->number, reason,
                     pull->settings->pages == PAGES_COMBINED
                         ? "sends nothing twice"
                         : "sends the pages already taken again unless the route has dedupe");
}

static bool check_verdict(struct page_pull *pull, enum page_verdict verdict, bool is_compared_whole,
                          const struct page_content *content, struct error *error)
{
    static const char *const reasons[] = {
        [PAGE_NEVER_RESTS] = "or the list's total has changed in every try, so this one cannot be placed",
        [PAGE_HAS_NO_PLACE] =
            "has changed during the pull, so going on could skip records or send them twice",
        [PAGE_AFTER_EQUALS] = "has only equal records, so it cannot show whether the list has moved"};
    if (verdict != PAGE_FOLLOWS && is_compared_whole)
        return refuse_shift(pull,
                            "has changed during the pull; to compare only its records, and not a time or the "
                            "like beside them, set split",
                            error);
    if (verdict != PAGE_FOLLOWS)
        return refuse_shift(pull, reasons[verdict], error);
    bool is_sent_whole =
        pull->feed->route.settings->split.by == NULL && pull->settings->pages != PAGES_COMBINED;
    return !is_sent_whole || content->pushed_count == 0 || content->pushed_count == content->record_count ||
           refuse_shift(pull,
                        "has changed during the pull, so this one repeats some of its records; to have those "
                        "left out, set split, or pages: combined",
                        error);
}

static bool can_shift(const struct page_pull *pull, const char *last_url, const char *url)
{
    return !pull->settings->accepts_shifts && pull->shifts.taken.count > 0 && !pull->shifts.is_by_key &&
           (page_pull_is_numbered(pull) || link_count_of(last_url, url, pull->record_count) > 0);
}

/* `before` is a new answer for `last_url`, which led to `url` when it was taken. */
static enum page_way way_of(const struct page_pull *pull, const struct page_content *before,
                            const char *last_url, const char *url)
{
    char *next = NULL;
    struct error ignored;
    if (page_pull_is_numbered(pull))
        return WAY_AS_BEFORE;
    if (!page_pull_find_next(pull, before, last_url, &next, &ignored) || next == NULL)
        return WAY_NOWHERE;
    char *next_url = page_pull_url_at(pull, next);
    bool is_same = link_count_of(last_url, next_url, pull->record_count) ==
                   link_count_of(last_url, url, pull->record_count);
    free(next_url);
    free(next);
    return is_same ? WAY_AS_BEFORE : WAY_ELSEWHERE;
}

static struct digest key_of(uint64_t record)
{
    struct digest key = {0};
    memcpy(key.bytes, &record, sizeof record);
    return key;
}

static void remember_record(struct page_pull *pull, struct digest key)
{
    if (table_find(&pull->taken_records, &key) != NULL)
        return;
    if (pull->record_ring == NULL)
        pull->record_ring = memory_zeroed(REMEMBERED_RECORDS, sizeof *pull->record_ring);
    struct table_entry *entry = &pull->record_ring[pull->next_in_ring++ % REMEMBERED_RECORDS];
    if (pull->taken_records.count == REMEMBERED_RECORDS)
        table_remove(&pull->taken_records, entry);
    entry->key = key;
    table_insert(&pull->taken_records, entry);
}

/* An API that orders ties anew for each page gives some records twice, and as many never. Each of its pages
 * stays as it is, so only those repeats show it. */
bool page_pull_check_records_are_new(struct page_pull *pull, const struct page_content *content,
                                     struct error *error)
{
    const record_digests *records = &content->answer.records;
    if (pull->settings->sends_equal_records || content->record_count == content->pushed_count)
        return true;
    for (size_t i = (size_t)content->pushed_count; pull->goes_by_count && i < records->count; i++) {
        struct digest key = key_of(records->items[i]);
        if (table_find(&pull->taken_records, &key) != NULL)
            return error_set(error,
                             "its record %zu"
                             " equals one of an earlier page, so others may never come; the API "
                             "probably sorts by a column with ties, so have it sort by a unique column too; "
                             "if the list really has equal records, set equal_records: send",
                             i + 1);
    }
    for (size_t i = (size_t)content->pushed_count; i < records->count; i++)
        remember_record(pull, key_of(records->items[i]));
    return true;
}

/* A search for the end of what was taken fails at a page that was not judged, or that no other follows. */
static bool can_search_on(const struct page_pull *pull, const struct page_content *content)
{
    return content->pushed_count > 0 && !content->is_last &&
           (page_pull_is_numbered(pull) || content->cursor != NULL || content->link != NULL);
}

/* Takes the records with which the page before has filled up. They are committed with the page in hand. */
static bool take_rest(struct page_pull *pull, const struct page *answer, struct page_content *before,
                      struct error *error)
{
    before->pushed_count = pull->record_count;
    if (!check_verdict(pull, PAGE_FOLLOWS, false, before, error))
        return false;
    pull->number--;
    pull->feed->is_hopeless = !page_pull_check_records_are_new(pull, before, error) ||
                              !page_pull_stage(pull, answer, before, error);
    pull->number++;
    page_pull_note_taken(pull, before);
    return !pull->feed->is_hopeless;
}

bool page_pull_place(struct page_pull *pull, const char *url, const struct page **page,
                     struct page_content *content, struct error *error)
{
    if (!read_content(pull, *page, content, error))
        return false;
    char *last_url = page_pull_url(pull, -1);
    struct page_content before = {0};
    enum page_verdict verdict = can_shift(pull, last_url, url) ? PAGE_ASK_AGAIN : PAGE_FOLLOWS;
    pull->goes_by_count = page_pull_is_numbered(pull) || verdict == PAGE_ASK_AGAIN;
    bool ok = true;
    while (ok && verdict == PAGE_ASK_AGAIN) {
        const struct page *answer = NULL;
        ok = (fetcher_get(&pull->second_fetcher, pull->number - 1, last_url, &answer, error) &&
              read_content(pull, answer, &before, error)) ||
             error_prefix(error, "page %" PRId64 ", which was asked for again under shifted_page: fail",
                          pull->number);
        if (!ok)
            break;
        before.answer.way = way_of(pull, &before, last_url, url);
        verdict = page_shifts_judge(&pull->shifts, pull->number, content->answer, before.answer,
                                    &content->pushed_count);
        if (verdict == PAGE_BEFORE_HAS_MORE) {
            ok = take_rest(pull, answer, &before, error);
            verdict = PAGE_ASK_AGAIN;
        }
        if (ok && verdict == PAGE_ASK_AGAIN)
            ok = page_pull_fetch(pull, url, page, error) && read_content(pull, *page, content, error);
    }
    pull->goes_by_count &= !pull->shifts.is_by_key;
    if (verdict == PAGE_FOLLOWS && page_shifts_is_searching(&pull->shifts) && !can_search_on(pull, content))
        verdict = PAGE_HAS_NO_PLACE;
    ok = ok && check_verdict(pull, verdict, before.is_one_record, content, error);
    page_content_deinit(&before);
    free(last_url);
    return ok;
}
