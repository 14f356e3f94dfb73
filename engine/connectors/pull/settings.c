#include "connectors/pull/settings.h"

#include "base/json.h"
#include "config/checks.h"

#include <string.h>

#define PULL(member) MEMBER(struct pull_settings, member)

static const cyaml_strval_t PAGES[] = {
    {"sequential", PAGES_SEQUENTIAL}, {"parallel", PAGES_PARALLEL}, {"combined", PAGES_COMBINED}, {0}};
static const cyaml_strval_t FAIL_OR_END[] = {{"fail", false}, {"end", true}, {0}};
static const cyaml_strval_t FAIL_OR_ACCEPT[] = {{"fail", false}, {"accept", true}, {0}};
static const cyaml_strval_t FAIL_OR_SEND[] = {{"fail", false}, {"send", true}, {0}};
static const cyaml_strval_t CURSOR_FORMS[] = {
    {"auto", CURSOR_FORM_AUTO}, {"plain", CURSOR_FORM_PLAIN}, {"encoded", CURSOR_FORM_ENCODED}, {0}};
static const cyaml_strval_t CHANGED_ROWS[] = {
    {"auto", CHANGED_ROWS_AUTO}, {"skip", CHANGED_ROWS_SKIP}, {"send", CHANGED_ROWS_SEND}, {0}};
static const cyaml_strval_t NULL_WATERMARK[] = {{"fail", false}, {"wait", true}, {0}};
static const char *const PLACEHOLDERS[] = {
    [PAGING_PAGE] = "{page}", [PAGING_OFFSET] = "{offset}", [PAGING_CURSOR] = "{cursor}"};

static bool check_cron(const struct value *value, struct error *error)
{
    struct cron cron;
    return cron_parse(value->text, &cron, error);
}

static bool check_records(const struct value *value, struct error *error)
{
    if (strncmp(value->text, "json:", strlen("json:")) != 0)
        return check_fails(error, "is not a JSON pointer", "write one such as json:/items");
    return split_check_path(&(struct split){.kind = SPLIT_JSON, .path = value->text + strlen("json:")},
                            error);
}

static bool check_query(const struct value *value, struct error *error)
{
    return strstr(value->text, "$1") != NULL ||
           check_fails(error, "does not use $1, the watermark", "end it with: where id > $1");
}

static const struct key SQL_KEYS[] = {
    {"url", KEY_TEXT, PULL(sql.url), .check = check_database_url, .is_secret = true,
     .example = "postgresql://siding@db/shop"},
    {"query", KEY_TEXT, PULL(sql.query), .check = check_query,
     .example = "\"select * from orders where id > $1\""},
    {"watermark", KEY_TEXT, PULL(sql.watermark), .check = check_short_name, .example = "id"},
    {"start", KEY_TEXT, PULL(sql.start), .example = "0"},
    {"recheck_rows", KEY_COUNT, PULL(sql.recheck_rows), .preset = "200000", .min = "0", .max = "10000000"},
    {"changed_rows", KEY_CHOICE, PULL(sql.changed_rows), .preset = "auto", .choices = CHANGED_ROWS},
    {"null_watermark", KEY_CHOICE, PULL(sql.waits_for_nulls), .preset = "fail", .choices = NULL_WATERMARK},
    {0},
};

