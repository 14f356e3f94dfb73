/* Gets a new payload from a file, or from the user's editor. The caller owns the draft and its file. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* "-" is standard input. */
MUST_CHECK bool read_body_file(const char *path, struct buffer *body, struct error *error);

/* Starts zeroed. */
struct draft {
    char *path; /* only its owner can read it */
    struct buffer text;
    bool changed;
};

/* Opens `text` in $VISUAL, else $EDITOR, else vi, and waits. */
MUST_CHECK bool draft_edit(struct draft *draft, const char *text, struct error *error);
void draft_deinit(struct draft *draft, bool keep_file);
