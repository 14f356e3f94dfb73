#include "batch/intake/page_shifts.h"

#include "base/numbers.h"

#include <inttypes.h>

struct taken_page {
    char *url; /* NULL: there is nothing to compare */
    size_t count;
    record_digests known;
};

struct page_shifts {
    struct feed *feed;
    struct fetcher *fetcher;
    int32_t width;
    struct taken_page *pages; /* a ring, by their numbers */
};

struct page_shifts *page_shifts_new(struct feed *feed)
{
    struct page_shifts *shifts = NEW(struct page_shifts);
    struct fetcher *fetcher = fetcher_new(feed);
    int32_t width = fetcher_width(fetcher);
    *shifts =
        (struct page_shifts){feed, fetcher, width, memory_zeroed((size_t)width, sizeof(struct taken_page))};
    return shifts;
}

static void forget(struct taken_page *page)
{
    free(page->url);
    free(page->known.items);
    *page = (struct taken_page){0};
}

void page_shifts_free(struct page_shifts *shifts)
{
    if (shifts == NULL)
        return;
    fetcher_free(shifts->fetcher);
    for (int32_t i = 0; i < shifts->width; i++)
        forget(&shifts->pages[i]);
    free(shifts->pages);
    free(shifts);
}

void page_shifts_note(struct page_shifts *shifts, int64_t number, const char *url, size_t count,
                      const record_digests *known)
{
    struct taken_page *page = &shifts->pages[number % shifts->width];
    forget(page);
    page->url = known->count > 0 ? string_copy(url) : NULL;
    page->count = count;
    for (size_t i = 0; i < known->count; i++)
        *ARRAY_PUSH(page->known) = known->items[i];
}

/* Nothing was skipped if the page's last place still has one of its own records. That also holds when new
 * records have pushed them down. */
static bool ends_as_before(const struct taken_page *page, const record_digests *now)
{
    if (now->count == 0)
        return false;
    uint64_t last = now->items[(now->count < page->count ? now->count : page->count) - 1];
    for (size_t i = 0; i < page->known.count; i++) {
        if (page->known.items[i] == last)
            return true;
    }
    return false;
}

static bool compare(struct page_shifts *shifts, int64_t number, struct error *error)
{
    struct taken_page *taken = &shifts->pages[number % shifts->width];
    const struct page *page = NULL;
    if (taken->url == NULL)
        return true;
    if (!fetcher_get(shifts->fetcher, number, taken->url, &page, error))
        return error_prefix(error, "page %" PRId64 ", which was asked for again", number + 1);
    struct page_content content = {0};
    bool ok = page_content_read(&content, shifts->feed->route.settings, page, NULL, error) &&
              (ends_as_before(taken, &content.records) ||
               error_set(error,
                         "page %" PRId64 " has changed during the pull, so records may have been skipped; "
                         "page by the API's cursors or links, or set shifted_page: accept",
                         number + 1));
    shifts->feed->is_hopeless = !ok;
    page_content_deinit(&content);
    forget(taken);
    return ok;
}

bool page_shifts_check(struct page_shifts *shifts, int64_t number, bool is_last, struct error *error)
{
    const char *url = number > 0 ? shifts->pages[(number - 1) % shifts->width].url : NULL;
    if (url != NULL)
        fetcher_start(shifts->fetcher, number - 1, url);
    int64_t newest = is_last ? number - 1 : number - shifts->width;
    for (int64_t earlier = max_i64(number - shifts->width, 0); earlier <= newest; earlier++) {
        if (!compare(shifts, earlier, error))
            return false;
    }
    return true;
}
