/* Leaves a record of a person's action in the state directory, so that a restore which takes the action back
 * is noticed even if no process ran meanwhile. Any thread may call it. last_commit.h names and reads the
 * files, and sql/2_engine/last_actions.sql has the database's side. */
#pragma once

#include "store/session.h"

/* One of the two is NULL. */
struct acted_on {
    const char *route;
    const char *message_id;
};

/* Call it on the action's session, once that has committed and before the person is told so. It blocks until
 * the record is written. The action stands whatever happens here, so a failure is only worth a warning.
 *
 * If the database lacks an earlier action, the route is halted and `rewind` says so. It must start zeroed. */
MUST_CHECK bool last_action_keep(struct session *session, const struct database_settings *database,
                                 struct acted_on subject, struct error *rewind, struct error *error);
