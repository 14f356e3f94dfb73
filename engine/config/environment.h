/* An environment is what a configuration file can refer to outside itself: variables and other files. Tests
 * put their own in its place. It is borrowed by the thread that loads the file. */
#pragma once

#include "base/bytes.h"
#include "config/settings.h"

enum {
    FILE_BYTES_MAX = 1024 * 1024
};

struct environment {
    const char *directory; /* that relative paths start from */
    /* NULL if it is not set. */
    const char *(*variable)(const char *name);
    /* Appends the file to `content`, and returns 0 or an errno: EFBIG past FILE_BYTES_MAX. */
    int (*read_file)(const char *path, struct buffer *content);
};

/* This process's variables and files. Borrows `directory`. */
struct environment environment_of_process(const char *directory);

/* Release with free(). */
char *environment_path(const struct environment *environment, const char *path);

/* settings_load() with SCOPE_ALL, for text that is already in memory. `file` names it in errors. */
MUST_CHECK bool settings_parse(const char *file, struct bytes text, const struct environment *environment,
                               struct settings **settings, struct error *error);
