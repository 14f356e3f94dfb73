/* A pull from a paged HTTP API. Each page is committed whole, with what the next one is asked by. */
#include "batch/intake/fetcher.h"
#include "batch/intake/link_header.h"

#include "base/system.h"
#include "base/text.h"
#include "message/headers.h"
#include "message/json_emptiness.h"
#include "message/unicode.h"

#include <inttypes.h>
#include <string.h>

struct page_pull {
    struct feed *feed;
    const struct pull_settings *settings;
    struct fetcher *fetcher;
    int64_t number;       /* of the page in hand, from 0 */
    char *cursor;         /* that it is asked by: a cursor, an offset, or a link's path and query */
    int64_t record_count; /* of the last page */
    struct digest last_body;
    struct buffer decoded;
    struct buffer combined;
    bool has_ended;
};

/* The URL of a page so far ahead. With an offset that is a guess, which holds if every page is as long as the
 * last. Release with free(). */
static char *url_of(const struct page_pull *pull, int64_t ahead)
{
    const struct pull_settings *settings = pull->settings;
    const char *url = settings->url;
    if (settings->paging == PAGING_LINK) {
        const char *authority = strstr(url, "://") + 3;
        return pull->cursor == NULL
                   ? string_copy(url)
                   : string_format("%.*s%s", (int)(authority + strcspn(authority, "/?#") - url), url,
                                   pull->cursor);
    }
    const char *at = strstr(url, settings->placeholder);
    struct buffer out = {0};
    buffer_append(&out, url, (size_t)(at - url));
    if (settings->paging == PAGING_PAGE)
        buffer_append_format(&out, "%" PRId64, settings->first_page + pull->number + ahead);
    else if (settings->paging == PAGING_OFFSET)
        buffer_append_format(&out, "%lld",
                             (pull->cursor == NULL ? 0 : strtoll(pull->cursor, NULL, 10)) +
                                 ahead * pull->record_count);
    else
        text_append_percent_encoded(&out, bytes_of_string(pull->cursor));
    buffer_append_string(&out, at + strlen(settings->placeholder));
    return (char *)out.data;
}

static bool fetch(struct page_pull *pull, const char *url, const struct page **page, struct error *error)
{
    bool can_guess = pull->settings->paging == PAGING_PAGE || pull->record_count > 0;
    for (int64_t ahead = 0; can_guess && ahead < fetcher_width(pull->fetcher); ahead++) {
        char *later = url_of(pull, ahead);
        fetcher_start(pull->fetcher, pull->number + ahead, later);
        free(later);
    }
    return fetcher_get(pull->fetcher, pull->number, url, page, error);
}

static bool count_record(void *context, struct split_record record, struct error *error)
{
    struct page_pull *pull = context;
    pull->record_count++;
    if (pull->settings->pages != PAGES_COMBINED)
        return true;
    buffer_append_byte(&pull->combined, pull->combined.size == 0 ? '[' : ',');
    buffer_append_bytes(&pull->combined, record.body);
    return (int64_t)pull->combined.size < pull->feed->route.settings->policy.limits.message_bytes ||
           error_set(error, "the combined pages are over limits.message_bytes");
}

/* For a page that is not split. Without `records`, its records are its elements, or else it is one itself. */
static bool count_records(struct page_pull *pull, struct bytes text, struct error *error)
{
    const char *records = pull->settings->records;
    char first = (char)text.data[0];
    if (records == NULL && first == '{' && pull->settings->paging != PAGING_LINK &&
        json_has_only_empty_arrays(text))
        return true;
    if (records == NULL && first != '[' && pull->settings->pages != PAGES_COMBINED) {
        pull->record_count = 1;
        return pull->settings->paging != PAGING_OFFSET ||
               error_set(error, "its records cannot be counted; set records, or split");
    }
    struct split split = {SPLIT_JSON, records == NULL ? "" : records + strlen("json:"),
                          .record_bytes_max = text.size};
    return split_run(&split, input_of_bytes(&text), count_record, pull, error);
}

static struct message *admit_page(struct page_pull *pull, struct bytes body, struct bytes content_type)
{
    struct buffer headers = {0};
    char *number = string_format("%" PRId64, pull->number + 1);
    headers_append(&headers,
                   (struct header){HEADER_KIND_HEADER, 0, bytes_of_string("page"), bytes_of_string(number)});
    headers_append_for_new_body(&headers, bytes_of_string(""), content_type);
    struct message draft = {.body = body,
                            .headers = buffer_bytes(&headers),
                            .topic = bytes_of_string("pull"),
                            .partition = -1,
                            .offset = pull->number + 1,
                            .timestamp_ms = system_wall_ms()};
    const int64_t *run = &pull->feed->place.run;
    struct message *message =
        admit(&pull->feed->admission, draft, (struct bytes){(const uint8_t *)run, sizeof *run});
    free(number);
    buffer_deinit(&headers);
    return message;
}

/* The body in UTF-8, trimmed. One that cannot be decoded is left for its reader to complain of. */
static struct bytes text_of(struct page_pull *pull, struct bytes body)
{
    struct bytes text = body;
    return text_trim(unicode_to_utf8(&text, &pull->decoded) ? text : body);
}

