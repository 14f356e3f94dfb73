#include "connectors/pull/page_shifts.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

struct page_shifts {
    struct feed *feed;
    struct fetcher *fetcher;
    record_digests taken; /* the last two pages' worth of the list, up to the end of the noted page */
    int64_t page_size;    /* the most records that a page has had */

    /* These describe the page that was noted last. */
    char *url; /* NULL if there is nothing to compare */
    int64_t record_count;
    uint64_t records_digest;
};

struct page_shifts *page_shifts_new(struct feed *feed)
{
    struct page_shifts *shifts = NEW(struct page_shifts);
    *shifts = (struct page_shifts){.feed = feed, .fetcher = fetcher_new(feed)};
    return shifts;
}

void page_shifts_free(struct page_shifts *shifts)
{
    if (shifts == NULL)
        return;
    fetcher_free(shifts->fetcher);
    free(shifts->url);
    free(shifts->taken.items);
    free(shifts);
}

void page_shifts_note(struct page_shifts *shifts, const char *url, const struct page_content *page)
{
    record_digests *taken = &shifts->taken;
    free(shifts->url);
    shifts->url = page->records.count > 0 ? string_copy(url) : NULL;
    shifts->record_count = page->record_count;
    shifts->records_digest = page->records_digest;
    shifts->page_size = max_i64(shifts->page_size, page->record_count);
    size_t kept = shifts->url == NULL ? 0 : (size_t)min_i64((int64_t)taken->count, shifts->page_size);
    if (kept > 0)
        memmove(taken->items, taken->items + taken->count - kept, kept * sizeof *taken->items);
    taken->count = kept;
    for (size_t i = (size_t)page->pushed_count; i < page->records.count; i++)
        *ARRAY_PUSH(*taken) = page->records.items[i];
}

static bool are_equal(const uint64_t *left, const uint64_t *right, int64_t count)
{
    return memcmp(left, right, (size_t)count * sizeof *left) == 0;
}

static int64_t count_of(const record_digests *records, uint64_t record)
{
    int64_t count = 0;
    for (size_t i = 0; i < records->count; i++)
        count += records->items[i] == record;
    return count;
}

/* Returns by how many places the list has moved down, given that the noted page now ends in the first `count`
 * of `now`. Returns -1 if it does not end in a record that was taken, so that some may have been skipped. */
static int64_t find_shift(const struct page_shifts *shifts, const uint64_t *now, int64_t count)
{
    const record_digests *taken = &shifts->taken;
    int64_t by_last_record = -1;
    for (int64_t shift = 0; count > 0 && shift < min_i64((int64_t)taken->count, shifts->page_size); shift++) {
        int64_t end = (int64_t)taken->count - shift;
        int64_t shared = min_i64(count, end);
        if (are_equal(now + count - shared, taken->items + end - shared, shared))
            return shift;
        if (now[count - 1] == taken->items[end - 1])
            by_last_record = shift;
    }
    /* The page has changed in its middle. Its last record still marks the place, unless that has an equal. */
    return by_last_record >= 0 && count_of(taken, now[count - 1]) == 1 ? by_last_record : -1;
}

/* Whether `later` can be the next page of a list that has moved down by `shift` or more, and in which the
 * taken records are followed by the `count` records at `rest`. */
static bool fits(const struct page_shifts *shifts, const record_digests *later, int64_t shift,
                 const uint64_t *rest, int64_t count)
{
    const record_digests *taken = &shifts->taken;
    int64_t size = (int64_t)later->count;
    for (; shift <= min_i64((int64_t)taken->count, size); shift++) {
        bool ends_too_soon = size < shift + count && size < shifts->page_size;
        if (!ends_too_soon && are_equal(later->items, taken->items + taken->count - shift, shift) &&
            are_equal(later->items + shift, rest, min_i64(count, size - shift)))
            return true;
    }
    return false;
}

/* Returns how many of the first records of `next` were pushed there, or -1 if that is in doubt. The list may
 * have moved by `shift` only after `next` had come, and then a record that equals a taken one is another
 * record. The same page as it came `later` shows both of them in that case. */
static int64_t count_pushed(const struct page_shifts *shifts, const record_digests *next,
                            const record_digests *later, int64_t shift)
{
    const record_digests *taken = &shifts->taken;
    int64_t found = -1;
    for (int64_t count = 0; count <= min_i64(shift, (int64_t)next->count); count++) {
        if (!are_equal(next->items, taken->items + taken->count - count, count) ||
            !fits(shifts, later, shift, next->items + count, (int64_t)next->count - count))
            continue;
        if (found >= 0)
            return -1;
        found = count;
    }
    return found;
}

static bool ask_again(struct page_shifts *shifts, int64_t number, const char *url,
                      struct page_content *content, struct error *error)
{
    const struct page *page = NULL;
    if (fetcher_get(shifts->fetcher, number, url, &page, error)) {
        shifts->feed->is_hopeless =
            !page_content_read(content, shifts->feed->route.settings, page, NULL, error);
        shifts->page_size = max_i64(shifts->page_size, content->record_count);
        if (!shifts->feed->is_hopeless)
            return true;
    }
    return error_prefix(error, "page %" PRId64 ", which was asked for again", number + 1);
}

static int64_t shift_before(const struct page_shifts *shifts, const struct page_content *now,
                            const struct page_content *next)
{
    const struct pull_settings *settings = pull_of(shifts->feed->route.settings);
    /* An offset goes on where the page ended. A number goes on where it ends now, which is further down if it
     * was short and has filled up. */
    int64_t count = (int64_t)now->records.count;
    if (settings->paging == PAGING_OFFSET || next->record_count == 0)
        count = min_i64(count, shifts->record_count);
    int64_t shift = find_shift(shifts, now->records.items, count);
    bool may_hide_a_shift = shift == 0 && now->records_digest != shifts->records_digest &&
                            count_of(&next->records, now->records.items[count - 1]) > 0;
    return may_hide_a_shift ? -1 : shift;
}

static bool refuse(struct feed *feed, int64_t number, const char *consequence, struct error *error)
{
    feed->is_hopeless = feed->has_refused = true;
    return error_set(error,
                     "page %" PRId64
                     " has changed during the pull, so %s; it is safe to pull again, or to page "
                     "by the API's cursors or links; shifted_page: accept turns this check off, and can lose "
                     "records",
                     number, consequence);
}

bool page_shifts_check(struct page_shifts *shifts, int64_t number, const char *url, struct page_content *next,
                       struct error *error)
{
    if (shifts->url == NULL)
        return true;
    struct feed *feed = shifts->feed;
    struct page_content now = {0};
    struct page_content later = {0};
    bool ok = ask_again(shifts, number - 1, shifts->url, &now, error);
    int64_t shift = ok ? shift_before(shifts, &now, next) : 0;
    if (shift > 0 && next->records.count > 0) {
        ok = ask_again(shifts, number, url, &later, error);
        next->pushed_count = ok ? count_pushed(shifts, &next->records, &later.records, shift) : 0;
    }
    page_content_deinit(&now);
    page_content_deinit(&later);
    if (shift < 0 || next->pushed_count < 0)
        return refuse(feed, number, "going on could skip records or send them twice", error);
    const struct route_settings *route = feed->route.settings;
    bool is_sent_whole = route->split.by == NULL && pull_of(route)->pages != PAGES_COMBINED;
    if (is_sent_whole && next->pushed_count > 0 && next->pushed_count < next->record_count)
        return refuse(
            feed, number,
            "this one repeats some of its records; to have those left out, set split, or pages: combined",
            error);
    return ok;
}
