/* Fetches a pull's pages, several at once if asked, and tries again those that fail. A fetcher owns its
 * pages, and runs on the intake thread's event loop. */
#pragma once

#include "source/feed.h"

struct fetcher {
    struct feed *feed;
    struct client *client;
    struct slot *slots;
    int32_t width; /* how many pages may be under way */
    /* fetcher_get has just given up on a failure that may pass, and that was no request to slow down. */
    bool met_server_fault;
};

struct page {
    bool is_end; /* its status is a refusal, which `not_found` or a rule takes for the end */
    bool is_accepted_by_rule;
    bool says_no_content;  /* by the status 204 */
    struct buffer headers; /* as a message has them, with names in lower case */
    struct buffer body;
};

void fetcher_init(struct fetcher *fetcher, struct feed *feed);
void fetcher_deinit(struct fetcher *fetcher);

/* Starts on page `number`, unless it is under way or its place is taken. */
void fetcher_start(struct fetcher *fetcher, int64_t number, const char *url);
/* Waits for it. The page is valid until another is started. */
MUST_CHECK bool fetcher_get(struct fetcher *fetcher, int64_t number, const char *url,
                            const struct page **page, struct error *error);
/* Asks once, and returns the page, or NULL if none came. */
const struct page *fetcher_probe(struct fetcher *fetcher, const char *url);
