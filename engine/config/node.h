/* The configuration file is read into a tree of nodes that know their lines, so that any error can say where
 * it is. A node owns its children, and the tree lasts only while one thread loads the file. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/memory.h"

enum node_kind {
    NODE_NULL,
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP
};

struct node {
    enum node_kind kind;
    const char *file;
    size_t line;         /* of its key, if it has one */
    size_t value_line;   /* where its value starts */
    struct node *parent; /* NULL for the root */
    char *name;          /* its key, within a map */
    char *text;          /* of a scalar, as written */
    ARRAY_OF(struct node *) children;
};

void node_free(struct node *node);
/* `parent` takes the child. */
void node_adopt(struct node *parent, struct node *child);

/* NULL if `map` is NULL or lacks the key. */
const struct node *node_child(const struct node *map, const char *name);
/* Follows a path such as "retry.backoff" as far as the file has it. */
const struct node *node_nearest(const struct node *node, const char *path);

/* A single value counts as a list of one, and null as an empty list. */
size_t node_item_count(const struct node *node);
const struct node *node_item(const struct node *node, size_t index);

/* Puts `siding.yaml:14: route "orders": retry.backoff: ` before the message. Returns false. */
bool node_blame(const struct node *node, struct error *error);
/* Does the same for a message such as "has no unit", and adds the value as its subject. The value is quoted
 * as it is written, never as substituted, and not at all if it `is_secret`. */
bool node_blame_value(const struct node *node, bool is_secret, struct error *error);
