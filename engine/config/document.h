/* Reads YAML into a tree of nodes that the caller owns, with aliases and merge keys resolved. It keeps no
 * state, so any thread may call it. */
#pragma once

#include "config/node.h"

enum {
    DOCUMENT_DEPTH_MAX = 32,
    DOCUMENT_ENTRIES_MAX = 1000, /* of one list or map, and of anchors */
    DOCUMENT_NODES_MAX = 100000, /* this and the next count an alias as all that it stands for */
    DOCUMENT_BYTES_MAX = 16 * 1024 * 1024,
};

/* The nodes borrow `file`. Release with node_free(). */
MUST_CHECK bool document_read(const char *file, struct bytes text, struct node **root, struct error *error);
