#include "connectors/pull/page_shifts.h"

#include <inttypes.h>

struct page_shifts {
    struct feed *feed;
    struct fetcher *fetcher;

    /* Of the page that was noted last. */
    char *url; /* NULL: there is nothing to compare */
    size_t count;
    record_digests known;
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
    free(shifts->known.items);
    free(shifts);
}

void page_shifts_note(struct page_shifts *shifts, const char *url, size_t count, const record_digests *known)
{
    free(shifts->url);
    shifts->url = known->count > 0 ? string_copy(url) : NULL;
    shifts->count = count;
    shifts->known.count = 0;
    for (size_t i = 0; i < known->count; i++)
        *ARRAY_PUSH(shifts->known) = known->items[i];
}

static bool has(const record_digests *records, uint64_t record)
{
    for (size_t i = 0; i < records->count; i++) {
        if (records->items[i] == record)
            return true;
    }
    return false;
}

/* Nothing was skipped if the place before the next page still has one of this page's own records. That also
 * holds when new records have pushed them down. An offset goes on where the page ended, but a number goes on
 * where it ends now, which is further down if it was short and has filled up. */
static bool ends_as_before(const struct page_shifts *shifts, const record_digests *now, bool next_has_records)
{
    if (now->count == 0)
        return false;
    bool goes_on_at_its_end =
        next_has_records && pull_of(shifts->feed->route.settings)->paging == PAGING_PAGE;
    uint64_t last =
        now->items[(goes_on_at_its_end || now->count < shifts->count ? now->count : shifts->count) - 1];
    return has(&shifts->known, last);
}

/* Records that were pushed off the end of the noted page come again at the start of the next. */
static void warn_of_repeats(const struct page_shifts *shifts, int64_t number, const record_digests *now,
                            const record_digests *next)
{
    size_t count = 0;
    while (count < next->count && has(&shifts->known, next->items[count]) && !has(now, next->items[count]))
        count++;
    if (count > 0)
        log_warning(&shifts->feed->log, "records_repeated",
                    "page %" PRId64
                    " repeats %zu records of the page before, since the list has grown at its "
                    "front; have the API sort it oldest first, or add dedupe",
                    number + 1, count);
}

bool page_shifts_check(struct page_shifts *shifts, int64_t number, const struct page_content *next,
                       struct error *error)
{
    const struct page *page = NULL;
    if (shifts->url == NULL)
        return true;
    if (!fetcher_get(shifts->fetcher, number - 1, shifts->url, &page, error))
        return error_prefix(error, "page %" PRId64 ", which was asked for again", number);
    struct page_content content = {0};
    struct feed *feed = shifts->feed;
    bool is_read = page_content_read(&content, feed->route.settings, page, NULL, error);
    bool ok = is_read && ends_as_before(shifts, &content.records, next->record_count > 0);
    feed->is_hopeless = !ok;
    feed->has_refused = is_read && !ok;
    if (feed->has_refused)
        error_set(
            error,
            "page %" PRId64 " has changed during the pull, so going on could skip records; it is safe to "
            "pull again, or to page by the API's cursors or links; shifted_page: accept turns this check "
            "off, and can lose records",
            number);
    else if (ok)
        warn_of_repeats(shifts, number, &content.records, &next->records);
    page_content_deinit(&content);
    return ok;
}
