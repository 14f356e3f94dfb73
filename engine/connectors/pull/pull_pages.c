/* A pull from a paged HTTP API. Each page is committed whole, with what the next one is asked by. */
#include "connectors/pull/counting_link.h"
#include "connectors/pull/link_header.h"
#include "connectors/pull/page_content.h"

#include "base/json.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "message/parts.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    REMEMBERED_PAGES = 1000, /* among which a repeat is noticed */
    EMPTY_PAGES_MAX = 1000,  /* in a row, unless `last_when` is there to end them */
};

struct page_pull {
    struct feed *feed;
    const struct pull_settings *settings;
    struct fetcher *fetcher;
    struct fetcher *second_fetcher; /* asks for the page before, while the page in hand stays valid */
    struct page_shifts shifts;
    int64_t number;       /* of the page in hand, from 0 */
    char *cursor;         /* that it is asked by: a cursor, an offset, or a link's path and query */
    char *last_cursor;    /* that the last page was asked by */
    int64_t record_count; /* of the last page, here and in the next */
    int64_t last_total;
    int64_t end_offset;  /* which the list had not reached at some time during the pull, or 0 */
    int64_t empty_count; /* of pages in a row */
    uint64_t digests[REMEMBERED_PAGES]; /* of the records of the last pages that had any, as a ring */
    size_t newest_digest;
    struct buffer combined;
    bool has_ended;
};

static long long offset_of(const struct page_pull *pull)
{
    return pull->cursor == NULL ? 0 : strtoll(pull->cursor, NULL, 10);
}

static bool is_numbered(const struct page_pull *pull)
{
    return pull->settings->paging == PAGING_PAGE || pull->settings->paging == PAGING_OFFSET;
}

static bool starts_with_escape(const char *text)
{
    return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
}

static void append_cursor(struct buffer *url, const char *cursor, enum cursor_form form)
{
    for (const char *at = cursor; at != NULL && *at != '\0'; at++) {
        if (form == CURSOR_FORM_ENCODED && (starts_with_escape(at) || *at == '+'))
            buffer_append(url, at, 1);
        else
            text_append_percent_encoded(url, (struct bytes){(const uint8_t *)at, 1});
    }
}

/* An API may answer a cursor that it does not know with an empty page, which looks like the end. */
static bool check_cursor(const char *cursor, enum cursor_form form, struct error *error)
{
    for (const char *at = cursor; form == CURSOR_FORM_AUTO && at != NULL && *at != '\0'; at++) {
        if (starts_with_escape(at))
            return error_set(error, "its cursor seems to be percent-encoded already; set cursor_form to "
                                    "encoded if it is, and otherwise to plain");
    }
    return true;
}

/* The URL of a page so far ahead, or with -1 of the last page. With an offset, looking ahead is a guess,
 * which holds if every page is as long as the last. Release with free(). */
static char *url_of(const struct page_pull *pull, int64_t ahead)
{
    const struct pull_settings *settings = pull->settings;
    const char *url = settings->url;
    const char *cursor = ahead < 0 ? pull->last_cursor : pull->cursor;
    if (settings->paging == PAGING_LINK) {
        const char *authority = strstr(url, "://") + 3;
        return cursor == NULL
                   ? string_copy(url)
                   : string_format("%.*s%s", (int)(authority + strcspn(authority, "/?#") - url), url, cursor);
    }
    const char *at = strstr(url, settings->placeholder);
    struct buffer out = {0};
    buffer_append(&out, url, (size_t)(at - url));
    if (settings->paging == PAGING_PAGE)
        buffer_append_format(&out, "%" PRId64, settings->first_page + pull->number + ahead);
    else if (settings->paging == PAGING_OFFSET)
        buffer_append_format(&out, "%lld", offset_of(pull) + ahead * pull->record_count);
    else
        append_cursor(&out, cursor, settings->cursor_form);
    buffer_append_string(&out, at + strlen(settings->placeholder));
    return (char *)out.data;
}

