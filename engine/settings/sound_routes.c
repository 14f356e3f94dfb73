/* Keeps one route's wrong settings, such as a secret that is missing, from stopping the others. */
#include "settings/building.h"

#include "settings/checks.h"
#include "settings/substitute.h"

void invalid_routes_deinit(struct invalid_routes *invalid)
{
    for (size_t i = 0; i < invalid->count; i++)
        free(invalid->items[i].name);
    free(invalid->items);
}

/* Takes `invalid`. */
static void list_invalid_routes(struct settings *settings, struct invalid_routes invalid)
{
    settings->invalid_routes = invalid;
    settings->routes =
        memory_resize(settings->routes, settings->route_count + invalid.count, sizeof *settings->routes);
    for (size_t i = 0; i < invalid.count; i++)
        settings->routes[settings->route_count++] = (struct route_settings){
            .name = invalid.items[i].name, .fault = &invalid.items[i].error, .source.kind = SOURCE_INBOX};
}

static bool takes_pushes(const struct node *route)
{
    return node_child(node_child(route, "source"), "http") != NULL;
}

static bool has_text(const struct node *map, const char *key, const char *text)
{
    return node_child(map, key) != NULL && strings_equal(node_child(map, key)->text, text);
}

/* The name under which a wrong route can be left out, or NULL if that could do harm: another route claims its
 * present or former name, or may share its port, which would then answer its senders with 404. */
static char *name_to_leave_out(const struct node *route, const struct environment *environment)
{
    const struct node *name = node_child(route, "name");
    if (name == NULL || name->text == NULL)
        return NULL;
    for (size_t i = 0; i < route->parent->children.count; i++) {
        const struct node *other = route->parent->children.items[i];
        const struct node *other_name = node_child(other, "name");
        bool is_former = other_name != NULL && other_name->text != NULL &&
                         has_text(route, "renamed_from", other_name->text);
        if (other != route &&
            (is_former || (takes_pushes(route) && takes_pushes(other)) ||
             has_text(other, "name", name->text) || has_text(other, "renamed_from", name->text)))
            return NULL;
    }
    struct buffer text = {0};
    struct error ignored;
    bool is_name = substitute(name->text, environment, &text, &ignored) && text.size > 0 &&
                   check_route_name(&(struct value){.text = buffer_string(&text)}, &ignored);
    char *copy = is_name ? string_copy(buffer_string(&text)) : NULL;
    buffer_deinit(&text);
    return copy;
}

/* Builds the file as if it had only these of its routes. */
static bool build_some(struct node *routes, struct node **some, size_t count,
                       const struct environment *environment, struct settings **settings, struct error *error)
{
    const struct node whole = *routes;
    routes->children.items = some;
    routes->children.count = count;
    bool sound = settings_build(routes->parent, SCOPE_ALL, environment, settings, error);
    *routes = whole;
    return sound;
}

bool settings_build_sound(struct node *root, const struct environment *environment,
                          struct settings **settings, struct error *error)
{
    const struct node *list = node_child(root, "routes");
    if (list == NULL || list->kind != NODE_LIST || list->children.count < 2)
        return false;
    struct node *routes = list->children.items[0]->parent;
    ARRAY_OF(struct node *) sound = {0};
    struct invalid_routes invalid = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < routes->children.count; i++) {
        struct node *route = routes->children.items[i];
        struct settings *alone = NULL;
        struct invalid_route fault = {0};
        if (build_some(routes, &route, 1, environment, &alone, &fault.error)) {
            *ARRAY_PUSH(sound) = route;
        } else {
            fault.name = name_to_leave_out(route, environment);
            fault.error.is_users_input = true;
            ok = fault.name != NULL;
            *ARRAY_PUSH(invalid) = fault;
        }
        settings_free(alone);
    }
    ok = ok && sound.count > 0 && build_some(routes, sound.items, sound.count, environment, settings, error);
    if (ok)
        list_invalid_routes(*settings, invalid);
    else
        invalid_routes_deinit(&invalid);
    free((void *)sound.items);
    return ok;
}
