/* What a person does, through the public functions. */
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

static void lock(struct replay *replay, int number)
{
    if (replay->lockers[number] == NULL)
        replay->lockers[number] = sql_connect(replay->url);
    PQclear(sql_query(replay->lockers[number],
                      "begin; select siding._lock_group(%" PRId32 ", siding._key_hash('%s'))",
                      replay->route_id, real_group_spelling(replay->world, number)));
}

static void append_statement(struct buffer *sql, const struct replay *replay, const struct applied *applied)
{
    const struct row *row = applied->action.row;
    const char *function = APPLIED_TEXTS[applied->kind];
    if (applied->kind == APPLIED_FIX) {
        /* A fix draws a random identity, which is then replaced by the one that the model drew. */
        struct identity identity = real_identity(&row->identity);
        buffer_append_format(sql,
                             "select siding.fix(%" PRId64 ", convert_to(repeat('x', %d), 'UTF8'));"
                             "update siding._messages set identity = '%s' where id = %" PRId64,
                             row->id, row->size, hex_of(replay->world, identity.bytes, sizeof identity.bytes),
                             row->id);
    } else if (applied->kind == APPLIED_SKIP) {
        buffer_append_format(sql, "select siding.skip_message(%" PRId64 ")", row->id);
    } else if (applied->kind == APPLIED_HOLD || applied->kind == APPLIED_RELEASE) {
        buffer_append_format(sql, "select siding.%s('%s', '%s')", function, replay->route,
                             real_group_spelling(replay->world, applied->action.group));
    } else {
        buffer_append_format(sql, "select siding.%s('%s')", function, replay->route);
    }
}

static void act(struct replay *replay, const struct applied *applied)
{
    struct buffer sql = {0};
    /* A lock on the group is not released before this call returns, so any wait for it can be cut short. */
    if (PQtransactionStatus(replay->lockers[applied->action.group]) == PQTRANS_INTRANS)
        buffer_append_string(&sql, "set local lock_timeout = '20ms';");
    append_statement(&sql, replay, applied);
    PGresult *result = PQexec(replay->link.connection, buffer_string(&sql));
    const char *error = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    buffer_append_format(&replay->real, "%s\n",
                         error == NULL        ? "done"
                         : is_refusal(result) ? "refused"
                                              : error);
    buffer_append_format(&replay->model, "%s\n", applied->action.is_refused ? "refused" : "done");
    PQclear(result);
    buffer_deinit(&sql);
}

void replay_action(struct replay *replay, const struct applied *applied)
{
    if (applied->kind == APPLIED_LOCK)
        lock(replay, applied->action.group);
    else if (applied->kind == APPLIED_UNLOCK)
        PQclear(sql_query(replay->lockers[applied->action.group], "commit"));
    else
        act(replay, applied);
}
