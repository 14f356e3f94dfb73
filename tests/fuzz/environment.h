/* An environment that reaches no real variable or file, and whose secrets no error may show. */
#pragma once

#include "config/environment.h"
#include "connectors/registry.h"

#include <errno.h>
#include <string.h>

#define SECRET "s3cret, \"with\": [marks] #"

static inline const char *fake_variable(const char *name)
{
    return name[0] == 'S' ? SECRET : NULL;
}

static inline int fake_read_file(const char *path, struct buffer *content)
{
    if (strstr(path, "missing") != NULL)
        return ENOENT;
    buffer_append_string(content, strstr(path, "zoneinfo") != NULL ? "TZif2" : SECRET "\r\n");
    return 0;
}

static const struct environment FAKE_ENVIRONMENT = {"/etc/siding", fake_variable, fake_read_file};

__attribute__((constructor)) static void register_connectors(void)
{
    connectors_register_all();
}
