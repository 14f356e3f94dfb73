/* These are the settings under `split`, which say how a message or a file is taken apart. The route owns
 * them, and they are completed on the thread that loads the file. */
#pragma once

#include "config/common.h"
#include "message/split/split.h"

struct split_settings {
    char *by; /* NULL: none */
    char *encoding;
    struct names columns;
    struct split compiled; /* The other keys are loaded straight into it. */
};

struct completion;
struct node;
struct route_settings;

/* The column that a selector names, within its text, or NULL. */
const char *column_of_selector(const char *text);
/* `node` is the route's. */
MUST_CHECK bool complete_split(const struct completion *completion, struct route_settings *route,
                               const struct node *node);
