#include "store/actions.h"

#include "base/text.h"

enum {
    OPERANDS_MAX = 3
};

bool action_call(struct session *session, const struct action *action, struct rows *result,
                 struct error *error)
{
    size_t count = action->operands.count;
    REQUIRE(count <= OPERANDS_MAX);
    const char *arguments[OPERANDS_MAX + 1];
    struct buffer sql = {0};
    buffer_append_format(&sql, "select siding.%s(", action->function);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = action->operands.items[i];
        buffer_append_format(&sql, "$%zu, ", i + 1);
    }
    arguments[count] = action->note;
    buffer_append_format(&sql, "$%zu%s)", count + 1, action->force ? ", force => true" : "");
    bool ok =
        session_query(session, buffer_string(&sql), (struct arguments){arguments, count + 1}, result, error);
    buffer_deinit(&sql);
    return ok;
}

bool action_fix_bytes(struct session *session, const char *message_id, struct bytes body,
                      const struct action *action, struct error *error)
{
    struct buffer hex = {0};
    text_append_hex(&hex, body);
    bool ok = session_query(session, "select siding.fix($1, decode($2, 'hex'), $3, $4)",
                            ARGUMENTS(message_id, buffer_string(&hex), action->note, BOOLEAN(action->force)),
                            NULL, error);
    buffer_deinit(&hex);
    return ok;
}

bool action_fix_edited(struct session *session, const char *message_id, const char *idempotency_key,
                       const char *payload, const struct action *action, struct error *error)
{
    struct rows fixed = {0};
    /* The update changes nothing. It locks the message, and raises if it had to wait for somebody's fix. */
    bool ok = session_query(
        session,
        "with locked as (update siding.parked_messages set payload = payload"
        "                where id = $1::bigint and idempotency_key = $2::uuid returning id)"
        " select siding.fix(id, $3::text, $4, $5) from locked",
        ARGUMENTS(message_id, idempotency_key, payload, action->note, BOOLEAN(action->force)), &fixed, error);
    if (ok && rows_count(&fixed) == 0)
        ok = error_set(error, "message %s was changed, delivered or skipped while you edited it", message_id);
    rows_deinit(&fixed);
    return ok;
}
