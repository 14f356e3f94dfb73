#include "connectors/pull/page_content.h"

#include "base/text.h"
#include "connectors/pull/link_header.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "message/json_pointer.h"
#include "message/json_survey.h"
#include "message/unicode.h"
#include "message/xpath.h"

#include <string.h>
#include <strings.h>

/* OData's, in its versions 4.0, 4.01, 3 and 2. */
static const char *const STANDARD_LINKS[] = {"/@odata.nextLink", "/@nextLink", "/odata.nextLink",
                                             "/d/__next"};
static const char ATOM_LINK[] = "/*[local-name()='feed']/*[local-name()='link'][@rel='next']/@href";
/* Where other APIs have theirs. No standard says so, so these are not followed unasked. */
static const char *const LIKELY_LINKS[] = {"/next",        "/nextLink",         "/next_page",
                                           "/next_url",    "/links/next",       "/links/next/href",
                                           "/paging/next", "/_links/next/href", "/nextRecordsUrl"};
static const char *const LIKELY_CURSORS[] = {"/next_cursor",
                                             "/nextCursor",
                                             "/nextPageToken",
                                             "/next_page_token",
                                             "/nextToken",
                                             "/NextToken",
                                             "/next_token",
                                             "/continuationToken",
                                             "/meta/next_cursor",
                                             "/meta/next_token",
                                             "/pagination/next_cursor",
                                             "/response_metadata/next_cursor",
                                             "/paging/next/after"};
static const char *const LIKELY_TOTALS[] = {"/total",      "/total_count",  "/totalCount",
                                            "/meta/total", "/@odata.count", "/count"};

/* A value by which a page says something of itself. */
struct flag {
    const char *selector;
    const char *value;
    const char *beside; /* a member that must be there too, since the name alone could mean anything */
};

/* These say that more records follow. */
static const struct flag MORE_FLAGS[] = {
    {"json:/has_more", .value = "true"},
    {"json:/hasMore", .value = "true"},
    {"json:/has_next", .value = "true"},
    {"json:/hasNext", .value = "true"},
    {"json:/truncated", .value = "true"}, /* Datasette */
    {"json:/isTruncated", .value = "true"},
    {"json:/IsTruncated", .value = "true"}, /* AWS, here and in the next */
    {"xpath:/*/*[local-name()='IsTruncated']", .value = "true"},
    {"json:/resultTruncated", .value = "true"},       /* Azure */
    {"json:/exceededTransferLimit", .value = "true"}, /* ArcGIS, here and in the next */
    {"json:/properties/exceededTransferLimit", .value = "true"},
    {"json:/isLast", .value = "false"},                       /* Jira */
    {"json:/done", .value = "false", .beside = "/totalSize"}, /* Salesforce */
    {0}};
/* These say that no more follow. A `truncated` that is false does not: Datasette has it on every page of a
 * table. */
static const struct flag END_FLAGS[] = {
    {"json:/has_more", .value = "false"}, {"json:/hasMore", .value = "false"}, {0}};
/* These say that a search was cut short, so what it has missed is on no later page either. */
static const struct flag PARTIAL_FLAGS[] = {{"json:/timed_out", .value = "true"},          /* Elasticsearch */
                                            {"json:/incomplete_results", .value = "true"}, /* GitHub */
                                            {"json:/incompleteSearch", .value = "true"},   /* Google Drive */
                                            {0}};

struct reading {
    const struct route_settings *route;
    const struct pull_settings *settings;
    const struct page *page;
    struct message answer; /* for the user's selectors */
    struct bytes text;     /* the body in UTF-8, trimmed */
    struct encoding encoding;
    struct json_survey survey;
    struct page_content *content;
    struct hasher *hasher;
    struct buffer *combined;
    struct error *error;
};

static bool starts_with(struct bytes text, const char *start)
{
    return bytes_equal_any_case(bytes_prefix(text, strlen(start)), start);
}

/* Many servers label anything as HTML, so the text must look like it too. */
static bool is_web_page(const struct reading *reading)
{
    struct bytes type = headers_find(reading->answer.headers, HEADER_KIND_HEADER, "content-type");
    struct bytes head = bytes_prefix(reading->text, 1024);
    return starts_with(head, "<!doctype html") || starts_with(head, "<html") ||
           (starts_with(type, "text/html") && starts_with(head, "<") && !starts_with(head, "<?xml") &&
            reading->route->split.compiled.kind != SPLIT_XML);
}

