/* Fetches a pull's pages, several at once if asked, and tries again those that fail. */
#pragma once

#include "batch/intake/feed.h"

struct fetcher;

struct page {
    bool is_not_found;     /* and `not_found` says that this is the end */
    struct buffer headers; /* as a message has them, with names in lower case */
    struct buffer body;
};

struct fetcher *fetcher_new(struct feed *feed);
void fetcher_free(struct fetcher *fetcher);

/* Starts on page `number`, unless it is under way or its place is taken. */
void fetcher_start(struct fetcher *fetcher, int64_t number, const char *url);
/* Waits for it. The page is valid until another is started. */
MUST_CHECK bool fetcher_get(struct fetcher *fetcher, int64_t number, const char *url,
                            const struct page **page, struct error *error);
/* How many pages may be under way. */
int32_t fetcher_width(const struct fetcher *fetcher);