static const struct key KEYS[] = {
    {"every", KEY_DURATION, PULL(every_ms), .preset = "1h", .min = "0ms", .max = "365d"},
    {"cron", KEY_TEXT, PULL(cron), .check = check_cron},
    {"timezone", KEY_TEXT, PULL(timezone), .preset = "UTC", .check = check_timezone},
    {"timeout", KEY_DURATION, PULL(timeout_ms), .preset = "1m", .min = "1ms", .max = "24h"},
    {"sql", KEY_SECTION, .keys = SQL_KEYS},
    {"url", KEY_TEXT, PULL(url), .is_secret = true},
    {"pages", KEY_CHOICE, PULL(pages), .preset = "sequential", .choices = PAGES},
    {"concurrency", KEY_COUNT, PULL(concurrency), .preset = "4", .min = "1", .max = "64"},
    {"first_page", KEY_COUNT, PULL(first_page), .preset = "1", .min = "0", .max = "1000000000"},
    {"max_pages", KEY_COUNT, PULL(max_pages), .preset = "100000", .min = "1", .max = "1000000000"},
    {"page_bytes", KEY_SIZE, PULL(page_bytes), .preset = "16MiB", .min = "1KiB", .max = "256MiB"},
    {"cursor", KEY_TEXT, PULL(cursor)},
    {"cursor_form", KEY_CHOICE, PULL(cursor_form), .preset = "auto", .choices = CURSOR_FORMS},
    {"next", KEY_TEXT, PULL(next)},
    {"records", KEY_TEXT, PULL(records), .check = check_records},
    {"last_when", KEY_SECTION, PULL(last_when), .keys = CONDITION_KEYS},
    {"not_found", KEY_CHOICE, PULL(ends_on_404), .preset = "fail", .choices = FAIL_OR_END},
    {"repeated_page", KEY_CHOICE, PULL(ends_on_repeat), .preset = "fail", .choices = FAIL_OR_END},
    {"shifted_page", KEY_CHOICE, PULL(accepts_shifts), .preset = "fail", .choices = FAIL_OR_ACCEPT},
    {"equal_records", KEY_CHOICE, PULL(sends_equal_records), .preset = "fail", .choices = FAIL_OR_SEND},
    {"responses", KEY_SECTIONS, ITEMS(struct pull_settings, rules.responses, rules.response_count),
     .keys = RESPONSE_KEYS},
    {"headers", KEY_MAP, PULL(headers), .check_name = check_header_name, .check = check_header_value,
     .is_secret = true, .ignores_case = true},
    HTTP_ACCESS_KEYS(struct pull_settings, access),
    {0},
};

static bool complete_url(const struct completion *completion, struct pull_settings *pull,
                         const struct node *node)
{
    const char *at = NULL;
    for (enum paging paging = PAGING_PAGE; paging <= PAGING_CURSOR && at == NULL; paging++) {
        at = strstr(pull->url, PLACEHOLDERS[paging]);
        pull->paging = at == NULL ? PAGING_LINK : paging;
    }
    pull->placeholder = PLACEHOLDERS[pull->paging];
    char *sample = at == NULL ? string_copy(pull->url)
                              : string_format("%.*s1%s", (int)(at - pull->url), pull->url,
                                              at + strlen(pull->placeholder));
    const char *authority = strstr(pull->url, "://");
    bool is_placed = at == NULL || (authority != NULL && at > authority + 3 + strcspn(authority + 3, "/?"));
    bool ok =
        is_placed && strpbrk(sample, "{}") == NULL
            ? check_http_url(&(struct value){.text = sample}, completion->error)
            : check_fails(completion->error,
                          "has braces that are not one {page}, {offset} or {cursor} in its path or query",
                          "write it as in https://crm.example.com/orders?page={page}");
    free(sample);
    return ok || node_blame_value(node, true, completion->error);
}

