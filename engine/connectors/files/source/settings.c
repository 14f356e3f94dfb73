#include "config/checks.h"
#include "config/connector.h"

#include <string.h>

static const cyaml_strval_t SAME_BY[] = {{"name_and_content", SAME_FILE_BY_NAME_AND_CONTENT},
                                         {"content", SAME_FILE_BY_CONTENT},
                                         {"arrival", SAME_FILE_BY_ARRIVAL},
                                         {0}};
static const cyaml_strval_t WHILE_WRITTEN[] = {{"wait", false}, {"follow", true}, {0}};
static const cyaml_strval_t ORDER_BY[] = {{"time", false}, {"name", true}, {0}};

static bool check_pattern(const struct value *value, struct error *error)
{
    return strchr(value->text, '/') == NULL ||
           check_fails(error, "has a slash", "write a pattern for names, such as \"*.csv\"");
}

const struct key FILES_SOURCE_KEYS[] = {
    {"directory", KEY_TEXT, ROUTE(source.files.directory), .check = check_directory, .example = "/srv/in"},
    {"pattern", KEY_TEXT, ROUTE(source.files.pattern), .preset = "*", .check = check_pattern},
    {"ignore", KEY_NAMES, ROUTE(source.files.ignore), .check = check_pattern},
    {"order_by", KEY_CHOICE, ROUTE(source.files.is_ordered_by_name), .preset = "time", .choices = ORDER_BY},
    {"archive", KEY_TEXT, ROUTE(source.files.archive), .check = check_directory},
    {"set_aside", KEY_TEXT, ROUTE(source.files.set_aside), .check = check_directory},
    {"every", KEY_DURATION, ROUTE(source.files.every_ms), .preset = "10s", .min = "10ms", .max = "365d"},
    {"settle", KEY_DURATION, ROUTE(source.files.settle_ms), .preset = "2s", .min = "0ms", .max = "24h"},
    {"settle_line", KEY_DURATION, ROUTE(source.files.settle_line_ms), .preset = "1m", .min = "0ms",
     .max = "24h"},
    {"while_written", KEY_CHOICE, ROUTE(source.files.follows), .preset = "wait", .choices = WHILE_WRITTEN},
    {"warn_after", KEY_DURATION, ROUTE(source.files.warn_after_ms), .preset = "1m", .min = "0ms",
     .max = "24h"},
    {"same_by", KEY_CHOICE, ROUTE(source.files.same_by), .preset = "name_and_content", .choices = SAME_BY},
    {0},
};

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    const struct files_source_settings *files = &route->source.files;
    if (files->follows && files->same_by == SAME_FILE_BY_ARRIVAL)
        return completion_fails(completion, node,
                                "under same_by: arrival no file grows, so none can be followed",
                                "remove while_written or same_by");
    if (!strings_equal(files->directory, files->archive) &&
        !strings_equal(files->directory, files->set_aside))
        return true;
    return completion_fails(completion, node, "files would be moved to where they are",
                            "name another directory, or remove the key");
}

static bool check_apart(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node)
{
    const struct files_source_settings *files = &completion->route->source.files;
    const struct files_source_settings *other = &earlier->source.files;
    if (!strings_equal(files->directory, other->directory) ||
        !strings_equal(files->pattern, other->pattern) || (files->archive == NULL && other->archive == NULL))
        return true;
    return completion_fails(completion, node,
                            "another route reads the same files, and one would archive them first",
                            "fan them out through a queue, as in config/files-fan-out.yaml");
}

const struct source_description FILES_SOURCE_DESCRIPTION = {
    .name = "files",
    .reader = READER_FEED,
    .has_key = true,
    .complete = complete,
    .check_apart = check_apart,
};
