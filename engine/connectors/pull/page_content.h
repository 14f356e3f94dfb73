/* Reads what a page of an HTTP pull holds: its records, and the way to the next page. It does no I/O. The
 * caller owns the result, on the intake thread. */
#pragma once

#include "connectors/pull/fetcher.h"
#include "connectors/pull/page_shifts.h"
#include "connectors/pull/settings.h"

/* Starts zeroed. */
struct page_content {
    int64_t record_count;
    int64_t pushed_count;      /* how many of its first records were taken with the page before */
    uint64_t records_digest;   /* without what stands around the records, such as the page's number */
    struct page_answer answer; /* it has no records if shifts are accepted */
    bool is_one_record;        /* since its records are not known */
    bool has_doubtful_null;    /* in place of its records, beside values that might explain a failure */
    bool is_last;              /* by `last_when`, or by its status */
    char *cursor;              /* NULL: none, here and in the next */
    char *link;                /* as the page has it */
};

/* Fails if the page is not what was asked for. With `pages: combined`, appends each record to `combined`,
 * after a comma, unless that is NULL. It leaves out the first `pushed_count`. */
MUST_CHECK bool page_content_read(struct page_content *content, const struct route_settings *route,
                                  const struct page *page, struct buffer *combined, struct error *error);
void page_content_deinit(struct page_content *content);
