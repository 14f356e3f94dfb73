/* These are the settings of `source.pull`, which fetches pages from an HTTP API or rows from a query. The
 * configuration owns them, and any thread may read them. */
#pragma once

#include "config/connector.h"
#include "connectors/pull/cron.h"
#include "net/answer_rules.h"

enum cursor_form {
    CURSOR_FORM_AUTO, /* plain, unless it looks encoded */
    CURSOR_FORM_PLAIN,
    CURSOR_FORM_ENCODED
};

enum pages {
    PAGES_SEQUENTIAL,
    PAGES_PARALLEL,
    PAGES_COMBINED
};

/* How the next page is asked for. */
enum paging {
    PAGING_LINK,
    PAGING_PAGE,
    PAGING_OFFSET,
    PAGING_CURSOR
};

/* What becomes of a row that was pulled, and has changed without a new watermark. */
enum changed_rows {
    CHANGED_ROWS_AUTO, /* as the next, but the pull fails where the row might be another one */
    CHANGED_ROWS_SKIP,
    CHANGED_ROWS_SEND
};

struct sql_pull_settings {
    char *url; /* NULL: it pulls by HTTP. It may hold a password */
    char *query;
    char *watermark;
    char *start;
    int32_t recheck_rows;
    enum changed_rows changed_rows;
    bool waits_for_nulls;
};

struct pull_settings {
    int64_t every_ms; /* 0: never. `cron` overrules it */
    char *cron;
    char *timezone;
    int64_t timeout_ms;
    struct sql_pull_settings sql;

    char *url;
    enum pages pages;
    int32_t concurrency;
    int32_t first_page;
    int32_t max_pages;
    int64_t page_bytes;
    char *cursor;
    char *next;
    char *records;
    struct condition_settings last_when;
    bool ends_on_404;
    bool ends_on_repeat;
    bool accepts_shifts;
    bool sends_equal_records;
    enum cursor_form cursor_form;
    struct answer_rules rules;
    struct name_values headers;
    struct http_access_settings access;

    /* Made from those. */
    struct cron schedule;
    enum paging paging;
    const char *placeholder; /* such as {page}; NULL with PAGING_LINK */
    struct selector *cursor_selector;
    struct selector *next_selector;
};

/* The route's source must be of this kind. */
static inline const struct pull_settings *pull_of(const struct route_settings *route)
{
    return route->source.settings;
}

/* Its schedule as siding._feed_is_due reads it. Release with free(). */
char *pull_schedule(const struct route_settings *route);

extern const struct feed_kind PAGES_FEED;
extern const struct feed_kind ROWS_FEED;
