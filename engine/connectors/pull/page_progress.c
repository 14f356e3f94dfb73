/* Stores the pages' records, and with them what a pull needs in order to resume. */
#include "connectors/pull/page_pull.h"

#include "base/json.h"
#include "base/system.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "message/parts.h"

#include <inttypes.h>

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

/* Takes a page that was split, and returns it without the records that were pushed onto it. */
static struct message *leave_out_pushed(struct message *page, const struct page_content *content)
{
    struct message rest = *page;
    for (int64_t i = 0; i < content->pushed_count; i++) {
        struct reader parts = {.rest = rest.parts};
        struct message part;
        if (parts_next(&parts, page, &part) &&
            record_digest_of(part.body) == content->answer.records.items[i]) {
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

bool page_pull_stage(struct page_pull *pull, const struct page *page, const struct page_content *content,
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

void page_pull_note_taken(struct page_pull *pull, const struct page_content *content)
{
    pull->record_count = content->record_count;
    pull->last_total = content->answer.total;
    page_shifts_note_taken(&pull->shifts, content->answer);
}

/* What a resumed pull needs to know of the last page: the digest of its records, its mark, and its cursor. */
static void describe_last_page(const struct page_pull *pull, struct buffer *out)
{
    const struct page_mark *mark = &pull->shifts.taken;
    buffer_append_format(out, "%" PRIx64 " %" PRIx64 " %" PRId64 " %" PRId64,
                         pull->digests[pull->newest_digest], mark->digest, mark->count, mark->total);
    for (size_t i = 0; i < PAGE_TAIL_MAX; i++)
        buffer_append_format(out, " %" PRIx64, mark->tail[i]);
    if (!page_pull_is_numbered(pull) && pull->last_cursor != NULL)
        buffer_append_format(out, " %s", pull->last_cursor);
}

void page_pull_recall(struct page_pull *pull, const char *stored)
{
    struct page_mark *mark = &pull->shifts.taken;
    char *rest = NULL;
    pull->digests[0] = strtoull(stored, &rest, 16);
    mark->digest = strtoull(rest, &rest, 16);
    pull->record_count = mark->count = strtoll(rest, &rest, 10);
    mark->total = strtoll(rest, &rest, 10);
    for (size_t i = 0; i < PAGE_TAIL_MAX; i++)
        mark->tail[i] = strtoull(rest, &rest, 16);
    if (rest[0] == ' ' && (pull->settings->paging != PAGING_LINK || rest[1] == '/'))
        pull->last_cursor = string_copy(rest + 1);
}

bool page_pull_commit(struct page_pull *pull, struct error *error)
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
