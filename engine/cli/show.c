#include "cli/command.h"
#include "cli/output.h"

#include <stdio.h>

static bool show_message(struct invocation *invocation, struct error *error)
{
    struct rows message = {0};
    bool ok = check_message_id(invocation, invocation->operands[0], error) &&
              open_views(invocation, NULL, error) &&
              view_message(invocation->session, invocation->operands[0], &message, error);
    if (ok && has_option(invocation, OPTION_JSON))
        output_object(&message, 0);
    else if (ok)
        output_record(&message, "payload", "payload_bytes");
    rows_deinit(&message);
    return ok;
}

static bool show_group(struct invocation *invocation, struct error *error)
{
    struct view_filter filter;
    if (!read_filter(invocation, &filter, error))
        return usage_error(invocation, error);
    filter.route = invocation->operands[0];
    filter.group_key = invocation->operands[1];
    struct view_filter whole = filter;
    whole.complete = true;

    struct rows group = {0};
    struct rows messages = {0};
    bool ok = open_views(invocation, NULL, error) &&
              view_read(invocation->session, &VIEW_GROUPS, &whole, &group, error) &&
              view_read(invocation->session, &VIEW_MESSAGES, &filter, &messages, error);
    if (ok && rows_count(&group) == 0) {
        error_set(error, "group \"%s\" of route \"%s\" is neither parked nor held", filter.group_key,
                  filter.route);
        ok = error_hint(error, "siding groups lists those that are");
    }
    if (ok && filter.complete) {
        output_group_as_json(&group, &messages);
    } else if (ok) {
        output_record(&group, "last_response", "reason");
        putchar('\n');
        output_rows(&messages, false);
    }
    if (ok)
        output_if_cut_short(&messages, filter.limit);
    rows_deinit(&group);
    rows_deinit(&messages);
    return ok;
}

static bool show(struct invocation *invocation, struct error *error)
{
    return invocation->operand_count == 1 ? show_message(invocation, error) : show_group(invocation, error);
}

const struct command SHOW_COMMAND = {
    .name = "show",
    .operands = "ROUTE GROUP | MESSAGE-ID",
    .operands_min = 1,
    .operands_max = 2,
    .options = TAKES(OPTION_DATABASE) | TAKES(OPTION_LIMIT) | TAKES(OPTION_JSON),
    .summary = "Show a parked group and its first messages, or one whole message.",
    .run = show,
};
