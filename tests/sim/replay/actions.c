/* What a person does, through the public functions. */
#include "base/text.h"
#include "replay.h"

/* The errors that the model calls a refusal: nothing is parked, the message is being sent, a stream awaits a
 * reset, or another person has the lock. */
static bool is_refusal(const PGresult *result)
{
    static const char *const codes[] = {"SD002", "SD003", "SD019", "55P03"};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (strings_equal(PQresultErrorField(result, PG_DIAG_SQLSTATE), codes[i]))
            return true;
    }
    return false;
}

static void lock(struct replay *replay, const struct world *world, int number)
{
    if (replay->lockers[number] == NULL)
        replay->lockers[number] = stores_connect(replay->url);
    PQclear(stores_query(replay->lockers[number],
                         "begin; select siding._lock_group(%" PRId32 ", siding._key_hash('%s'))",
                         replay->route_id, real_group_spelling(world, number)));
}

/* A fix draws a random identity, which is then replaced by the one that the model drew. */
static void append_fix(struct buffer *sql, const struct row *row)
{
    struct identity identity = real_identity(&row->identity);
    buffer_append_format(sql, "select siding.fix(%" PRId64 ", convert_to(repeat('x', %d), 'UTF8'));", row->id,
                         row->size);
    buffer_append_string(sql, "update siding._messages set identity = '");
    identity_append_uuid(&identity, sql);
    buffer_append_format(sql, "' where id = %" PRId64, row->id);
}

static void append_statement(struct buffer *sql, const char *route, const struct world *world,
                             const struct applied *applied)
{
    static const char *const functions[APPLIED_KIND_COUNT] = {[APPLIED_HOLD] = "hold",
                                                              [APPLIED_RELEASE] = "release",
                                                              [APPLIED_PAUSE] = "pause",
                                                              [APPLIED_RESUME] = "resume",
                                                              [APPLIED_RESET] = "reset"};
    if (applied->kind == APPLIED_FIX)
        append_fix(sql, applied->action.row);
    else if (applied->kind == APPLIED_SKIP)
        buffer_append_format(sql, "select siding.skip_message(%" PRId64 ")", applied->action.row->id);
    else if (applied->kind == APPLIED_HOLD || applied->kind == APPLIED_RELEASE)
        buffer_append_format(sql, "select siding.%s('%s', '%s')", functions[applied->kind], route,
                             real_group_spelling(world, applied->action.group));
    else
        buffer_append_format(sql, "select siding.%s('%s')", functions[applied->kind], route);
}

static void act(struct replay *replay, const struct world *world, const struct applied *applied)
{
    struct buffer sql = {0};
    /* A lock on the group is not released before this call returns, so any wait for it can be cut short. */
    if (PQtransactionStatus(replay->lockers[applied->action.group]) == PQTRANS_INTRANS)
        buffer_append_string(&sql, "set local lock_timeout = '20ms';");
    append_statement(&sql, replay->route, world, applied);
    PGresult *result = PQexec(replay->connection, buffer_string(&sql));
    const char *error = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    buffer_append_format(&replay->real, "%s\n",
                         error == NULL        ? "done"
                         : is_refusal(result) ? "refused"
                                              : error);
    buffer_append_format(&replay->model, "%s\n", applied->action.is_refused ? "refused" : "done");
    PQclear(result);
    buffer_deinit(&sql);
}

void replay_action(struct replay *replay, struct world *world, const struct applied *applied)
{
    if (applied->kind == APPLIED_LOCK)
        lock(replay, world, applied->action.group);
    else if (applied->kind == APPLIED_UNLOCK)
        PQclear(stores_query(replay->lockers[applied->action.group], "commit"));
    else
        act(replay, world, applied);
}
