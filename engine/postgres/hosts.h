/* Remembers the hosts of a URL that lists several, and judges which may be worked on. All threads share this
 * under a lock for the life of the process, and each host's timeline also goes into the state directory. This
 * header is private to its folder. */
#pragma once

#include "base/memory.h"
#include "postgres/attempt.h"

#include <pthread.h>

struct host {
    struct narrowing narrowing;
    char *label;      /* HOST:PORT */
    char *state_name; /* of its file */

    struct standing standing; /* while it does not answer, the role is unknown and the rest is kept */
    bool is_slow;             /* a search that has found a server does not wait for it */
    int attempt_count;        /* of those that are under way */
    int64_t asked_ms;
};

struct hosts {
    struct hosts *next;
    struct database_settings settings;
    pthread_mutex_t lock; /* It guards each host from `standing` on, and every survey. */
    ARRAY_OF(struct host) list;
};

/* NULL unless the URL lists several hosts. It may block. */
struct hosts *hosts_of(const struct database_settings *settings);

/* Takes a later timeline of the host's from the state directory, where another process may have left one. It
 * takes the lock itself, and may block. */
void hosts_recall(struct hosts *hosts, struct host *host);

/* Takes a host's answer, or the lack of one. It takes the lock itself, and may block. */
void hosts_note(struct hosts *hosts, struct host *host, const struct standing *standing);

bool standing_succeeds(const struct standing *later, const struct standing *earlier);

/* Whether a server of this standing may be worked on. It was reached through `host`, which is NULL if libpq
 * has chosen the address. The caller has the lock. */
MUST_CHECK bool hosts_judge(const struct hosts *hosts, const struct host *host,
                            const struct standing *standing, enum server_choice choice, struct error *error);
