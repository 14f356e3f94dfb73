#include "console/visits.h"

#include "base/memory.h"
#include "base/system.h"
#include "base/text.h"

enum {
    VISITS_MAX = 1000,
    VISITS_OF_A_LOGIN_MAX = 20,
    VISIT_MS_MAX = 12 * 60 * 60 * 1000,
    TOKEN_BYTES = 32,
};

void visits_init(struct visits *visits, int64_t idle_ms)
{
    *visits = (struct visits){.idle_ms = idle_ms};
    list_init(&visits->all);
}

void visits_deinit(struct visits *visits)
{
    visits_expire(visits, INT64_MAX);
}

static void append_token(struct buffer *out)
{
    uint8_t random[TOKEN_BYTES];
    system_random(random, sizeof random);
    text_append_hex(out, (struct bytes){random, sizeof random});
}

/* A login with many visits loses its own, and not other people's. */
static void make_room(struct visits *visits, const char *name)
{
    struct visit *idlest_own = NULL;
    size_t own_count = 0;
    LIST_EACH (visit, &visits->all, struct visit, link) {
        if (strings_equal(visit->name, name) && own_count++ == 0)
            idlest_own = visit;
    }
    if (own_count == VISITS_OF_A_LOGIN_MAX)
        visits_end(visits, idlest_own);
    else if (visits->count == VISITS_MAX)
        visits_end(visits, LIST_HEAD_OF(&visits->all, struct visit, link));
}

struct visit *visits_begin(struct visits *visits, struct credentials credentials, int64_t now_ms,
                           struct buffer *cookie)
{
    make_room(visits, credentials.name);
    append_token(cookie);
    struct visit *visit = NEW(struct visit);
    *visit = (struct visit){.cookie_digest = digest_of(buffer_bytes(cookie)),
                            .name = string_copy(credentials.name),
                            .password = string_copy(credentials.password),
                            .ends_ms = now_ms + VISIT_MS_MAX,
                            .used_ms = now_ms};
    append_token(&visit->csrf_token);
    list_append(&visits->all, &visit->link);
    visits->count++;
    return visit;
}

static bool has_expired(const struct visits *visits, const struct visit *visit, int64_t now_ms)
{
    return now_ms >= visit->ends_ms || now_ms >= visit->used_ms + visits->idle_ms;
}

struct visit *visits_find(struct visits *visits, const struct digest *cookie_digest, int64_t now_ms)
{
    LIST_EACH (visit, &visits->all, struct visit, link) {
        if (bytes_equal(digest_bytes(&visit->cookie_digest), digest_bytes(cookie_digest)))
            return has_expired(visits, visit, now_ms) ? NULL : visit;
    }
    return NULL;
}

void visits_touch(struct visits *visits, struct visit *visit, int64_t now_ms)
{
    visit->used_ms = now_ms;
    list_remove(&visit->link);
    list_append(&visits->all, &visit->link);
}

void visits_end(struct visits *visits, struct visit *visit)
{
    if (visit == NULL)
        return;
    list_remove(&visit->link);
    visits->count--;
    buffer_deinit(&visit->csrf_token);
    free(visit->name);
    secret_free(visit->password);
    free(visit);
}

void visits_expire(struct visits *visits, int64_t now_ms)
{
    LIST_EACH (visit, &visits->all, struct visit, link) {
        if (has_expired(visits, visit, now_ms))
            visits_end(visits, visit);
    }
}
