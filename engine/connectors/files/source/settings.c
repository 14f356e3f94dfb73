#include "connectors/files/source/settings.h"

#include "config/checks.h"

#include <string.h>

static const cyaml_strval_t SAME_BY[] = {{"name_and_content", SAME_FILE_BY_NAME_AND_CONTENT},
                                         {"content", SAME_FILE_BY_CONTENT},
                                         {"arrival", SAME_FILE_BY_ARRIVAL},
                                         {0}};
static const cyaml_strval_t WHILE_WRITTEN[] = {{"wait", false}, {"follow", true}, {0}};
static const cyaml_strval_t ON_SAME_START[] = {{"set_aside", false}, {"send_rest", true}, {0}};
static const cyaml_strval_t ORDER_BY[] = {{"time", false}, {"name", true}, {0}};

static bool check_pattern(const struct value *value, struct error *error)
{
    return strchr(value->text, '/') == NULL ||
           check_fails(error, "has a slash", "write a pattern for names, such as \"*.csv\"");
}

#define OWN(member) MEMBER(struct files_source_settings, member)

static const struct key KEYS[] = {
    {"directory", KEY_TEXT, OWN(directory), .check = check_directory, .example = "/srv/in"},
    {"pattern", KEY_TEXT, OWN(pattern), .preset = "*", .check = check_pattern},
    {"ignore", KEY_NAMES, OWN(ignore), .check = check_pattern},
    {"order_by", KEY_CHOICE, OWN(is_ordered_by_name), .preset = "time", .choices = ORDER_BY},
    {"archive", KEY_TEXT, OWN(archive), .check = check_directory},
    {"set_aside", KEY_TEXT, OWN(set_aside), .check = check_directory},
    {"every", KEY_DURATION, OWN(every_ms), .preset = "10s", .min = "10ms", .max = "365d"},
    {"settle", KEY_DURATION, OWN(settle_ms), .preset = "2s", .min = "0ms", .max = "24h"},
    {"settle_line", KEY_DURATION, OWN(settle_line_ms), .preset = "1m", .min = "0ms", .max = "24h"},
    {"while_written", KEY_CHOICE, OWN(follows), .preset = "wait", .choices = WHILE_WRITTEN},
    {"warn_after", KEY_DURATION, OWN(warn_after_ms), .preset = "1m", .min = "0ms", .max = "24h"},
    {"same_by", KEY_CHOICE, OWN(same_by), .preset = "name_and_content", .choices = SAME_BY},
    {"on_same_start", KEY_CHOICE, OWN(sends_rest), .preset = "set_aside", .choices = ON_SAME_START},
    {0},
};

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    const struct files_source_settings *files = route->source.settings;
    route->source.feed = &FILES_FEED;
    if (files->follows && files->same_by == SAME_FILE_BY_ARRIVAL)
        return completion_fails(completion, node,
                                "under same_by: arrival no file grows, so none can be followed",
                                "remove while_written or same_by");
    if (files->sends_rest && files->same_by == SAME_FILE_BY_ARRIVAL)
        return completion_fails(completion, node, "under same_by: arrival each file is sent whole",
                                "remove on_same_start or same_by");
    if (!strings_equal(files->directory, files->archive) &&
        !strings_equal(files->directory, files->set_aside))
        return true;
    return completion_fails(completion, node, "files would be moved to where they are",
                            "name another directory, or remove the key");
}

static bool check_apart(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node)
{
    const struct files_source_settings *files = files_source_of(completion->route);
    const struct files_source_settings *other = files_source_of(earlier);
    if (!strings_equal(files->directory, other->directory) ||
        !strings_equal(files->pattern, other->pattern) || (files->archive == NULL && other->archive == NULL))
        return true;
    return completion_fails(completion, node,
                            "another route reads the same files, and one would archive them first",
                            "fan them out through a queue, as in config/files-fan-out.yaml");
}

static void locate(const void *settings, struct location *location)
{
    const struct files_source_settings *files = settings;
    buffer_append_format(&location->resource, "%s/%s", files->directory, files->pattern);
}

const struct source_kind FILES_SOURCE_KIND = {
    .name = "files",
    .keys = KEYS,
    .settings_size = sizeof(struct files_source_settings),
    .has_key = true,
    .reads_files = true,
    .reset_note = "Every file in the directory is new again, and will be sent.",
    .complete = complete,
    .check_apart = check_apart,
    .locate = locate,
    .reader = READER_FEED,
};
