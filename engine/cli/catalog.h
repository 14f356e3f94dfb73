/* Lists every command and option in constant tables. The parser, the help, the man page and the completion
 * all follow from them. */
#pragma once

#include "cli/command.h"

struct option_entry {
    const char *name;
    const char *value; /* NULL for a flag */
    const char *help;
};

extern const struct option_entry OPTIONS[OPTION_COUNT];

/* In the order of the help; NULL past the last. `heading`, unless NULL, is set where a section starts. */
const struct command *catalog_command(size_t index, const char **heading);