/* Numbered pages often end with an empty body. A cursor or a link comes in a document, and so does its
 * absence. */
static bool lacks_its_document(const struct reading *reading)
{
    const struct pull_settings *settings = reading->settings;
    enum split_kind split = reading->route->split.compiled.kind;
    return reading->text.size == 0 && !reading->page->says_no_content &&
           (settings->paging == PAGING_CURSOR || settings->paging == PAGING_LINK) &&
           (settings->records != NULL || split == SPLIT_JSON || split == SPLIT_XML);
}

static bool check_is_no_failure(const struct reading *reading)
{
    static const char advice[] = "a rule in responses can try it again, or accept it";
    if (reading->page->is_accepted_by_rule)
        return true;
    if (lacks_its_document(reading))
        return error_set(reading->error, "its body is empty; %s", advice);
    if (reading->survey.failure != NULL)
        return error_set(reading->error, "it reports a failure in \"%s\"; %s", reading->survey.failure,
                         advice);
    return !is_web_page(reading) ||
           error_set(reading->error, "it is a web page, such as one to log in; %s", advice);
}

static bool take_record(void *context, struct split_record record, struct error *error)
{
    (void)error;
    struct reading *reading = context;
    reading->content->record_count++;
    hasher_add(reading->hasher, record.body);
    hasher_add(reading->hasher, bytes_of_string(","));
    if (!reading->settings->accepts_shifts)
        *ARRAY_PUSH(reading->content->answer.records) = record_digest_of(record.body);
    if (reading->settings->pages == PAGES_COMBINED && reading->combined != NULL &&
        reading->content->record_count > reading->content->pushed_count) {
        buffer_append_byte(reading->combined, ',');
        buffer_append_bytes(reading->combined, record.body);
    }
    return true;
}

static bool split_records(struct reading *reading, struct split split, struct bytes document)
{
    if (!split_run(&split, input_of_bytes(&document), take_record, reading, reading->error))
        return false;
    if (reading->content->record_count == 0 && split.kind == SPLIT_JSON && !reading->survey.has_only_nulls &&
        !reading->page->is_accepted_by_rule) {
        struct buffer value = {0};
        reading->content->has_doubtful_null =
            json_path_select(split.path, reading->text, &value) == SELECTION_NULL;
        buffer_deinit(&value);
    }
    return true;
}

/* Without `split` or `records`, a page's records are those of its longest array, or else it is one itself. */
static bool read_records(struct reading *reading)
{
    const struct pull_settings *settings = reading->settings;
    struct bytes text = reading->text;
    if (text.size == 0 || bytes_equal(text, bytes_of_string("{}")))
        return true;
    if (reading->route->split.by != NULL) {
        struct split split = reading->route->split.compiled;
        split.encoding = reading->encoding.name;
        return split_records(reading, split, reading->answer.body);
    }
    if (settings->records == NULL && reading->survey.has_no_elements && settings->paging != PAGING_LINK)
        return true;
    if (settings->records != NULL || text.data[0] == '[' || settings->pages == PAGES_COMBINED) {
        const char *path = settings->records == NULL ? "" : settings->records + strlen("json:");
        return split_records(reading, (struct split){SPLIT_JSON, path, .record_bytes_max = text.size}, text);
    }
    if (settings->paging == PAGING_OFFSET)
        return error_set(reading->error, "its records cannot be counted; set records, or split");
    if (reading->survey.longest_array.size > 0)
        return split_records(reading, (struct split){SPLIT_JSON, "", .record_bytes_max = text.size},
                             reading->survey.longest_array);
    reading->content->is_one_record = true;
    return take_record(reading, (struct split_record){.body = text}, reading->error);
}

static bool test_last_when(const struct reading *reading)
{
    if (reading->settings->last_when.by == NULL)
        return true;
    struct buffer reason = {0};
    enum truth is_last = condition_test(&reading->settings->last_when.compiled, &reading->answer, &reason);
    reading->content->is_last = is_last == TRUTH_YES;
    bool ok = is_last != TRUTH_UNKNOWN ||
              error_set(reading->error, "last_when cannot decide: %s", buffer_string(&reason));
    buffer_deinit(&reason);
    return ok;
}

