/* The build puts the SQL files inside the binary, in the order of their names. They are constant. */
#pragma once

#include <stddef.h>

struct script {
    const char *path;
    const char *text;
};

struct scripts {
    size_t count;
    const struct script *items;
};

/* The nth brings the schema to version n. */
extern const struct scripts MIGRATIONS;
/* Today's views, functions and grants. */
extern const struct scripts DEFINITIONS;
