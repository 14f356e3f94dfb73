/* Creates, upgrades and checks schema `siding`. Each call borrows a session, and blocks its thread. */
#pragma once

#include "store/session.h"

/* Applies what is missing, in one transaction, and adds a row to `applied` for each script. Any number of
 * processes may do so at once. With `dry_run` it only lists them. May set `warning`, which starts empty. */
MUST_CHECK bool schema_migrate(struct session *session, bool dry_run, struct rows *applied,
                               struct error *warning, struct error *error);

/* Whether this binary can work with the database as it is. */
MUST_CHECK bool schema_check(struct session *session, struct error *error);
/* The same, but a schema that only needs `siding migrate` passes, and clears `is_current`. */
MUST_CHECK bool schema_check_server(struct session *session, bool *is_current, struct error *error);
