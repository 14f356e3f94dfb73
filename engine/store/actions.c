#include "store/actions.h"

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
        buffer_append_format(&sql, "$%zu%s, ", i + 1,
                             action->ends_in_bytes && i + 1 == count ? "::bytea" : "");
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

bool action_version_for(struct session *session, const char *message_id, struct rows *version,
                        struct error *error)
{
    return session_query(session,
                         "select (select (select g.version from siding.parked_groups g"
                         "                where g.route = m.route and g.group_key = m.group_key)"
                         "        from siding.parked_messages m where m.id = $1::bigint)",
                         ARGUMENTS(message_id), version, error);
}
