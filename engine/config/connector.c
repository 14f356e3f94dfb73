#include "config/connector.h"

#include <stdio.h>
#include <string.h>

/* Each kind's index is also that of its section in struct loaded_kind. */
static const struct source_kind *sources[KINDS_MAX];
static const struct target_kind *targets[KINDS_MAX];
static size_t source_count;
static size_t target_count;
static const struct target_kind *enriching_kind;

struct key source_keys[KINDS_MAX + 1];
struct key target_keys[KINDS_MAX + 1];
struct key dead_letter_keys[KINDS_MAX + 1];

/* Appends a row that loads a kind's keys into its section of the struct loaded_kind at `loaded_offset`. */
static void add_row(struct key *table, struct key row, size_t loaded_offset, size_t index)
{
    while (table->name != NULL)
        table++;
    *table = row;
    table->is_pointer = row.size > 0;
    table->offset = loaded_offset + offsetof(struct loaded_kind, sections) + index * sizeof(void *);
    table->kind = (int)index + 1;
}

/* Hints show the first kind of source as their example, with its required keys. */
static void set_source_example(const struct source_kind *kind)
{
    static char example[256];
    struct buffer keys = {0};
    for (const struct key *key = kind->keys; key->name != NULL; key++) {
        bool needs_quotes = key->example != NULL && strchr("\"[{", key->example[0]) == NULL;
        if (key->example != NULL)
            buffer_append_format(&keys, needs_quotes ? "%s%s: \"%s\"" : "%s%s: %s", keys.size > 0 ? ", " : "",
                                 key->name, key->example);
    }
    (void)snprintf(example, sizeof example, "{%s: {%s}}", kind->name, buffer_string(&keys));
    route_key("source")->example = example;
    buffer_deinit(&keys);
}

static void register_source(const struct source_kind *kind)
{
    REQUIRE(source_count < KINDS_MAX);
    struct key row = {kind->name, KEY_SECTION, .size = kind->settings_size, .keys = kind->keys};
    add_row(source_keys, row, offsetof(struct route_settings, source.loaded), source_count);
    sources[source_count++] = kind;
    set_source_example(sources[0]);
}

static void register_target(const struct target_kind *kind)
{
    REQUIRE(target_count < KINDS_MAX && kind->settings_size >= sizeof(struct target_basics));
    struct key row = {kind->name, KEY_SECTION, .size = kind->settings_size, .keys = kind->keys};
    add_row(target_keys, row, offsetof(struct route_settings, target.loaded), target_count);
    if (kind->takes_dead_letters)
        add_row(dead_letter_keys, row, offsetof(struct route_settings, dead_letter.loaded), target_count);
    if (kind->enriches) {
        enriching_kind = kind;
        route_key("enrich")->keys = kind->keys;
        route_key("enrich")->size = kind->settings_size;
    }
    targets[target_count++] = kind;
}

void connector_register(const struct connector *connector)
{
    if (connector->source != NULL)
        register_source(connector->source);
    if (connector->target != NULL)
        register_target(connector->target);
}

const struct source_kind *source_kind_named(const char *name)
{
    for (size_t i = 0; i < source_count; i++) {
        if (strings_equal(sources[i]->name, name))
            return sources[i];
    }
    return NULL;
}

bool check_fails_without(size_t trait, struct error *error, const char *message, const char *hint)
{
    struct buffer names = {0};
    for (size_t i = 0; i < source_count; i++) {
        if (*(const bool *)((const char *)sources[i] + trait))
            buffer_append_format(&names, "%s%s", names.size > 0 ? " or " : "", sources[i]->name);
    }
    error_set(error, "%s %s", message, buffer_string(&names));
    buffer_deinit(&names);
    return error_hint(error, "%s", hint);
}

bool route_reads_stream(const struct route_settings *route, const char *name)
{
    return names_have(route->source.streams, name) || strcmp(name, "{topic}") == 0;
}

const struct source_kind *inbox_kind(void)
{
    size_t index = 0;
    while (index < source_count && sources[index]->reader != READER_NONE)
        index++;
    REQUIRE(index < source_count);
    return sources[index];
}

static void bind_target(struct target_settings *target, const struct target_kind *kind, void *settings)
{
    const struct target_basics *basics = settings;
    target->kind = kind;
    target->settings = settings;
    target->timeout_ms = basics->timeout_ms;
    target->batch_size = basics->batch_size;
}

static void bind_chosen_target(struct target_settings *target)
{
    int index = target->loaded.number - 1;
    if (index >= 0)
        bind_target(target, targets[index], target->loaded.sections[index]);
}

void connectors_bind(struct route_settings *route)
{
    int index = route->source.loaded.number - 1;
    route->source.kind = sources[index];
    route->source.settings = route->source.loaded.sections[index];
    bind_chosen_target(&route->target);
    bind_chosen_target(&route->dead_letter);
    if (route->enrich.settings != NULL)
        bind_target(&route->enrich, enriching_kind, route->enrich.settings);
}
