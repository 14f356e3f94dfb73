/* A feed is a source that Siding polls, such as a pull or a directory. Each poll runs under the route's
 * lease, and commits messages together with its progress. Whatever ends a poll, the next one, in any
 * process, goes on from the last commit. A feed belongs to its intake thread, or to the command `siding
 * pull`. */
#pragma once

#include "base/loop.h"
#include "source/intake.h"
#include "stages/admission.h"
#include "store/intake_store.h"

#include <sys/stat.h>

struct feed {
    struct event_base *base;
    struct intake_route route;
    struct log log;
    const bool *stop_asked; /* set by an event of `base` */
    struct admission admission;
    struct intake_store *store;
    struct feed_place place;
    void *memory; /* what the kind keeps from one poll to the next */
    /* A corrected file that does not fit what was taken before. It is remembered so as not to be read at each
     * poll. */
    struct stat misfit_status;
    struct error misfit;

    bool is_asking;      /* see feed_note_asking */
    bool is_once;        /* `siding pull` */
    bool shows_progress; /* on the terminal, and not in the log */
    int64_t next_progress_ms;

    /* Of the last poll. */
    int64_t unit_count; /* pages or files */
    int64_t message_count;
    int64_t set_aside_count;
    int64_t retry_after_ms; /* that the source asked for when it failed */
    bool is_unsettled;      /* a file may still be being written */
    bool is_hopeless;       /* going on from where it failed would fail again */
    bool has_refused;       /* the source could be read, but its content was refused */
};

void feed_init(struct feed *feed, struct event_base *base, const struct settings *settings,
               struct intake_route route, const bool *stop_asked);
void feed_deinit(struct feed *feed);

/* Returns only when a stop is asked for. */
void feed_run_on_schedule(struct feed *feed);
/* Waits for another process's poll to end. If that one finished a pull, there is nothing left to do. */
MUST_CHECK bool feed_run_once(struct feed *feed, bool *was_done_elsewhere, struct error *error);

/* For the kinds of feed. Each fails once a stop is asked for, or the lease is lost. */

/* Runs the loop until its next event, or that time at the latest, and renews the lease. */
MUST_CHECK bool feed_wait(struct feed *feed, int64_t until_ms, struct error *error);
MUST_CHECK bool feed_sleep(struct feed *feed, int64_t span_ms, struct error *error);
/* Waits for room in the table, then commits what was added to the store. */
MUST_CHECK bool feed_commit(struct feed *feed, const char *progress, struct error *error);
/* A pull says when it waits for its source, and when that has answered, so that a source that hangs shows in
 * the route's state. Either may be repeated. A wait that ends in a failure is ended after that is recorded.
 */
void feed_note_asking(struct feed *feed);
void feed_note_answer(struct feed *feed);
void feed_show_progress(struct feed *feed, const char *format, ...) PRINTF_LIKE(2);

struct feed_kind {
    bool (*poll)(struct feed *feed, struct error *error);
    /* For `siding check --connect`. May be NULL. */
    bool (*check)(const struct route_settings *route, struct error *warning, struct error *error);
    /* The pause between two polls. NULL for a pull, whose polls the database schedules and resumes. */
    int64_t (*rest_ms)(const struct route_settings *route);
    /* For a pull: its schedule, as siding._feed_is_due reads it. Release with free(). */
    char *(*schedule)(const struct route_settings *route);
    void (*free_memory)(void *memory);
};
