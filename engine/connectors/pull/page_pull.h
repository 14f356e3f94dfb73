/* This is what the files of a pull by HTTP share. pull_pages.c owns the `page_pull` for one poll, on the
 * intake thread. Each text that these functions give is released with free(). */
#pragma once

#include "base/table.h"
#include "connectors/pull/page_content.h"

enum {
    REMEMBERED_PAGES = 1000, /* among which a repeat is noticed, here and in the next */
    REMEMBERED_RECORDS = 250000
};

struct page_pull {
    struct feed *feed;
    const struct pull_settings *settings;
    struct fetcher fetcher;
    struct fetcher second_fetcher; /* asks for the page before, while the page in hand stays valid */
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
    struct table taken_records;      /* the last ones that this poll has taken */
    struct table_entry *record_ring; /* holds the entries of that table */
    size_t next_in_ring;
    struct buffer combined;
    bool goes_by_count; /* the page in hand is asked for by number or offset, also within a link */
    bool has_ended;
};

/* These are in page_requests.c. */
long long page_pull_offset(const struct page_pull *pull);
bool page_pull_is_numbered(const struct page_pull *pull);
/* The URL of a page so far ahead, or with -1 of the last page. With an offset, looking ahead is a guess,
 * which holds if every page is as long as the last. */
char *page_pull_url(const struct page_pull *pull, int64_t ahead);
/* The URL that a cursor, an offset or a link leads to, or with NULL the first one. */
char *page_pull_url_at(const struct page_pull *pull, char *cursor);
/* An API may answer a cursor that it does not know with an empty page, which looks like the end. */
MUST_CHECK bool page_pull_check_cursor(const char *cursor, enum cursor_form form, struct error *error);
/* Sets `next` to what the next page is asked by, or to NULL if there is none or it goes by its number. */
MUST_CHECK bool page_pull_find_next(const struct page_pull *pull, const struct page_content *content,
                                    const char *url, char **next, struct error *error);
MUST_CHECK bool page_pull_fetch(struct page_pull *pull, const char *url, const struct page **page,
                                struct error *error);

/* These are in page_placing.c. The first reads the page in hand into `content`, checks that it goes on where
 * the last one ended, and sets its `pushed_count`. It may ask for the page again, and then replaces `page`.
 */
MUST_CHECK bool page_pull_place(struct page_pull *pull, const char *url, const struct page **page,
                                struct page_content *content, struct error *error);
/* Remembers the records of a page that has been placed. */
MUST_CHECK bool page_pull_check_records_are_new(struct page_pull *pull, const struct page_content *content,
                                                struct error *error);

/* These are in page_end.c. The second decides whether there is another page, and what it is asked by. */
MUST_CHECK bool page_pull_check_is_no_repeat(struct page_pull *pull, struct page_content *content,
                                             struct error *error);
MUST_CHECK bool page_pull_look_ahead(struct page_pull *pull, const struct page_content *content,
                                     const char *url, struct error *error);

/* These are in page_progress.c. What is staged is stored by the next commit. */
MUST_CHECK bool page_pull_stage(struct page_pull *pull, const struct page *page,
                                const struct page_content *content, struct error *error);
void page_pull_note_taken(struct page_pull *pull, const struct page_content *content);
MUST_CHECK bool page_pull_commit(struct page_pull *pull, struct error *error);
/* `stored` is what the last commit has said of its page. */
void page_pull_recall(struct page_pull *pull, const char *stored);
