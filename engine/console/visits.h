/* The people who are logged in. Each request connects as its person, so a visit keeps the password, in
 * memory. */
#pragma once

#include "base/digest.h"
#include "base/list.h"
#include "postgres/credentials.h"

struct visit {
    struct list link;
    struct digest cookie_digest;
    struct buffer csrf_token;
    char *name;
    char *password;
    int64_t ends_ms; /* however busy it is */
    int64_t used_ms;
};

struct visits {
    struct list all; /* the one that has been idle longest first */
    size_t count;
    int64_t idle_ms;
};

void visits_init(struct visits *visits, int64_t idle_ms);
void visits_deinit(struct visits *visits);

/* Appends the cookie's value. */
struct visit *visits_begin(struct visits *visits, struct credentials credentials, int64_t now_ms,
                           struct buffer *cookie);
/* NULL if there is none, or no more. */
struct visit *visits_find(struct visits *visits, const struct digest *cookie_digest, int64_t now_ms);
void visits_touch(struct visits *visits, struct visit *visit, int64_t now_ms);
/* Takes NULL too. */
void visits_end(struct visits *visits, struct visit *visit);
void visits_expire(struct visits *visits, int64_t now_ms);
