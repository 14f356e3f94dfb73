/* The commands that are one call of the SQL function of the same name. */
#include "cli/command.h"
#include "cli/output.h"
#include "store/actions.h"

#include <string.h>

/* A function that returns nothing gives an empty text. */
static void tell_what_follows(const char *text)
{
    if (text == NULL || text[0] == '\0')
        return;
    struct error note;
    error_set(&note, "%s", text);
    output_problem("note", &note);
}

static bool act(struct invocation *invocation, struct error *error)
{
    const struct command *command = invocation->command;
    if (acts_on_message(command) && !check_message_id(invocation, invocation->operands[0], error))
        return false;
    char *function = string_copy(command->name);
    for (char *dash = function; (dash = strchr(dash, '-')) != NULL;)
        *dash = '_';
    struct action action = {function,
                            {(const char *const *)invocation->operands, invocation->operand_count},
                            invocation->options[OPTION_NOTE],
                            has_option(invocation, OPTION_FORCE),
                            .seen = invocation->options[OPTION_SEEN]};
    struct rows result = {0};
    bool ok = open_database(invocation, error) && action_call(invocation->session, &action, &result, error);
    if (ok) {
        keep_action(invocation);
        const char *count = result.columns.items[0].kind == COLUMN_NUMBER ? rows_cell(&result, 0, 0) : NULL;
        output_done(command->done, count, has_option(invocation, OPTION_JSON));
        if (count == NULL)
            tell_what_follows(rows_cell(&result, 0, 0));
    }
    rows_deinit(&result);
    free(function);
    return ok;
}

#define ACTION_WITH(taken, command, count, words, said, help)                                                \
    .name = (command), .operands = (words), .operands_min = (count), .operands_max = (count),                \
    .done = (said), .summary = (help), .options = (taken), .run = act
#define ACTION(...) ACTION_WITH(CHECKED_ACTION_OPTIONS, __VA_ARGS__)

const struct command ACTION_COMMANDS[] = {
    {ACTION_WITH(CHECKED_ACTION_OPTIONS | TAKES(OPTION_FORCE), "fix-text", 3, "MESSAGE-ID OLD NEW", "fixed",
                 "Replace one piece of text in a message's body.")},
    {ACTION("release", 2, "ROUTE GROUP", "released", "Make a group ready, with fresh attempts.")},
    {ACTION("release-all", 1, "ROUTE", "groups released",
            "Release every group that failed and is not held.")},
    {ACTION("release-by-reason", 2, "ROUTE REASON", "groups released",
            "Release the groups that failed for one reason.")},
    {ACTION("hold", 2, "ROUTE GROUP", "held", "Pause a group until it is released.")},
    {ACTION("skip-message", 1, "MESSAGE-ID", "skipped", "Move a message to the history, undelivered.")},
    {ACTION("skip-group", 2, "ROUTE GROUP", "messages skipped", "Skip all of a group's parked messages.")},
    {ACTION("skip-by-reason", 2, "ROUTE REASON", "messages skipped",
            "Skip the messages that failed for one reason.")},
    {ACTION_WITH(CHECKED_ACTION_OPTIONS | TAKES(OPTION_FORCE), "skip-file", 2, "ROUTE NAME", "skipped",
                 "Give up a file that was set aside, and go on.")},
    {ACTION("pass-gap", 2, "ROUTE GROUP", "passed", "Give up on the numbers that a group is waiting for.")},
    {ACTION("restart-order", 2, "ROUTE GROUP", "restarted",
            "Take a group's kept messages as new, since its sender has started again.")},
    {ACTION("regroup", 2, "MESSAGE-ID GROUP", "regrouped and held",
            "Move a message without a key to a group, and hold that.")},
    {ACTION_WITH(ACTION_OPTIONS, "enqueue", 3, "ROUTE GROUP PAYLOAD", "enqueued as message",
                 "Add a message to an inbox route.")},
    {ACTION("pause", 1, "ROUTE", "paused", "Stop all of a route's deliveries.")},
    {ACTION("resume", 1, "ROUTE", "resumed", "Start a paused or halted route again.")},
    {ACTION("erase", 2, "ROUTE GROUP", "erased", "Remove a group's data from every table.")},
    {ACTION("reset", 1, "ROUTE", "reset",
            "Forget a route's progress. It replays no topic, but prints how to.")},
    {ACTION("drop-route", 1, "ROUTE", "dropped", "Remove a stopped route that has nothing parked.")},
    {ACTION_WITH(ACTION_OPTIONS, "grant-route", 3, "ROUTE LOGIN LEVEL", "granted",
                 "Make a login a sender, viewer or operator of one route.")},
    {ACTION_WITH(ACTION_OPTIONS, "revoke-route", 2, "ROUTE LOGIN", "revoked", "Take that back.")},
    {0},
};