static const char *conflict_in(const struct route_settings *route)
{
    const struct pull_settings *pull = pull_of(route);
    if ((pull->paging == PAGING_CURSOR) != (pull->cursor != NULL))
        return "the key cursor and {cursor} in the URL go together";
    if (pull->next != NULL && pull->paging != PAGING_LINK)
        return "next gives each further URL whole, so the first cannot have {page}, {offset} or {cursor}";
    if (pull->pages == PAGES_PARALLEL && pull->paging != PAGING_PAGE && pull->paging != PAGING_OFFSET)
        return "pages: parallel needs {page} or {offset}, since a cursor or a link comes only with the page "
               "before";
    if (route->split.by != NULL && pull->pages == PAGES_COMBINED)
        return "split would take the combined pages apart again; name their array in records";
    return route->split.by != NULL && pull->records != NULL ? "records has no effect beside split" : NULL;
}

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    struct pull_settings *pull = route->source.settings;
    route->source.feed = pull->url != NULL ? &PAGES_FEED : &ROWS_FEED;
    route->source.request_timeout_ms = pull->timeout_ms;
    route->source.parks_no_refused_batch = pull->url != NULL;
    if (route->encoding != NULL && pull->sql.url != NULL)
        return completion_fails(completion, node_nearest(node->parent->parent, "encoding"),
                                "this has no effect, because rows come as UTF-8", "remove it");
    if ((pull->url == NULL) == (pull->sql.url == NULL))
        return completion_fails(completion, node, "it needs either url or sql", "keep one of the two");
    if (node_child(node, "every") != NULL && pull->cron != NULL)
        return completion_fails(completion, node, "it has both every and cron", "keep one of the two");
    if (pull->cron != NULL && !cron_parse(pull->cron, &pull->schedule, completion->error))
        return false;
    if (pull->url == NULL)
        return true;
    if (!complete_url(completion, pull, node_nearest(node, "url")))
        return false;
    if (conflict_in(route) != NULL)
        return completion_fails(completion, node, conflict_in(route), "see docs/sources/pull.md");
    if (pull->pages == PAGES_PARALLEL && !pull->accepts_shifts) {
        completion_warn(
            completion, node_nearest(node, "pages"),
            "pages are fetched one at a time, since only that shows whether records were skipped; "
            "if the list does not change during a pull, set shifted_page: accept");
        pull->pages = PAGES_SEQUENTIAL;
    }
    pull->rules.needs_answer = true;
    pull->rules.reads_pages = true;
    pull->rules.response_encoding = (char *)route->source_encoding;
    return complete_selector(completion, pull->cursor, node_nearest(node, "cursor"),
                             &pull->cursor_selector) &&
           complete_selector(completion, pull->next, node_nearest(node, "next"), &pull->next_selector) &&
           complete_answer_rules(completion, &pull->rules, node) &&
           complete_condition(completion, &pull->last_when, node_nearest(node, "last_when")) &&
           complete_http_access(completion, &pull->access, pull->url, &pull->headers, node);
}

char *pull_schedule(const struct route_settings *route)
{
    const struct pull_settings *pull = pull_of(route);
    static const char *const names[CRON_FIELD_COUNT] = {"minutes", "hours", "days", "months", "weekdays"};
    struct buffer text = {0};
    struct json json = json_open_object(&text);
    if (pull->cron != NULL) {
        json_object(&json, "cron");
        for (int i = 0; i < CRON_FIELD_COUNT; i++)
            json_integer(&json, names[i], (int64_t)pull->schedule.fields[i]);
        json_boolean(&json, "either_day", pull->schedule.either_day);
        json_string(&json, "timezone", pull->timezone);
        json_close(&json);
    } else if (pull->every_ms > 0) {
        json_integer(&json, "every_ms", pull->every_ms);
    }
    json_close(&json);
    return (char *)text.data;
}

static void locate(const void *settings, struct location *location)
{
    const struct pull_settings *pull = settings;
    if (pull->url != NULL) {
        location_add_http_url(location, pull->url);
    } else {
        location_add_database_url(location, pull->sql.url);
        location_add_resource(location, pull->sql.query);
    }
}

static const struct source_kind SOURCE = {
    .name = "pull",
    .keys = KEYS,
    .settings_size = sizeof(struct pull_settings),
    .has_http_headers = true,
    .can_read_again = true,
    .reset_note = "The next pull starts from the beginning.",
    .complete = complete,
    .locate = locate,
    .reader = READER_FEED,
};

const struct connector PULL_CONNECTOR = {.source = &SOURCE};
