/* These are the settings of `source.files`. The configuration owns them, and any thread may read them. */
#pragma once

#include "config/connector.h"

enum same_file {
    SAME_FILE_BY_NAME_AND_CONTENT,
    SAME_FILE_BY_CONTENT,
    SAME_FILE_BY_ARRIVAL,
};

struct files_source_settings {
    char *directory;
    char *pattern;
    struct names ignore;
    char *archive; /* NULL: a file stays where it is */
    char *set_aside;
    int64_t every_ms;
    int64_t settle_ms;
    int64_t settle_line_ms;
    int64_t warn_after_ms;
    bool is_ordered_by_name;
    bool follows;
    bool sends_rest; /* of a file that starts like the archived one of its name */
    enum same_file same_by;
};

/* The route's source must be of this kind. */
static inline const struct files_source_settings *files_source_of(const struct route_settings *route)
{
    return route->source.settings;
}

extern const struct source_kind FILES_SOURCE_KIND;
extern const struct feed_kind FILES_FEED;