/* Takes `value`. Gives NULL if nothing was selected. Release `text` with free(). */
static bool take_text(enum selection selection, struct buffer *value, char **text)
{
    bool is_text = selection == SELECTION_VALUE && unicode_is_text(buffer_bytes(value));
    *text = is_text && value->size > 0 ? string_copy(buffer_string(value)) : NULL;
    buffer_deinit(value);
    return is_text || selection == SELECTION_MISSING || selection == SELECTION_NULL;
}

static bool read_chosen(const struct reading *reading, const struct selector *selector, const char *key,
                        char **text)
{
    struct buffer value = {0};
    struct buffer reason = {0};
    bool ok = take_text(selector_evaluate(selector, &reading->answer, &value, &reason), &value, text) ||
              error_set(reading->error, "its %s cannot be read as text%s%s", key, reason.size > 0 ? ": " : "",
                        buffer_string(&reason));
    buffer_deinit(&reason);
    return ok;
}

/* Both give NULL unless the page is an object or XML with text at that place. Release it with free(). */
static char *json_text_at(const struct reading *reading, const char *path)
{
    struct buffer value = {0};
    char *text = NULL;
    if (starts_with(reading->text, "{"))
        take_text(json_path_select(path, reading->text, &value), &value, &text);
    return text;
}

static char *xml_text_at(const struct reading *reading, const char *path)
{
    if (!starts_with(reading->text, "<"))
        return NULL;
    struct xpath *xpath = NULL;
    struct buffer ignored = {0};
    struct buffer value = {0};
    struct error error;
    REQUIRE(xpath_compile(path, (struct xml_namespaces){0}, &xpath, &ignored, &error));
    char *text = NULL;
    take_text(xpath_select(xpath, reading->text, &value, &ignored), &value, &text);
    xpath_free(xpath);
    buffer_deinit(&ignored);
    return text;
}

static char *standard_link_of(const struct reading *reading)
{
    char *link = link_header_next(reading->answer.headers);
    if (link == NULL)
        link = xml_text_at(reading, ATOM_LINK);
    for (size_t i = 0; link == NULL && i < COUNT_OF(STANDARD_LINKS); i++)
        link = json_text_at(reading, STANDARD_LINKS[i]);
    return link;
}

/* Returns the first of `flags` that the page has, or NULL. */
static const struct flag *find_flag(const struct reading *reading, const struct flag *flags)
{
    for (const struct flag *flag = flags; flag->selector != NULL; flag++) {
        const char *path = strchr(flag->selector, '/');
        char *text = starts_with(bytes_of_string(flag->selector), "json:") ? json_text_at(reading, path)
                                                                           : xml_text_at(reading, path);
        char *other = flag->beside == NULL ? NULL : json_text_at(reading, flag->beside);
        bool has_it = strings_equal(text, flag->value) && (flag->beside == NULL || other != NULL);
        free(other);
        free(text);
        if (has_it)
            return flag;
    }
    return NULL;
}

static bool check_is_not_partial(const struct reading *reading)
{
    const struct flag *flag = reading->page->is_accepted_by_rule ? NULL : find_flag(reading, PARTIAL_FLAGS);
    return flag == NULL || error_set(reading->error,
                                     "%s is %s, so records may be missing from it; ask for less, or have a "
                                     "rule in responses try it again or accept it",
                                     flag->selector, flag->value);
}

static bool check_hides_no_link(const struct reading *reading)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(LIKELY_LINKS); i++) {
        char *text = json_text_at(reading, LIKELY_LINKS[i]);
        if (text != NULL && (strchr("/?", text[0]) != NULL || strstr(text, "://") != NULL))
            ok = error_set(
                reading->error,
                "it seems to name a next page at json:%s; set next to that, or last_when to end here",
                LIKELY_LINKS[i]);
        free(text);
    }
    return ok;
}

static bool check_hides_no_cursor(const struct reading *reading)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(LIKELY_CURSORS); i++) {
        char *text = json_text_at(reading, LIKELY_CURSORS[i]);
        if (text != NULL && !strings_equal(text, "0") && !strings_equal(text, "false"))
            ok = error_set(
                reading->error,
                "it seems to have a cursor at json:%s; set cursor to that, with {cursor} in url, or "
                "last_when to end here",
                LIKELY_CURSORS[i]);
        free(text);
    }
    return ok;
}

