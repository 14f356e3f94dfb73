/* The stage `group` gives a message its group. The result's value is the key, which is empty for a message
 * that `missing_key: unordered` leaves in the group of its own that it came with. After a refusal it is the
 * key that the message appears to have, if that is needed. */
#include "message/parts.h"
#include "stages/stage.h"

static bool group_applies(const struct route_settings *route)
{
    (void)route;
    return true;
}

static enum stage_answer group_run(struct chain *chain, struct passage *passage, struct stage_result *result)
{
    const struct route_settings *route = chain->route;
    struct message *message = &passage->message;
    enum grouping_result found =
        route->ordering.role_by != NULL
            ? ordering_group(&route->ordering, message, &result->value, &result->reason)
            : grouping_key(&route->grouping, message, &result->value, &result->reason);
    if (route->split.compiled.kind != SPLIT_NONE && group_is_unsplit(buffer_bytes(&result->value))) {
        buffer_append_string(&result->reason, "a key cannot start with " UNSPLIT_GROUP);
        found = GROUPING_UNREADABLE;
    }
    if (found == GROUPING_MISSING && route->grouping.missing_key == MISSING_KEY_UNORDERED)
        return STAGE_PASS;
    if (!passage->is_parked)
        message->group = found == GROUPING_FOUND ? buffer_bytes(&result->value) : bytes_of_string("");
    if (found == GROUPING_FOUND)
        return STAGE_PASS;
    buffer_clear(&result->value);
    /* The key of a log's record says better which messages this one must hold back. */
    if (message->partition < 0 || message->key.size == 0) {
        grouping_glimpse(&route->grouping, message, &result->value);
        message->apparent_group = buffer_bytes(&result->value);
    }
    return STAGE_REFUSE;
}

const struct stage GROUP_STAGE = {.name = "group", .applies = group_applies, .run = group_run};
