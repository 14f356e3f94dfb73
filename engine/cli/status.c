#include "cli/command.h"
#include "cli/output.h"
#include "store/reports.h"

static bool status(struct invocation *invocation, struct error *error)
{
    bool as_json = has_option(invocation, OPTION_JSON);
    struct session *session = NULL;
    struct rows rows = {0};
    bool ok = open_database(invocation, &session, error) && report_routes(session, as_json, &rows, error);
    if (ok)
        output_rows(&rows, as_json);
    rows_deinit(&rows);
    session_free(session);
    return ok;
}

const struct command STATUS_COMMAND = {
    .name = "status",
    .options = TAKES(OPTION_JSON),
    .summary = "Show each route's state, and how much is parked.",
    .run = status,
};
