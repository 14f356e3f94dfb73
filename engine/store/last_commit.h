/* Keeps each route's last counted commit in the state directory, where the next process finds it. Any thread
 * may hand a commit in, and one thread of this module writes the files. The file lags behind the database,
 * and is never ahead of it. sql/2_engine/last_commits.sql judges what it says.
 *
 * Processes that run at the same time have a file each, and read them all. One commit stands for all earlier
 * ones, so a process replaces the file of one that has ended, once it has had that file verified.
 *
 * People's actions have files of their own, which last_action.h writes, and which a route reads with these.
 */
#pragma once

#include "base/log.h"
#include "config/settings.h"

enum {
    COMMIT_DIGEST_SIZE = 17,
    COMMIT_ORIGIN_SIZE = 192
};

/* Names the file, by three digests. A route also reads the files that differ in one of the last two, because
 * its database may have been restored at another address. A file that differs in both is that of a copy which
 * is used for something else. */
struct commit_key {
    char route[COMMIT_DIGEST_SIZE];
    char database[COMMIT_DIGEST_SIZE];
    char ends[COMMIT_DIGEST_SIZE]; /* the source and the target */
};

struct commit_key commit_key_of(const struct database_settings *database, const struct route_settings *route);

/* A command knows neither the source nor the target. So the last digest is of when the route was registered,
 * which tells it from an earlier one of its name, and the database judges the files of other addresses. */
struct commit_key commit_key_for_actions(const struct database_settings *database, const char *identity_name,
                                         const char *registered_at);

struct last_commit {
    struct commit_key key;
    char origin[COMMIT_ORIGIN_SIZE]; /* JSON, from siding._commit_origin */
    int64_t token;
    int64_t commit_count;
    int64_t committed_ms; /* since 1970 by the database's clock, as is the next */
    int64_t intervened_ms;
    struct log log;
};

/* Returns at once, and a thread writes the file. The commit must have been confirmed. */
void last_commit_keep(const struct last_commit *commit);
/* Waits up to five seconds for what has yet to be written. Call it as the process ends. */
void last_commits_finish(void);

/* Blocks. Returns a JSON array, which the caller frees. A file that is left out sets `warning`. */
char *last_commits_read(const struct commit_key *key, struct error *warning);
/* The same, with only the files of actions. */
char *last_actions_read(const struct commit_key *key, struct error *warning);
/* Returns the name of this process's file for actions, which the caller frees. */
char *last_action_file(const struct commit_key *key);
