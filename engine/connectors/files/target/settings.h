/* The settings of `target.files`. */
#pragma once

#include "config/connector.h"
#include "message/template.h"

struct files_target_settings {
    struct target_basics basics;
    char *directory;
    char *name;
    bool waits; /* for a file of that name to go, instead of replacing it */
    struct text_template name_template;
};

/* The route's target must be of this kind. */
static inline const struct files_target_settings *files_target_of(const struct route_settings *route)
{
    return route->target.settings;
}

extern const struct target_kind FILES_TARGET_KIND;
extern const struct target_adapter FILES_TARGET;
