#include "cli/command.h"
#include "cli/output.h"
#include "stages/admission.h"
#include "store/new_group_by.h"

#include <stdio.h>

static void print_summary(const struct invocation *invocation, const struct rows *summary)
{
    const char *route = invocation->operands[0];
    bool as_json = has_option(invocation, OPTION_JSON);
    if (as_json || rows_count(summary) > 0)
        output_rows(summary, as_json);
    if (as_json)
        return;
    if (rows_count(summary) == 0)
        printf("route \"%s\" has no other group_by in the database\n", route);
    else if (has_option(invocation, OPTION_DRY_RUN))
        puts("\nThis was a dry run, so nothing has changed.");
    else if (!strings_equal(rows_find(summary, 0, "held_to_check"), "0"))
        printf(
            "\nThe order within some groups is not known. Check and release them: siding groups --route %s "
            "--state held\n",
            route);
}

static void read_message(void *context, const struct message *message, struct buffer *answers)
{
    struct admission *admission = context;
    REQUIRE(admission_reread(&admission->chain, &admission->passage, message));
    admission_append_answers(&admission->passage, answers);
}

static bool apply_group_by(struct invocation *invocation, struct error *error)
{
    const char *name = invocation->operands[0];
    struct route_settings *route = settings_find_route(invocation->settings, name);
    if (route == NULL || route->owner != NULL) {
        error_set(error, "%s has no route \"%s\"", invocation->config_path, name);
        return usage_error(invocation, error);
    }
    struct admission admission = {.chain.route = route};
    const struct group_by_change change = {.route = route,
                                           .read = read_message,
                                           .context = &admission,
                                           .note = invocation->options[OPTION_NOTE],
                                           .is_forced = has_option(invocation, OPTION_FORCE),
                                           .is_dry_run = has_option(invocation, OPTION_DRY_RUN)};
    struct rows summary = {0};
    bool ok = open_database(invocation, error) &&
              registry_check(
                  &(struct registry){invocation->session, invocation->settings, .applies_group_by = true},
                  route, error) &&
              (group_by_apply(invocation->session, &change, &summary, error) ||
               error_prefix(error, "route \"%s\"", name));
    if (ok && !change.is_dry_run && rows_count(&summary) > 0)
        keep_action(invocation);
    if (ok)
        print_summary(invocation, &summary);
    rows_deinit(&summary);
    admission_deinit(&admission);
    return ok;
}

const struct command APPLY_GROUP_BY_COMMAND = {
    .name = "apply-group-by",
    .operands = "ROUTE",
    .operands_min = 1,
    .operands_max = 1,
    .options = TAKES(OPTION_DRY_RUN) | TAKES(OPTION_FORCE) | TAKES(OPTION_NOTE) | TAKES(OPTION_JSON),
    .summary = "Move a stopped route's parked messages to the groups of its new group_by.",
    .run = apply_group_by,
};