static bool check_has_no_more(const struct reading *reading)
{
    const struct flag *flag = find_flag(reading, MORE_FLAGS);
    return flag == NULL || error_set(reading->error,
                                     "%s is %s, so the list goes on, but no next page is named; check cursor "
                                     "or next, page by {offset} if the API can, or set last_when to end here",
                                     flag->selector, flag->value);
}

/* Some APIs count only the page's own records under such a name. */
static void read_total(const struct reading *reading)
{
    struct page_content *content = reading->content;
    for (size_t i = 0; content->answer.total == 0 && i < COUNT_OF(LIKELY_TOTALS); i++) {
        char *text = json_text_at(reading, LIKELY_TOTALS[i]);
        int64_t total = text == NULL ? 0 : strtoll(text, NULL, 10);
        content->answer.total = total > content->record_count ? total : 0;
        free(text);
    }
}

static bool read_way_on(const struct reading *reading)
{
    const struct pull_settings *settings = reading->settings;
    struct page_content *content = reading->content;
    if (settings->paging == PAGING_PAGE || settings->paging == PAGING_OFFSET) {
        /* Here a link matters only in that an empty page with one is not the end. */
        content->link = content->record_count == 0 ? standard_link_of(reading) : NULL;
        return content->record_count > 0 || content->link != NULL || settings->last_when.by != NULL ||
               check_has_no_more(reading);
    }
    bool ok = true;
    if (settings->cursor_selector != NULL)
        ok = read_chosen(reading, settings->cursor_selector, "cursor", &content->cursor);
    else if (settings->next_selector != NULL)
        ok = read_chosen(reading, settings->next_selector, "next", &content->link);
    else
        content->link = standard_link_of(reading);
    /* Some APIs give a cursor on the last page too, for the next pull, and say by a flag that it is the last.
     */
    return ok && (content->cursor != NULL || content->link != NULL ||
                  (check_hides_no_link(reading) &&
                   (find_flag(reading, END_FLAGS) != NULL || check_hides_no_cursor(reading)) &&
                   check_has_no_more(reading)));
}

/* A page that is no document may be any bytes. A document that does not fit its encoding could hide a failure
 * or a next link. */
static bool read_text(struct reading *reading, struct buffer *decoded)
{
    struct bytes text = reading->answer.body;
    struct error misfit;
    bool fits = encoding_decode(&text, reading->encoding.name, decoded, &misfit);
    reading->text = text_trim(fits || text.size > 0 ? text : reading->answer.body);
    reading->survey = json_survey_of(reading->text);
    bool is_document =
        starts_with(reading->text, "{") || starts_with(reading->text, "[") || starts_with(reading->text, "<");
    return fits || !is_document || error_set(reading->error, "it %s; " ENCODING_ADVICE, misfit.message);
}

bool page_content_read(struct page_content *content, const struct route_settings *route,
                       const struct page *page, struct buffer *combined, struct error *error)
{
    content->is_last = page->is_end;
    if (page->is_end)
        return true;
    struct reading reading = {route,
                              pull_of(route),
                              page,
                              {.body = buffer_bytes(&page->body), .headers = buffer_bytes(&page->headers)},
                              .content = content,
                              .hasher = hasher_new(),
                              .combined = combined,
                              .error = error};
    /* The route's selectors expect its messages, which after a split are UTF-8. A note tells them of the
     * page. */
    struct buffer headers = {0};
    reading.encoding =
        encoding_of(reading.answer.body, encoding_label(reading.answer.headers, route->source_encoding).name);
    buffer_append_bytes(&headers, reading.answer.headers);
    encoding_note(&headers, reading.encoding.name);
    reading.answer.headers = buffer_bytes(&headers);

    struct buffer decoded = {0};
    bool ok = read_text(&reading, &decoded) && check_is_no_failure(&reading) &&
              check_is_not_partial(&reading) && read_records(&reading) && test_last_when(&reading) &&
              (content->is_last || read_way_on(&reading));
    if (ok && !reading.settings->accepts_shifts)
        read_total(&reading);
    struct digest digest = hasher_finish(reading.hasher);
    content->records_digest = reader_u64(&(struct reader){.rest = digest_bytes(&digest)});
    buffer_deinit(&decoded);
    buffer_deinit(&headers);
    return ok;
}

void page_content_deinit(struct page_content *content)
{
    free(content->answer.records.items);
    free(content->cursor);
    free(content->link);
}
