/* A visit is one person's login to the console. Each request connects to the database as that person, so a
 * visit keeps the password in memory. The console's API owns the visits, on the admin port's thread. */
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
/* Returns NULL if there is no such visit, or it has expired. */
struct visit *visits_find(struct visits *visits, const struct digest *cookie_digest, int64_t now_ms);
void visits_touch(struct visits *visits, struct visit *visit, int64_t now_ms);
/* `visit` may be NULL. */
void visits_end(struct visits *visits, struct visit *visit);
void visits_expire(struct visits *visits, int64_t now_ms);
