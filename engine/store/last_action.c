#include "store/last_action.h"

#include "base/state.h"
#include "base/system.h"
#include "store/last_commit.h"

#include <pthread.h>

/* The console's threads share a file, which must end up with the latest of their records. */
static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;

static bool keep_for_route(struct session *session, const char *route_id, const struct commit_key *key,
                           struct error *rewind, struct error *error)
{
    struct error unread = {0};
    struct rows answer = {0};
    pthread_mutex_lock(&file_lock);
    char *records = last_actions_read(key, &unread);
    char *name = last_action_file(key);
    bool ok = session_query(session, "select * from siding._witness_action($1, $2, $3)",
                            ARGUMENTS(route_id, NUMBER(system_token()), records), &answer, error);
    const char *record = ok ? rows_find(&answer, 0, "record") : NULL;
    const char *loss = ok ? rows_find(&answer, 0, "loss") : NULL;
    ok = ok && (record == NULL || state_write(name, record, error));
    pthread_mutex_unlock(&file_lock);
    if (loss != NULL)
        error_set(rewind, "%s", loss);
    rows_deinit(&answer);
    free(name);
    free(records);
    return ok && (unread.message[0] == '\0' || error_set(error, "%s", unread.message));
}

bool last_action_keep(struct session *session, const struct database_settings *database,
                      struct acted_on subject, struct error *rewind, struct error *error)
{
    struct rows routes = {0};
    bool ok = session_query(session, "select * from siding._routes_acted_on($1, $2)",
                            ARGUMENTS(subject.route, subject.message_id), &routes, error) &&
              (rows_count(&routes) > 0 || error_set(error, "the action's route could not be found"));
    for (size_t i = 0; ok && i < rows_count(&routes); i++) {
        struct commit_key key = commit_key_for_actions(database, rows_find(&routes, i, "identity_name"),
                                                       rows_find(&routes, i, "registered_at"));
        ok = keep_for_route(session, rows_find(&routes, i, "route_id"), &key, rewind, error);
    }
    rows_deinit(&routes);
    return ok;
}
