/* Decides where the list ends. An end that is in doubt fails the pull. */
#include "connectors/pull/page_pull.h"

#include "base/numbers.h"

#include <inttypes.h>

enum {
    EMPTY_PAGES_MAX = 1000 /* in a row, unless `last_when` is there to end them */
};

/* By offset, a list that keeps growing at its end never gives an empty page. So the pull looks further ahead,
 * and ends once it has passed an offset at which there was nothing. */
static bool has_caught_up(struct page_pull *pull, const struct page_content *content)
{
    if (pull->settings->paging != PAGING_OFFSET || !pull->shifts.has_grown)
        return false;
    int64_t next_offset = page_pull_offset(pull) + content->record_count;
    if (pull->end_offset == 0) {
        int64_t offset = next_offset + 2 * content->record_count;
        char *cursor = string_format("%" PRId64, offset);
        char *url = page_pull_url_at(pull, cursor);
        const struct page *page = fetcher_probe(&pull->second_fetcher, url);
        struct page_content beyond = {0};
        struct error ignored;
        if (page != NULL && page_content_read(&beyond, pull->feed->route.settings, page, NULL, &ignored) &&
            beyond.record_count == 0 && beyond.link == NULL && !beyond.has_doubtful_null &&
            (beyond.is_last || pull->settings->last_when.by == NULL))
            pull->end_offset = offset;
        page_content_deinit(&beyond);
        free(url);
        free(cursor);
    }
    return pull->end_offset > 0 && next_offset >= pull->end_offset;
}

/* An API that numbers its pages from 0, or serves only so many records, also ends with an empty page. The
 * total is believed only if the last two pages agree on it. After a kill, the size of a full page may be
 * unknown. */
static bool check_reaches_total(const struct page_pull *pull, const struct page_content *content,
                                struct error *error)
{
    bool is_by_page = pull->settings->paging == PAGING_PAGE;
    int64_t most_taken = is_by_page
                             ? max_i64(pull->number - 1, 0) * pull->shifts.page_size + pull->record_count
                             : page_pull_offset(pull);
    bool is_known = (pull->number == 0 || content->answer.total == pull->last_total) &&
                    (!is_by_page || (pull->settings->first_page <= 1 && pull->feed->place.page == 0));
    return !is_known || most_taken >= content->answer.total ||
           error_set(
               error,
               "it is empty after %" PRId64 " of the %" PRId64 " records that the API says it has; %s"
               "if it serves only so many, ask for fewer; if its total means something else, set last_when",
               most_taken, content->answer.total,
               is_by_page && pull->settings->first_page == 1 ? "if its pages begin at 0, set first_page: 0; "
                                                             : "");
}

bool page_pull_look_ahead(struct page_pull *pull, const struct page_content *content, const char *url,
                          struct error *error)
{
    const struct pull_settings *settings = pull->settings;
    bool has_last_when = settings->last_when.by != NULL;
    bool is_empty = content->record_count == 0;
    bool leads_on = content->cursor != NULL || content->link != NULL;
    if (content->has_doubtful_null && !content->is_last && !leads_on)
        return error_set(
            error, "it has null in place of its records; if that is how the API ends, say so in last_when");
    pull->has_ended =
        content->is_last || !(leads_on || (page_pull_is_numbered(pull) && (!is_empty || has_last_when)));
    if (pull->has_ended)
        return !page_pull_is_numbered(pull) || content->is_last || check_reaches_total(pull, content, error);
    pull->has_ended = !is_empty && has_caught_up(pull, content);
    if (pull->has_ended)
        return true;

    char *next = NULL;
    if (!page_pull_check_cursor(content->cursor, settings->cursor_form, error) ||
        !page_pull_find_next(pull, content, url, &next, error))
        return false;
    bool stands_still = is_empty && (settings->paging == PAGING_OFFSET ||
                                     (next != NULL && strings_equal(next, pull->cursor)));
    free(pull->last_cursor);
    pull->last_cursor = pull->cursor;
    pull->cursor = next;
    /* A feed of changes answers with the same cursor for as long as it has nothing new. */
    pull->has_ended = stands_still && !page_pull_is_numbered(pull) && !has_last_when;
    if (stands_still && !pull->has_ended)
        return error_set(error,
                         "it is empty and not the last, yet the next would be asked for in the same way; "
                         "check last_when, or follow the API's links");
    pull->empty_count = is_empty ? pull->empty_count + 1 : 0;
    return has_last_when || pull->empty_count < EMPTY_PAGES_MAX ||
           error_set(error, "%d empty pages in a row have each named another; set last_when",
                     EMPTY_PAGES_MAX);
}

static bool is_repeat(const struct page_pull *pull, const struct page_content *content)
{
    for (size_t i = 0; content->record_count > 0 && i < REMEMBERED_PAGES; i++) {
        if (pull->digests[i] == content->records_digest)
            return true;
    }
    return false;
}

bool page_pull_check_is_no_repeat(struct page_pull *pull, struct page_content *content, struct error *error)
{
    if (content->pushed_count > 0 || !is_repeat(pull, content))
        return true;
    content->record_count = 0;
    content->is_last |= pull->settings->ends_on_repeat;
    return content->is_last ||
           error_set(
               error,
               "it is the same as %s; check the URL; repeated_page: end is safe only if the API ends by "
               "repeating a page and no two records are equal, since it drops this page and all later ones",
               pull->digests[pull->newest_digest] == content->records_digest ? "the page before"
                                                                             : "an earlier page");
}
