/* A file is read into nodes (document.c), checked key by key (normalize.c), loaded into the structs
 * (schema.c), and checked as a whole (routes.c). */
#include "settings/settings.h"

#include "settings/checks.h"
#include "settings/dead_letter.h"
#include "settings/document.h"
#include "settings/normalize.h"
#include "settings/routes.h"
#include "settings/schema.h"
#include "settings/substitute.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

static bool build(const struct node *root, enum settings_scope scope, const struct environment *environment,
                  struct settings **settings, struct error *error)
{
    struct buffer yaml = {0};
    *settings = NULL;
    bool sound = normalize(root, scope, environment, &yaml, error) &&
                 schema_load(buffer_bytes(&yaml), settings, error) &&
                 routes_complete(*settings, node_child(root, "routes"), error) &&
                 complete_admin(*settings, node_child(root, "admin"), error);
    if (!sound) {
        settings_free(*settings);
        *settings = NULL;
    }
    buffer_deinit(&yaml);
    return sound;
}

static void invalid_routes_deinit(struct invalid_routes *invalid)
{
    for (size_t i = 0; i < invalid->count; i++)
        free(invalid->items[i].name);
    free(invalid->items);
}

static bool takes_pushes(const struct node *route)
{
    return node_child(node_child(route, "source"), "http") != NULL;
}

static bool has_text(const struct node *map, const char *key, const char *text)
{
    return node_child(map, key) != NULL && strings_equal(node_child(map, key)->text, text);
}

/* The name under which a wrong route can be left out, or NULL if that could do harm: another route claims the
 * name, or may share its port, which would then answer its senders with 404. */
static char *name_to_leave_out(const struct node *route, const struct environment *environment)
{
    const struct node *name = node_child(route, "name");
    if (name == NULL || name->text == NULL)
        return NULL;
    for (size_t i = 0; i < route->parent->children.count; i++) {
        const struct node *other = route->parent->children.items[i];
        if (other != route &&
            ((takes_pushes(route) && takes_pushes(other)) || has_text(other, "name", name->text) ||
             has_text(other, "renamed_from", name->text)))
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
    bool sound = build(routes->parent, SCOPE_ALL, environment, settings, error);
    *routes = whole;
    return sound;
}

/* For a file that is wrong as a whole: tries each route alone, and then the sound ones together. It leaves
 * `error` as it is if none is sound. */
static bool build_sound_routes(struct node *root, const struct environment *environment,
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
        (*settings)->invalid_routes = invalid;
    else
        invalid_routes_deinit(&invalid);
    free((void *)sound.items);
    return ok;
}

static bool parse(const char *file, struct bytes text, enum settings_scope scope,
                  const struct environment *environment, struct settings **settings, struct error *error)
{
    struct node *root = NULL;
    *settings = NULL;
    bool sound = document_read(file, text, &root, error) &&
                 (build(root, scope, environment, settings, error) ||
                  (scope == SCOPE_SOUND_ROUTES && build_sound_routes(root, environment, settings, error)));
    error->is_users_input = !sound;
    node_free(root);
    return sound;
}

bool settings_parse(const char *file, struct bytes text, const struct environment *environment,
                    struct settings **settings, struct error *error)
{
    return parse(file, text, SCOPE_ALL, environment, settings, error);
}

static void refuse_file(const char *path, int failure, struct error *error)
{
    if (failure == EFBIG) {
        error_set(error, "%s: the file is larger than 1MiB", path);
        error_hint(error, "check that it is the configuration; share repeated settings with YAML anchors");
    } else {
        error_set(error, "%s: cannot read the configuration: %s", path, strerror(failure));
        error_hint(error, "name the file with -c FILE or in SIDING_CONFIG");
    }
    error->is_users_input = true;
}

bool settings_load(const char *path, enum settings_scope scope, struct settings **settings,
                   struct error *error)
{
    char *copy = string_copy(path);
    struct environment environment = environment_of_process(dirname(copy));
    struct buffer text = {0};
    int failure = environment.read_file(path, &text);
    *settings = NULL;
    if (failure != 0)
        refuse_file(path, failure, error);
    bool sound = failure == 0 && parse(path, buffer_bytes(&text), scope, &environment, settings, error);
    buffer_deinit(&text);
    free(copy);
    return sound;
}

void settings_free(struct settings *settings)
{
    if (settings == NULL)
        return;
    routes_deinit(settings);
    invalid_routes_deinit(&settings->invalid_routes);
    schema_free(settings);
}

struct route_settings *settings_find_route(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->route_count; i++) {
        if (strcmp(settings->routes[i].name, name) == 0)
            return &settings->routes[i];
    }
    return NULL;
}

const struct invalid_route *settings_find_invalid_route(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->invalid_routes.count; i++) {
        if (strcmp(settings->invalid_routes.items[i].name, name) == 0)
            return &settings->invalid_routes.items[i];
    }
    return NULL;
}

/* Takes the text, and frees it with the settings. */
static char *keep(struct settings *settings, char *text)
{
    *ARRAY_PUSH(settings->adopted) = text;
    return text;
}

void settings_adopt(struct settings *settings, struct route_settings *route, struct stored_identity stored)
{
    if (!strings_equal(route->identity_name, stored.identity_name))
        route->identity_name = keep(settings, string_copy(stored.identity_name));
    if (!strings_equal(route->source.kafka.consumer_group, stored.consumer_group))
        route->source.kafka.consumer_group = keep(settings, string_copy(stored.consumer_group));
    if (strings_equal(route->stored_name, stored.name))
        return;
    route->stored_name = keep(settings, string_copy(stored.name));
    if (route->dead_letter_route != NULL)
        route[1].stored_name = keep(settings, dead_letter_route_name(stored.name));
}
