#include "config/node.h"

#include "base/text.h"

#include <string.h>

enum {
    QUOTED_BYTES_MAX = 120
};

/* NOLINTNEXTLINE(misc-no-recursion): DOCUMENT_DEPTH_MAX bounds it. */
void node_free(struct node *node)
{
    if (node == NULL)
        return;
    for (size_t i = 0; i < node->children.count; i++)
        node_free(node->children.items[i]);
    free((void *)node->children.items);
    free(node->name);
    free(node->text);
    free(node);
}

void node_adopt(struct node *parent, struct node *child)
{
    child->parent = parent;
    *ARRAY_PUSH(parent->children) = child;
}

static const struct node *find_child(const struct node *map, const char *name, size_t length)
{
    for (size_t i = 0; map != NULL && map->kind == NODE_MAP && i < map->children.count; i++) {
        const struct node *child = map->children.items[i];
        if (strncmp(child->name, name, length) == 0 && child->name[length] == '\0')
            return child;
    }
    return NULL;
}

const struct node *node_child(const struct node *map, const char *name)
{
    return find_child(map, name, strlen(name));
}

const struct node *node_nearest(const struct node *node, const char *path)
{
    while (*path != '\0') {
        size_t length = strcspn(path, ".");
        const struct node *child = find_child(node, path, length);
        if (child == NULL)
            break;
        node = child;
        path += path[length] == '.' ? length + 1 : length;
    }
    return node;
}

size_t node_item_count(const struct node *node)
{
    if (node == NULL || node->kind == NODE_NULL)
        return 0;
    return node->kind == NODE_LIST ? node->children.count : 1;
}

const struct node *node_item(const struct node *node, size_t index)
{
    return node->kind == NODE_LIST ? node->children.items[index] : node;
}

static void append_shortened(struct buffer *out, const char *text)
{
    struct bytes whole = bytes_of_string(text);
    text_append_line(out, text_prefix(whole, QUOTED_BYTES_MAX));
    buffer_append_string(out, whole.size > QUOTED_BYTES_MAX ? "..." : "");
}

/* A missing space or quote can turn a URL or a header, password and all, into a key. */
static void append_key(struct buffer *out, const char *name)
{
    append_shortened(out, strpbrk(name, ":=@/") == NULL ? name : "(not shown)");
}

/* The name of the route that `node` is, or NULL. */
static const char *route_name(const struct node *node)
{
    const struct node *routes = node->name == NULL ? node->parent : node;
    if (routes == NULL || routes->name == NULL || strcmp(routes->name, "routes") != 0 ||
        routes->parent == NULL || routes->parent->parent != NULL)
        return NULL;
    const struct node *name = node_child(node, "name");
    return name == NULL ? NULL : name->text;
}

/* Returns what goes between this path and a key below it. */
/* NOLINTNEXTLINE(misc-no-recursion): DOCUMENT_DEPTH_MAX bounds it. */
static const char *append_path(struct buffer *out, const struct node *node)
{
    if (node->parent == NULL)
        return ": ";
    if (route_name(node) != NULL) {
        buffer_append_string(out, ": route \"");
        append_shortened(out, route_name(node));
        buffer_append_byte(out, '"');
        return ": ";
    }
    const char *separator = append_path(out, node->parent);
    if (node->name == NULL)
        return separator;
    buffer_append_string(out, separator);
    append_key(out, node->name);
    return ".";
}

static bool blame_at(const struct node *node, size_t line, struct error *error)
{
    struct buffer path = {0};
    append_path(&path, node);
    error_prefix(error, "%s:%zu%s", node->file, line, buffer_string(&path));
    buffer_deinit(&path);
    return false;
}

bool node_blame(const struct node *node, struct error *error)
{
    return blame_at(node, node->line, error);
}

/* A URL that was put under the wrong key is still a secret. */
static bool may_contain_password(const char *text)
{
    const char *colon = strchr(text, ':');
    bool has_login = colon != NULL && strchr(colon, '@') != NULL && strncmp(text, "xpath:", 6) != 0;
    return has_login || strcasestr(text, "password=") != NULL;
}

bool node_blame_value(const struct node *node, bool is_secret, struct error *error)
{
    struct buffer subject = {0};
    if (is_secret || node->text == NULL || may_contain_password(node->text)) {
        buffer_append_string(&subject, "the value");
    } else {
        buffer_append_byte(&subject, '"');
        append_shortened(&subject, node->text);
        buffer_append_byte(&subject, '"');
    }
    struct error predicate = *error;
    error_set(error, "%s %s", buffer_string(&subject), predicate.message);
    error_hint(error, "%s", predicate.hint);
    buffer_deinit(&subject);
    return blame_at(node, node->value_line, error);
}
