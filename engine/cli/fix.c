#include "base/text.h"
#include "cli/command.h"
#include "cli/editor.h"
#include "cli/output.h"
#include "store/actions.h"

static bool fix_from_file(struct invocation *invocation, struct action action, struct error *error)
{
    struct buffer body = {0};
    struct buffer hex = {0};
    bool ok = read_body_file(invocation->options[OPTION_FILE], &body, error);
    buffer_append_string(&hex, "\\x");
    text_append_hex(&hex, ok ? buffer_bytes(&body) : BYTES_ABSENT);
    action.operands = ARGUMENTS(invocation->operands[0], buffer_string(&hex));
    action.ends_in_bytes = true;
    ok = ok && action_call(invocation->session, &action, NULL, error);
    buffer_deinit(&hex);
    buffer_deinit(&body);
    return ok;
}

static void point_to_draft(const struct draft *draft, struct error *error)
{
    char *advice = string_copy(error->hint);
    error_hint(error, "your text is kept in %s%s%s", draft->path, advice[0] == '\0' ? "" : " - ", advice);
    free(advice);
}

static bool fix_in_editor(struct invocation *invocation, struct action action, struct error *error)
{
    struct session *session = invocation->session;
    const char *id = invocation->operands[0];
    struct rows version = {0};
    struct rows message = {0};
    struct draft draft = {0};
    bool ok = action_version_for(session, id, &version, error) && view_message(session, id, &message, error);
    if (ok && strings_equal(rows_find(&message, 0, "encoding"), "binary")) {
        error_set(error, "message %s is not text", id);
        ok = error_hint(error, "use fix-text, or fix --file");
    }
    const char *before = ok ? rows_find(&message, 0, "payload") : NULL;
    ok = ok && draft_edit(&draft, before == NULL ? "" : before, error);
    if (ok && !draft.changed)
        ok = error_set(error, "the payload was not changed");
    action.operands = ARGUMENTS(id, buffer_string(&draft.text));
    /* Unless the person has given a version, it is the one from before the editor opened. */
    if (ok && action.seen == NULL)
        action.seen = rows_cell(&version, 0, 0);
    ok = ok && action_call(session, &action, NULL, error);
    if (!ok && draft.changed)
        point_to_draft(&draft, error);
    draft_deinit(&draft, !ok && draft.changed);
    rows_deinit(&message);
    rows_deinit(&version);
    return ok;
}

static bool fix(struct invocation *invocation, struct error *error)
{
    bool from_file = has_option(invocation, OPTION_FILE);
    bool in_editor = has_option(invocation, OPTION_EDIT);
    if ((int)from_file + (int)in_editor + (int)(invocation->operand_count == 2) != 1) {
        error_set(error, "give the new payload in exactly one way: as an argument, by --file or by --edit");
        return usage_error(invocation, error);
    }
    struct action action = {
        .function = "fix",
        .operands = {(const char *const *)invocation->operands, invocation->operand_count},
        .note = invocation->options[OPTION_NOTE],
        .force = has_option(invocation, OPTION_FORCE),
        .seen = invocation->options[OPTION_SEEN]};
    bool ok =
        check_message_id(invocation, invocation->operands[0], error) && open_database(invocation, error);
    if (ok && from_file)
        ok = fix_from_file(invocation, action, error);
    else if (ok && in_editor)
        ok = fix_in_editor(invocation, action, error);
    else if (ok)
        ok = action_call(invocation->session, &action, NULL, error);
    if (ok) {
        keep_action(invocation);
        output_done("fixed", NULL, has_option(invocation, OPTION_JSON));
    }
    return ok;
}

const struct command FIX_COMMAND = {
    .name = "fix",
    .operands = "MESSAGE-ID [PAYLOAD]",
    .operands_min = 1,
    .operands_max = 2,
    .options = CHECKED_ACTION_OPTIONS | TAKES(OPTION_FILE) | TAKES(OPTION_EDIT) | TAKES(OPTION_FORCE),
    .summary = "Replace a message's body. It keeps its place, and its group its state.",
    .run = fix,
};
