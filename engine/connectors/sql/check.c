#include "connectors/sql/check.h"

#include "base/memory.h"
#include "connectors/sql/transaction.h"
#include "postgres/connection.h"

#include <poll.h>

static bool await_reply(PGconn *connection, bool was_sent, int64_t timeout_ms, struct reply *reply,
                        struct error *error)
{
    enum reply_progress progress = was_sent ? reply_read(reply, connection) : REPLY_BROKEN;
    while (progress == REPLY_INCOMPLETE) {
        /* The server's own timeout, which says more, comes first. */
        if (poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, (int)timeout_ms + 1000) == 0) {
            error_set(error, "the server does not answer");
            return connection_blame(connection, error);
        }
        progress = connection_read(connection) ? reply_read(reply, connection) : REPLY_BROKEN;
    }
    return progress == REPLY_COMPLETE || connection_error(connection, reply->error, error);
}

static bool check_description(PGconn *connection, const struct sql_target_settings *target,
                              struct binding *binding, struct probe *probe, struct error *error)
{
    struct reply reply = {0};
    struct refusal refusal = {0};
    bool was_sent = transaction_send_probe(connection, target->statement, target->basics.timeout_ms);
    bool ok = await_reply(connection, was_sent, target->basics.timeout_ms, &reply, error);
    if (ok && !reply_take_probe(&reply, connection, binding, probe, &refusal))
        ok = reply.error != NULL ? connection_error(connection, reply.error, error)
                                 : error_set(error, "%s", buffer_string(&refusal.summary));
    refusal_deinit(&refusal);
    reply_deinit(&reply);
    return ok;
}

/* Planning finds what parsing does not: a missing right, or an ON CONFLICT without its index. Every parameter
 * is null, so an error about a value says nothing. */
static bool check_plan(PGconn *connection, const struct sql_target_settings *target,
                       const struct binding *binding, struct error *error)
{
    struct reply reply = {0};
    char *explain = string_format("explain %s", target->statement);
    struct transaction_limits limits = {target->basics.timeout_ms, target->basics.timeout_ms, INT64_MAX};
    bool ok = await_reply(connection, transaction_send(connection, explain, binding, limits),
                          target->basics.timeout_ms, &reply, error);
    if (ok && (result_has_sqlstate(reply.error, "42") || result_has_sqlstate(reply.error, "0A")))
        ok = connection_error(connection, reply.error, error);
    reply_deinit(&reply);
    free(explain);
    return ok;
}

bool sql_check(const struct target_settings *settings, struct error *warning, struct error *error)
{
    const struct sql_target_settings *target = settings->settings;
    PGconn *connection = NULL;
    const struct database_settings database = {target->url, target->basics.timeout_ms};
    if (!connection_open(&database, SERVER_PRIMARY, &connection, error))
        return error_hint(error, "check target.sql.url, and that the server is running");
    struct binding binding;
    struct probe probe = {0};
    binding_init(&binding, target);
    bool ok = (PQenterPipelineMode(connection) == 1 || connection_error(connection, NULL, error)) &&
              check_description(connection, target, &binding, &probe, error) &&
              (target->calls_procedure || check_plan(connection, target, &binding, error));
    if (ok && probe.is_read_only) {
        error_set(warning, "target.sql.url leads to a primary on which this login is read-only");
        error_hint(warning, "the route stays in an outage until default_transaction_read_only is off");
    }
    binding_deinit(&binding);
    PQfinish(connection);
    return ok || error_prefix(error, "target.sql");
}
