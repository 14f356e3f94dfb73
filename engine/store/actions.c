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
    const char *arguments[OPERANDS_MAX + 2];
    struct buffer sql = {0};
    buffer_append_format(&sql, "select siding.%s(", action->function);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = action->operands.items[i];
        buffer_append_format(&sql, "$%zu, ", i + 1);
    }
    arguments[count++] = action->note;
    buffer_append_format(&sql, "$%zu%s", count, action->force ? ", force => true" : "");
    if (action->seen != NULL) {
        arguments[count++] = action->seen;
        buffer_append_format(&sql, ", seen => $%zu", count);
    }
    buffer_append_string(&sql, ")");
    bool ok =
        session_query(session, buffer_string(&sql), (struct arguments){arguments, count}, result, error);
    buffer_deinit(&sql);
    return ok;
}

bool action_fix_bytes(struct session *session, const char *message_id, struct bytes body,
                      const struct action *action, struct error *error)
{
    struct buffer hex = {0};
    text_append_hex(&hex, body);
    bool ok = session_query(
        session, "select siding.fix($1, decode($2, 'hex'), $3, $4, $5)",
        ARGUMENTS(message_id, buffer_string(&hex), action->note, BOOLEAN(action->force), action->seen), NULL,
        error);
    buffer_deinit(&hex);
    return ok;
}

bool action_version_for(struct session *session, const char *message_id, struct rows *version,
                        struct error *error)
{
    return session_query(session,
                         "select (select (select g.version from siding.parked_groups g"
                         "                where g.route = m.route and g.group_key = m.group_key)"
                         "        from siding.parked_messages m where m.id = $1::bigint)",
                         ARGUMENTS(message_id), version, error);
}
