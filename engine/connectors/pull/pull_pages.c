/* A pull from a paged HTTP API. Each page is committed whole, with what the next one is asked by. */
#include "connectors/pull/page_pull.h"

#include <inttypes.h>

/* A cursor that has expired may be answered like a fault of the server. It is given up once it has failed in
 * two polls, and the first page shows that the server works. */
static bool cursor_is_dead(struct page_pull *pull)
{
    bool is_resumed_here = pull->cursor != NULL && pull->number == pull->feed->place.page;
    if (!is_resumed_here || page_pull_is_numbered(pull) || !pull->fetcher.met_server_fault)
        return false;
    char *first_url = page_pull_url_at(pull, NULL);
    bool is_served = fetcher_probe(&pull->fetcher, first_url) != NULL;
    free(first_url);
    return is_served;
}

static bool read_page(struct page_pull *pull, const struct page *page, const char *url, struct error *error)
{
    struct page_content content = {0};
    bool ok = page_pull_place(pull, url, &page, &content, error);
    if (ok) {
        ok = page_pull_check_is_no_repeat(pull, &content, error) &&
             page_pull_check_records_are_new(pull, &content, error) &&
             page_pull_look_ahead(pull, &content, url, error) &&
             (pull->number < pull->settings->max_pages + (content.record_count == content.pushed_count) ||
              error_set(error, "it is past max_pages")) &&
             page_pull_stage(pull, page, &content, error);
        pull->feed->is_hopeless = !ok;
    }
    page_pull_note_taken(pull, &content);
    page_content_deinit(&content);
    return ok;
}

static bool take_page(struct page_pull *pull, struct error *error)
{
    struct feed *feed = pull->feed;
    char *url = page_pull_url(pull, 0);
    const struct page *page = NULL;
    bool ok = page_pull_fetch(pull, url, &page, error);
    if (ok) {
        ok = read_page(pull, page, url, error);
    } else if (cursor_is_dead(pull)) {
        feed->is_hopeless = true;
        error_prefix(error, "its cursor is given up, since the first page is served and it is not");
    }
    free(url);
    /* A pull that fails while it looks for its place must be resumed where the search began. */
    if (!ok || (!page_shifts_is_searching(&pull->shifts) && !page_pull_commit(pull, error)))
        return error_prefix(error, "page %" PRId64, pull->number + 1);
    pull->number++;
    feed->unit_count += pull->record_count > 0;
    feed_show_progress(feed, "page %" PRId64 ", %" PRId64 " messages", pull->number, feed->message_count);
    return true;
}

static bool pull_pages(struct feed *feed, struct error *error)
{
    const struct pull_settings *settings = pull_of(feed->route.settings);
    const struct feed_place *place = &feed->place;
    /* Only a path may follow the host. Anything else was stored under another kind of paging, and might name
     * a host. */
    feed->is_hopeless = settings->paging == PAGING_LINK && place->cursor != NULL && place->cursor[0] != '/';
    if (feed->is_hopeless)
        return error_set(error, "the unfinished pull was begun with another kind of paging");
    struct page_pull pull = {feed, settings, .shifts = {.is_by_offset = settings->paging == PAGING_OFFSET},
                             .number = place->page, .cursor = string_copy(place->cursor)};
    fetcher_init(&pull.fetcher, feed);
    fetcher_init(&pull.second_fetcher, feed);
    if (place->last_page != NULL)
        page_pull_recall(&pull, place->last_page);
    bool ok = true;
    while (ok && !pull.has_ended)
        ok = take_page(&pull, error);
    fetcher_deinit(&pull.fetcher);
    fetcher_deinit(&pull.second_fetcher);
    table_deinit(&pull.taken_records);
    free(pull.record_ring);
    free(pull.last_cursor);
    free(pull.cursor);
    buffer_deinit(&pull.combined);
    return ok;
}

const struct feed_kind PAGES_FEED = {.poll = pull_pages, .schedule = pull_schedule};
