#include "connectors/files/target/settings.h"

#include "config/checks.h"

#include <string.h>

static const cyaml_strval_t ON_EXISTS[] = {{"replace", false}, {"wait", true}, {0}};

#define OWN(member) MEMBER(struct files_target_settings, member)

static const struct key KEYS[] = {
    {"directory", KEY_TEXT, OWN(directory), .check = check_directory, .example = "/srv/out"},
    {"name", KEY_TEXT, OWN(name)},
    {"on_exists", KEY_CHOICE, OWN(waits), .preset = "wait", .choices = ON_EXISTS},
    TIMEOUT_KEY,
    {0},
};

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    struct files_target_settings *files = target->settings;
    struct text_template *name = &files->name_template;
    node = node_nearest(node, "name");
    if (!complete_template(completion, files->name, node, name))
        return false;
    for (size_t i = 0; i < name->count; i++) {
        if (name->parts[i].text != NULL && strpbrk(name->parts[i].text, "/{}") != NULL)
            return completion_fails(completion, node,
                                    "a name has no slash, and braces only around a selector",
                                    "write one such as \"{json:/id}.json\"");
    }
    return true;
}

static void locate(const void *settings, struct location *location)
{
    const struct files_target_settings *files = settings;
    location_add_resource(location, files->directory);
}

const struct target_kind FILES_TARGET_KIND = {
    .name = "files",
    .keys = KEYS,
    .settings_size = sizeof(struct files_target_settings),
    .complete = complete,
    .locate = locate,
    .adapter = &FILES_TARGET,
};
