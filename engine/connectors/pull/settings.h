/* The sources without a broker. */
#pragma once

#include "base/hmac.h"
#include "connectors/http/target/settings.h"
#include "connectors/pull/cron.h"

struct push_basic_settings {
    char *user; /* NULL: none */
    struct names passwords;
};

struct push_signing_settings {
    struct names secrets; /* none: requests are not signed */
    char *header;         /* with an HMAC of the body. NULL: Standard Webhooks */
    enum hmac_algorithm algorithm;
    int64_t tolerance_ms;
};

struct push_settings {
    struct listener_settings listener;
    char *path;
    struct names tokens;
    struct push_basic_settings basic;
    struct push_signing_settings signing;
    bool requires_tls; /* off loopback */
    int64_t body_bytes;
    int64_t remember_ms;
};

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
    enum cursor_form cursor_form;
    struct http_target_settings rules; /* of which only `responses` is set */
    struct name_values headers;
    struct http_access_settings access;

    /* Made from those. */
    struct cron schedule;
    enum paging paging;
    const char *placeholder; /* such as {page}; NULL with PAGING_LINK */
    struct selector *cursor_selector;
    struct selector *next_selector;
};

enum same_file {
    SAME_FILE_BY_NAME_AND_CONTENT,
    SAME_FILE_BY_CONTENT,
    SAME_FILE_BY_ARRIVAL,
};

struct files_source_settings {
    char *directory;
    char *pattern;
    struct names ignore;
    char *archive; /* NULL: a file stays where it is */
    char *set_aside;
    int64_t every_ms;
    int64_t settle_ms;
    int64_t settle_line_ms;
    int64_t warn_after_ms;
    bool is_ordered_by_name;
    bool follows;
    enum same_file same_by;
};
