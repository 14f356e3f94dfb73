/* Keeps one route's wrong settings, such as a secret that is missing, from stopping the others. */
#include "config/building.h"

#include "config/checks.h"
#include "config/connector.h"
#include "config/document.h"
#include "config/substitute.h"

void invalid_routes_deinit(struct invalid_routes *invalid)
{
    for (size_t i = 0; i < invalid->count; i++) {
        free(invalid->items[i].name);
        settings_free(invalid->items[i].salvage);
    }
    free(invalid->items);
}

/* Takes `invalid`. */
static void list_invalid_routes(struct settings *settings, struct invalid_routes invalid)
{
    settings->invalid_routes = invalid;
    settings->routes =
        memory_resize(settings->routes, settings->route_count + invalid.count, sizeof *settings->routes);
    for (size_t i = 0; i < invalid.count; i++)
        settings->routes[settings->route_count++] =
            (struct route_settings){.name = invalid.items[i].name,
                                    .fault = &invalid.items[i].error,
                                    .source.kind = inbox_kind(),
                                    .notify = invalid.items[i].salvage->routes[0].notify};
}

static bool takes_pushes(const struct node *route)
{
    const struct node *source = node_child(route, "source");
    for (size_t i = 0; source != NULL && i < source->children.count; i++) {
        const struct source_kind *kind = source_kind_named(source->children.items[i]->name);
        if (kind != NULL && kind->reader == READER_SERVER)
            return true;
    }
    return false;
}

static bool has_text(const struct node *map, const char *key, const char *text)
{
    return node_child(map, key) != NULL && strings_equal(node_child(map, key)->text, text);
}

/* Returns the name under which a wrong route can be left out, or NULL if that could do harm: another route
 * claims its present or former name, or may share its port, which would then answer its senders with 404. */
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

/* Builds the file as if one of its lists or maps had only these entries. */
static bool build_some(struct node *container, struct node **some, size_t count,
                       const struct environment *environment, struct settings **settings, struct error *error)
{
    const struct node *root = container;
    while (root->parent != NULL)
        root = root->parent;
    const struct node whole = *container;
    container->children.items = some;
    container->children.count = count;
    bool sound = settings_build(root, SCOPE_ALL, environment, settings, error);
    *container = whole;
    return sound;
}

/* People must hear that a route has stopped, so each key of its `notify` that is sound is kept. Keys can be
 * loaded only as part of a file, so they are put into a stand-in, of which nothing else is used. */
static struct settings *salvage_notify(const struct node *route, const struct environment *environment)
{
    static const char stand_in[] = "{routes: [{notify: {}, name: a, source: {inbox: {}}, group_by: none, "
                                   "target: {http: {url: 'http://localhost/'}}}],"
                                   " database: {url: 'postgresql:///a'}}";
    struct node *root = NULL;
    struct error ignored;
    REQUIRE(document_read(route->file, bytes_of_string(stand_in), &root, &ignored));
    struct node *container = root->children.items[0]->children.items[0]->children.items[0];
    const struct node *notify = node_child(route, "notify");
    ARRAY_OF(struct node *) sound = {0};
    struct settings *salvage = NULL;
    REQUIRE(build_some(container, NULL, 0, environment, &salvage, &ignored));
    for (size_t i = 0; notify != NULL && notify->kind == NODE_MAP && i < notify->children.count; i++) {
        struct settings *fuller = NULL;
        *ARRAY_PUSH(sound) = notify->children.items[i];
        if (build_some(container, sound.items, sound.count, environment, &fuller, &ignored)) {
            settings_free(salvage);
            salvage = fuller;
        } else {
            sound.count--;
        }
    }
    free((void *)sound.items);
    node_free(root);
    return salvage;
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
            fault.salvage = salvage_notify(route, environment);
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
