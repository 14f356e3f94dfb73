/* A file is read into nodes (document.c), checked key by key (normalize.c), loaded into the structs
 * (schema.c), and checked as a whole (routes.c). */
#include "config/settings.h"

#include "config/building.h"
#include "config/document.h"
#include "config/normalize.h"
#include "config/schema.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

bool settings_build(const struct node *root, enum settings_scope scope, const struct environment *environment,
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

static bool parse(const char *file, struct bytes text, enum settings_scope scope,
                  const struct environment *environment, struct settings **settings, struct error *error)
{
    struct node *root = NULL;
    *settings = NULL;
    bool sound = document_read(file, text, &root, error) &&
                 (settings_build(root, scope, environment, settings, error) ||
                  (scope == SCOPE_SOUND_ROUTES && settings_build_sound(root, environment, settings, error)));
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

static void belongings_deinit(struct belongings *belongings)
{
    for (size_t i = 0; i < belongings->selectors.count; i++)
        selector_free(belongings->selectors.items[i]);
    for (size_t i = 0; i < belongings->templates.count; i++)
        template_deinit(belongings->templates.items[i]);
    for (size_t i = 0; i < belongings->conditions.count; i++)
        condition_deinit(belongings->conditions.items[i]);
    /* These come last, since a template may lie in one. */
    for (size_t i = 0; i < belongings->blocks.count; i++)
        free(belongings->blocks.items[i]);
    free((void *)belongings->selectors.items);
    free((void *)belongings->templates.items);
    free((void *)belongings->conditions.items);
    free((void *)belongings->blocks.items);
}

void settings_free(struct settings *settings)
{
    if (settings == NULL)
        return;
    routes_deinit(settings);
    belongings_deinit(&settings->belongings);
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

char *default_consumer_group(const char *route_name)
{
    return string_format("siding-%s", route_name);
}

void *settings_keep(struct settings *settings, void *block)
{
    *ARRAY_PUSH(settings->belongings.blocks) = block;
    return block;
}

void settings_adopt(struct settings *settings, struct route_settings *route, struct stored_identity stored)
{
    if (!strings_equal(route->identity_name, stored.identity_name))
        route->identity_name = settings_keep(settings, string_copy(stored.identity_name));
    if (!strings_equal(route->source.consumer_group, stored.consumer_group))
        route->source.consumer_group = settings_keep(settings, string_copy(stored.consumer_group));
    if (strings_equal(route->stored_name, stored.name))
        return;
    route->stored_name = settings_keep(settings, string_copy(stored.name));
    if (route->dead_letter_route != NULL)
        route[1].stored_name = settings_keep(settings, dead_letter_route_name(stored.name));
}
