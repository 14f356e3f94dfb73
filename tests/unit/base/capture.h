/* Collects what is written to standard error. */
#pragma once

#include "unit.h"

#include <stdio.h>
#include <unistd.h>

struct capture {
    FILE *file;
    int original;
    char text[4096];
};

static inline void capture_start(struct capture *capture)
{
    capture->file = tmpfile();
    assert_non_null(capture->file);
    capture->original = dup(STDERR_FILENO);
    dup2(fileno(capture->file), STDERR_FILENO);
}

static inline const char *capture_end(struct capture *capture)
{
    fflush(stderr);
    dup2(capture->original, STDERR_FILENO);
    close(capture->original);
    rewind(capture->file);
    capture->text[fread(capture->text, 1, sizeof capture->text - 1, capture->file)] = '\0';
    fclose(capture->file);
    return capture->text;
}
