#include "config/checks.h"
#include "config/target_kinds.h"

#include <string.h>

static const cyaml_strval_t ON_EXISTS[] = {{"replace", false}, {"wait", true}, {0}};

const struct key FILES_TARGET_KEYS[] = {
    {"directory", KEY_TEXT, TARGET(files.directory), .check = check_directory, .example = "/srv/out"},
    {"name", KEY_TEXT, TARGET(files.name)},
    {"on_exists", KEY_CHOICE, TARGET(files.waits), .preset = "wait", .choices = ON_EXISTS},
    TIMEOUT_KEY,
    {0},
};

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    struct text_template *name = &target->files.name_template;
    node = node_nearest(node, "name");
    if (!complete_template(completion, target->files.name, node, name))
        return false;
    for (size_t i = 0; i < name->count; i++) {
        if (name->parts[i].text != NULL && strpbrk(name->parts[i].text, "/{}") != NULL)
            return completion_fails(completion, node,
                                    "a name has no slash, and braces only around a selector",
                                    "write one such as \"{json:/id}.json\"");
    }
    return true;
}

static void deinit(struct target_settings *target)
{
    template_deinit(&target->files.name_template);
}

const struct target_completer FILES_TARGET_COMPLETER = {complete, deinit};