/* The URL that a cursor, an offset or a link leads to, or with NULL the first one. Release with free(). */
static char *url_at(const struct page_pull *pull, char *cursor)
{
    return url_of(&(struct page_pull){.settings = pull->settings, .cursor = cursor}, 0);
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

/* A cursor that has expired may be answered like a fault of the server. It is given up once it has failed in
 * two polls, and the first page shows that the server works. */
static bool cursor_is_dead(struct page_pull *pull)
{
    bool is_resumed_here = pull->cursor != NULL && pull->number == pull->feed->place.page;
    if (!is_resumed_here || is_numbered(pull) || !fetcher_met_server_fault(pull->fetcher))
        return false;
    char *first_url = url_at(pull, NULL);
    bool is_served = fetcher_probe(pull->fetcher, first_url) != NULL;
    free(first_url);
    return is_served;
}

static struct message *admit_page(struct page_pull *pull, struct bytes body, struct bytes content_type)
{
    struct buffer headers = {0};
    char *number = string_format("%" PRId64, pull->number + 1);
    headers_append(&headers,
                   (struct header){HEADER_KIND_HEADER, 0, bytes_of_string("page"), bytes_of_string(number)});
    headers_append_for_new_body(&headers, bytes_of_string(""), content_type);
    if (pull->settings->pages == PAGES_COMBINED)
        encoding_note(&headers, "UTF-8");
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

static bool is_repeat(const struct page_pull *pull, const struct page_content *content)
{
    for (size_t i = 0; content->record_count > 0 && i < REMEMBERED_PAGES; i++) {
        if (pull->digests[i] == content->records_digest)
            return true;
    }
    return false;
}

/* Takes a page that was split, and returns it without the records that were pushed onto it. */
static struct message *leave_out_pushed(struct message *page, const struct page_content *content)
{
    struct message rest = *page;
    for (int64_t i = 0; i < content->pushed_count; i++) {
        struct reader parts = {.rest = rest.parts};
        struct message part;
        if (parts_next(&parts, page, &part) && record_digest_of(part.body) == content->records.items[i]) {
            rest.parts = parts.rest;
            rest.part_count--;
        } else {
            rest.unwanted_count--; /* the filter has left it out already */
        }
    }
    struct message *message = message_new(&rest);
    free(page);
    return message;
}

static bool stage_records(struct page_pull *pull, const struct page *page, const struct page_content *content,
                          struct error *error)
{
    const struct route_settings *route = pull->feed->route.settings;
    if (content->record_count == content->pushed_count)
        return true;
    pull->newest_digest = (pull->newest_digest + 1) % REMEMBERED_PAGES;
    pull->digests[pull->newest_digest] = content->records_digest;
    if (pull->settings->pages == PAGES_COMBINED) {
        /* The page is read once more, now that it is known which of its records are new. */
        struct page_content again = {.pushed_count = content->pushed_count};
        bool ok = page_content_read(&again, route, page, &pull->combined, error);
        page_content_deinit(&again);
        return ok && ((int64_t)pull->combined.size < route->policy.limits.message_bytes ||
                      error_set(error, "the combined pages are over limits.message_bytes"));
    }
    struct message *message =
        admit_page(pull, buffer_bytes(&page->body),
                   headers_find(buffer_bytes(&page->headers), HEADER_KIND_HEADER, "content-type"));
    bool ok =
        route->split.by == NULL || message->parts.data != NULL || error_set(error, "%s", message->refusal);
    intake_store_add(pull->feed->store,
                     ok && content->pushed_count > 0 ? leave_out_pushed(message, content) : message);
    return ok;
}

/* Sets `next` to what the next page is asked by, or to NULL if there is none or it goes by its number. */
static bool find_next(const struct page_pull *pull, const struct page_content *content, const char *url,
                      char **next, struct error *error)
{
    if (pull->settings->paging == PAGING_LINK)
        return content->link == NULL || link_resolve(url, content->link, next, error);
    *next = pull->settings->paging == PAGING_OFFSET
                ? string_format("%lld", offset_of(pull) + content->record_count)
                : string_copy(content->cursor);
    return true;
}

/* By offset, a list that keeps growing at its end never gives an empty page. So the pull looks further ahead,
 * and ends once it has passed an offset at which there was nothing. */
static bool has_caught_up(struct page_pull *pull, const struct page_content *content)
{
    if (pull->settings->paging != PAGING_OFFSET || !pull->shifts.has_grown)
        return false;
    int64_t next_offset = offset_of(pull) + content->record_count;
    if (pull->end_offset == 0) {
        int64_t offset = next_offset + 2 * content->record_count;
        char *cursor = string_format("%" PRId64, offset);
        char *url = url_at(pull, cursor);
        const struct page *page = fetcher_probe(pull->second_fetcher, url);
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
                             : offset_of(pull);
    bool is_known = (pull->number == 0 || content->total == pull->last_total) &&
                    (!is_by_page || (pull->settings->first_page <= 1 && pull->feed->place.page == 0));
    return !is_known || most_taken >= content->total ||
           error_set(
               error,
               "it is empty after %" PRId64 " of the %" PRId64 " records that the API says it has; %s"
               "if it serves only so many, ask for fewer; if its total means something else, set last_when",
               most_taken, content->total,
               is_by_page && pull->settings->first_page == 1 ? "if its pages begin at 0, set first_page: 0; "
                                                             : "");
}

/* Decides whether there is another page, and what it is asked by. */
static bool look_ahead(struct page_pull *pull, const struct page_content *content, const char *url,
                       struct error *error)
{
    const struct pull_settings *settings = pull->settings;
    bool has_last_when = settings->last_when.by != NULL;
    bool is_empty = content->record_count == 0;
    bool leads_on = content->cursor != NULL || content->link != NULL;
    if (content->has_doubtful_null && !content->is_last && !leads_on)
        return error_set(
            error, "it has null in place of its records; if that is how the API ends, say so in last_when");
    pull->has_ended = content->is_last || !(leads_on || (is_numbered(pull) && (!is_empty || has_last_when)));
    if (pull->has_ended)
        return !is_numbered(pull) || content->is_last || check_reaches_total(pull, content, error);
    pull->has_ended = !is_empty && has_caught_up(pull, content);
    if (pull->has_ended)
        return true;

    char *next = NULL;
    if (!check_cursor(content->cursor, settings->cursor_form, error) ||
        !find_next(pull, content, url, &next, error))
        return false;
    bool stands_still = is_empty && (settings->paging == PAGING_OFFSET ||
                                     (next != NULL && strings_equal(next, pull->cursor)));
    free(pull->last_cursor);
    pull->last_cursor = pull->cursor;
    pull->cursor = next;
    /* A feed of changes answers with the same cursor for as long as it has nothing new. */
    pull->has_ended = stands_still && !is_numbered(pull) && !has_last_when;
    if (stands_still && !pull->has_ended)
        return error_set(error,
                         "it is empty and not the last, yet the next would be asked for in the same way; "
                         "check last_when, or follow the API's links");
    pull->empty_count = is_empty ? pull->empty_count + 1 : 0;
    return has_last_when || pull->empty_count < EMPTY_PAGES_MAX ||
           error_set(error, "%d empty pages in a row have each named another; set last_when",
                     EMPTY_PAGES_MAX);
}

static bool check_is_no_repeat(struct page_pull *pull, struct page_content *content, struct error *error)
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
                     " %s; it is safe to pull again, or to page by a cursor or a key if the API has one; "
                     "shifted_page: accept turns this check off, and can lose records",
                     pull->number, reason);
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

static struct page_answer answer_of(const struct page_content *content)
{
    return (struct page_answer){content->records, content->total, WAY_AS_BEFORE};
}

static bool can_shift(const struct page_pull *pull, const char *last_url, const char *url)
{
    return !pull->settings->accepts_shifts && pull->shifts.taken.count > 0 && !pull->shifts.is_by_key &&
           (is_numbered(pull) || link_count_of(last_url, url, pull->record_count) > 0);
}

/* `before` is a new answer for `last_url`, which led to `url` when it was taken. */
static enum page_way way_of(const struct page_pull *pull, const struct page_content *before,
                            const char *last_url, const char *url)
{
    char *next = NULL;
    struct error ignored;
    if (is_numbered(pull))
        return WAY_AS_BEFORE;
    if (!find_next(pull, before, last_url, &next, &ignored) || next == NULL)
        return WAY_NOWHERE;
    char *next_url = url_at(pull, next);
    bool is_same = link_count_of(last_url, next_url, pull->record_count) ==
                   link_count_of(last_url, url, pull->record_count);
    free(next_url);
    free(next);
    return is_same ? WAY_AS_BEFORE : WAY_ELSEWHERE;
}

static void note_taken(struct page_pull *pull, const struct page_content *content)
{
    pull->record_count = content->record_count;
    pull->last_total = content->total;
    page_shifts_note_taken(&pull->shifts, answer_of(content));
}

/* Takes the records with which the page before has filled up. They are committed with the page in hand. */
static bool take_rest(struct page_pull *pull, const struct page *answer, struct page_content *before,
                      struct error *error)
{
    before->pushed_count = pull->record_count;
    if (!check_verdict(pull, PAGE_FOLLOWS, false, before, error))
        return false;
    pull->number--;
    pull->feed->is_hopeless = !stage_records(pull, answer, before, error);
    pull->number++;
    note_taken(pull, before);
    return !pull->feed->is_hopeless;
}

/* Checks that the page in hand goes on where the last one ended, and sets its `pushed_count`. It may ask for
 * the page again, and then replaces `page` and `content`. */
static bool place_page(struct page_pull *pull, const char *url, const struct page **page,
                       struct page_content *content, struct error *error)
{
    char *last_url = url_of(pull, -1);
    struct page_content before = {0};
    enum page_verdict verdict = can_shift(pull, last_url, url) ? PAGE_ASK_AGAIN : PAGE_FOLLOWS;
    bool ok = true;
    while (ok && verdict == PAGE_ASK_AGAIN) {
        const struct page *answer = NULL;
        ok = (fetcher_get(pull->second_fetcher, pull->number - 1, last_url, &answer, error) &&
              read_content(pull, answer, &before, error)) ||
             error_prefix(error, "page %" PRId64 ", which was asked for again under shifted_page: fail",
                          pull->number);
        if (!ok)
            break;
        struct page_answer again = {before.records, before.total, way_of(pull, &before, last_url, url)};
        verdict =
            page_shifts_judge(&pull->shifts, pull->number, answer_of(content), again, &content->pushed_count);
        if (verdict == PAGE_BEFORE_HAS_MORE) {
            ok = take_rest(pull, answer, &before, error);
            verdict = PAGE_ASK_AGAIN;
        }
        if (ok && verdict == PAGE_ASK_AGAIN)
            ok = fetch(pull, url, page, error) && read_content(pull, *page, content, error);
    }
    ok = ok && check_verdict(pull, verdict, before.is_one_record, content, error);
    page_content_deinit(&before);
    free(last_url);
    return ok;
}

static bool read_page(struct page_pull *pull, const struct page *page, const char *url, struct error *error)
{
    struct page_content content = {0};
    bool ok = read_content(pull, page, &content, error) && place_page(pull, url, &page, &content, error);
    if (ok) {
        ok = check_is_no_repeat(pull, &content, error) && look_ahead(pull, &content, url, error) &&
             (pull->number < pull->settings->max_pages + (content.record_count == content.pushed_count) ||
              error_set(error, "it is past max_pages")) &&
             stage_records(pull, page, &content, error);
        pull->feed->is_hopeless = !ok;
    }
    note_taken(pull, &content);
    page_content_deinit(&content);
    return ok;
}

/* What a resumed pull needs to know of the last page: the digest of its records, its mark, and its cursor. */
static void describe_last_page(const struct page_pull *pull, struct buffer *out)
{
    const struct page_mark *mark = &pull->shifts.taken;
    buffer_append_format(out, "%" PRIx64 " %" PRIx64 " %" PRId64, pull->digests[pull->newest_digest],
                         mark->digest, mark->count);
    for (size_t i = 0; i < PAGE_TAIL_MAX; i++)
        buffer_append_format(out, " %" PRIx64, mark->tail[i]);
    if (!is_numbered(pull) && pull->last_cursor != NULL)
        buffer_append_format(out, " %s", pull->last_cursor);
}

static void recall_last_page(struct page_pull *pull, const char *stored)
{
    struct page_mark *mark = &pull->shifts.taken;
    char *rest = NULL;
    pull->digests[0] = strtoull(stored, &rest, 16);
    mark->digest = strtoull(rest, &rest, 16);
    pull->record_count = mark->count = strtoll(rest, &rest, 10);
    for (size_t i = 0; i < PAGE_TAIL_MAX; i++)
        mark->tail[i] = strtoull(rest, &rest, 16);
    if (rest[0] == ' ' && (pull->settings->paging != PAGING_LINK || rest[1] == '/'))
        pull->last_cursor = string_copy(rest + 1);
}

static bool commit(struct page_pull *pull, struct error *error)
{
    if (pull->settings->pages == PAGES_COMBINED && !pull->has_ended)
        return true;
    if (pull->combined.size > 0) {
        pull->combined.data[0] = '['; /* in place of the first comma */
        buffer_append_byte(&pull->combined, ']');
        intake_store_add(pull->feed->store, admit_page(pull, buffer_bytes(&pull->combined),
                                                       bytes_of_string("application/json")));
    }
    struct buffer last_page = {0};
    describe_last_page(pull, &last_page);
    struct buffer progress = {0};
    struct json json = json_open_object(&progress);
    json_integer(&json, "page", pull->number + 1);
    json_string(&json, "last_page", buffer_string(&last_page));
    if (pull->has_ended)
        json_boolean(&json, "ended", true);
    else
        json_string(&json, "cursor", pull->cursor);
    json_close(&json);
    buffer_deinit(&last_page);
    bool ok = feed_commit(pull->feed, buffer_string(&progress), error);
    buffer_deinit(&progress);
    return ok;
}

static bool take_page(struct page_pull *pull, struct error *error)
{
    struct feed *feed = pull->feed;
    char *url = url_of(pull, 0);
    const struct page *page = NULL;
    bool ok = fetch(pull, url, &page, error);
    if (ok) {
        ok = read_page(pull, page, url, error);
    } else if (cursor_is_dead(pull)) {
        feed->is_hopeless = true;
        error_prefix(error, "its cursor is given up, since the first page is served and it is not");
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
    const struct pull_settings *settings = pull_of(feed->route.settings);
    const struct feed_place *place = &feed->place;
    /* Only a path may follow the host. Anything else was stored under another kind of paging, and might name
     * a host. */
    feed->is_hopeless = settings->paging == PAGING_LINK && place->cursor != NULL && place->cursor[0] != '/';
    if (feed->is_hopeless)
        return error_set(error, "the unfinished pull was begun with another kind of paging");
    struct page_pull pull = {feed,
                             settings,
                             fetcher_new(feed),
                             fetcher_new(feed),
                             {.is_by_offset = settings->paging == PAGING_OFFSET},
                             .number = place->page,
                             .cursor = string_copy(place->cursor)};
    if (place->last_page != NULL)
        recall_last_page(&pull, place->last_page);
    bool ok = true;
    while (ok && !pull.has_ended)
        ok = take_page(&pull, error);
    fetcher_free(pull.fetcher);
    fetcher_free(pull.second_fetcher);
    free(pull.last_cursor);
    free(pull.cursor);
    buffer_deinit(&pull.combined);
    return ok;
}

const struct feed_kind PAGES_FEED = {.poll = pull_pages, .schedule = pull_schedule};