static bool read_records(struct page_pull *pull, const struct page *page, struct error *error)
{
    struct bytes body = buffer_bytes(&page->body);
    struct bytes content_type =
        headers_find(buffer_bytes(&page->headers), HEADER_KIND_HEADER, "content-type");
    pull->record_count = 0;
    struct bytes text = text_of(pull, body);
    if (page->is_not_found || text.size == 0 || bytes_equal(text, bytes_of_string("{}")))
        return true;
    if (pull->feed->route.settings->split.by == NULL) {
        if (!count_records(pull, text, error))
            return false;
        if (pull->record_count > 0 && pull->settings->pages != PAGES_COMBINED)
            intake_store_add(pull->feed->store, admit_page(pull, body, content_type));
        return true;
    }
    struct message *message = admit_page(pull, body, content_type);
    pull->record_count = message->part_count + message->unwanted_count;
    bool ok = message->parts.data != NULL || error_set(error, "%s", message->refusal);
    intake_store_add(pull->feed->store, message);
    return ok;
}

static bool read_cursor(const struct page_pull *pull, const struct message *answer, char **next,
                        struct error *error)
{
    struct buffer value = {0};
    struct buffer reason = {0};
    enum selection selection = selector_evaluate(pull->settings->cursor_selector, answer, &value, &reason);
    bool ok = selection == SELECTION_MISSING ||
              (selection == SELECTION_VALUE && unicode_is_text(buffer_bytes(&value)));
    *next = ok && value.size > 0 ? string_copy(buffer_string(&value)) : NULL;
    buffer_deinit(&value);
    buffer_deinit(&reason);
    return ok || error_set(error, "its cursor cannot be read as text");
}

/* Decides whether there is another page, and what it is asked by. */
static bool look_ahead(struct page_pull *pull, const struct page *page, const char *url, struct error *error)
{
    const struct pull_settings *settings = pull->settings;
    struct message answer = {.body = buffer_bytes(&page->body), .headers = buffer_bytes(&page->headers)};
    pull->has_ended = page->is_not_found || (settings->last_when.by == NULL && pull->record_count == 0);
    if (!pull->has_ended && settings->last_when.by != NULL) {
        struct buffer reason = {0};
        enum truth is_last = condition_test(&settings->last_when.compiled, &answer, &reason);
        if (is_last == TRUTH_UNKNOWN)
            error_set(error, "last_when cannot decide: %s", buffer_string(&reason));
        buffer_deinit(&reason);
        if (is_last == TRUTH_UNKNOWN)
            return false;
        pull->has_ended = is_last == TRUTH_YES;
    }
    if (pull->has_ended || settings->paging == PAGING_PAGE)
        return true;

    char *next = NULL;
    bool ok = true;
    if (settings->paging == PAGING_OFFSET)
        next = string_format("%lld", (pull->cursor == NULL ? 0 : strtoll(pull->cursor, NULL, 10)) +
                                         pull->record_count);
    else if (settings->paging == PAGING_CURSOR)
        ok = read_cursor(pull, &answer, &next, error);
    else
        ok = link_find_next(answer.headers, url, &next, error);
    pull->has_ended = next == NULL;
    free(pull->cursor);
    pull->cursor = next;
    return ok;
}

static bool commit(struct page_pull *pull, struct error *error)
{
    if (pull->settings->pages == PAGES_COMBINED && !pull->has_ended)
        return true;
    if (pull->combined.size > 0) {
        buffer_append_byte(&pull->combined, ']');
        intake_store_add(pull->feed->store, admit_page(pull, buffer_bytes(&pull->combined),
                                                       bytes_of_string("application/json")));
    }
    struct buffer progress = {0};
    buffer_append_format(&progress, "{\"page\":%" PRId64 "%s", pull->number + 1,
                         pull->has_ended ? ",\"ended\":true" : "");
    if (pull->cursor != NULL && !pull->has_ended) {
        buffer_append_string(&progress, ",\"cursor\":");
        text_append_json(&progress, bytes_of_string(pull->cursor));
    }
    buffer_append_byte(&progress, '}');
    bool ok = feed_commit(pull->feed, buffer_string(&progress), error);
    buffer_deinit(&progress);
    return ok;
}

static bool check_is_new(struct page_pull *pull, const struct page *page, struct error *error)
{
    struct digest body = digest_of(buffer_bytes(&page->body));
    bool is_repeat = pull->record_count > 0 && memcmp(&body, &pull->last_body, sizeof body) == 0;
    pull->last_body = body;
    if (is_repeat)
        return error_set(error, "it is the same as the page before; check the URL, or set last_when");
    return pull->number < pull->settings->max_pages + (pull->record_count == 0) ||
           error_set(error, "it is past max_pages");
}

static bool take_page(struct page_pull *pull, struct error *error)
{
    struct feed *feed = pull->feed;
    char *url = url_of(pull, 0);
    const struct page *page = NULL;
    bool ok = fetch(pull, url, &page, error);
    if (ok) {
        ok = read_records(pull, page, error) && check_is_new(pull, page, error) &&
             look_ahead(pull, page, url, error);
        feed->is_hopeless = !ok;
    }
    free(url);
    if (!ok || !commit(pull, error))
        return error_prefix(error, "page %" PRId64, pull->number + 1);
    pull->number++;
    feed->unit_count += pull->record_count > 0;
    feed_show_progress(feed, "page %" PRId64 ", %" PRId64 " messages", pull->number, feed->message_count);
    return true;
}

static bool pull_pages(struct feed *feed, struct error *error)
{
    struct page_pull pull = {feed, &feed->route.settings->source.pull, fetcher_new(feed), feed->place.page,
                             .cursor = string_copy(feed->place.cursor)};
    bool ok = true;
    while (ok && !pull.has_ended)
        ok = take_page(&pull, error);
    fetcher_free(pull.fetcher);
    free(pull.cursor);
    buffer_deinit(&pull.combined);
    buffer_deinit(&pull.decoded);
    return ok;
}

const struct feed_kind PAGES_FEED = {.take_turn = pull_pages};
