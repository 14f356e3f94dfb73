/* These are the settings of `target.files`. Once they are loaded, any thread may read them. */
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

extern const struct target_kind FILES_TARGET_KIND;
extern const struct target_adapter FILES_TARGET;
