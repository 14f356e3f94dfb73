#include "store/registry.h"

#include "base/json.h"
#include "config/connector.h"
#include "message/encoding.h"
#include "store/claim.h"

enum {
    /* A try fails only if another process has changed some route meanwhile. */
    TRIES_MAX = 100
};

/* This is one statement, so that a refusal by _register takes the rename back. It gives null if the claim is
 * out of date. A dead-letter route makes no claim. */
static const char ENTER[] =
    "select case when $13::text is null or siding._claim_route($1, $15, $16, $13, $17, $18, $9, $19, $20)"
    "       then siding._register($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $21) end";

/* Writes what siding._in_maintenance reads, or nothing if the route has no windows. */
static void append_windows(struct buffer *out, const struct route_settings *route)
{
    if (route->maintenance_count == 0)
        return;
    struct json json = json_open_array(out);
    for (size_t i = 0; i < route->maintenance_count; i++) {
        const struct maintenance_window *window = &route->maintenance[i];
        json_object(&json, NULL);
        json_integer(&json, "from_minute", window->from_minute);
        json_integer(&json, "to_minute", window->to_minute);
        json_integer(&json, "days", window->days);
        json_string(&json, "timezone", window->timezone);
        json_close(&json);
    }
    json_close(&json);
}

/* Writes the members of the type siding._source_traits. */
static void append_traits(struct buffer *out, const struct source_kind *kind)
{
    const char *types[] = {[READER_NONE] = "table",
                           [READER_SUBSCRIBER] = kind->has_offsets ? "log" : "queue",
                           [READER_SERVER] = "server",
                           [READER_FEED] = "feed"};
    struct json json = json_open_object(out);
    json_string(&json, "type", types[kind->reader]);
    json_boolean(&json, "can_read_again", kind->can_read_again);
    json_boolean(&json, "reads_files", kind->reads_files);
    json_string(&json, "reset_note", kind->reset_note);
    json_close(&json);
}

/* Writes a literal of the type text[]. */
static void append_array(struct buffer *out, const char *const *items, size_t count)
{
    buffer_append_byte(out, '{');
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(out, i == 0 ? "\"" : ",\"");
        for (const char *at = items[i]; *at != '\0'; at++)
            buffer_append_format(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        buffer_append_byte(out, '"');
    }
    buffer_append_byte(out, '}');
}

/* Sets `route_id` to 0 if the routes are no longer as `version` says. */
static bool write_claim(struct session *session, const struct claim *claim, const char *version,
                        int32_t *route_id, struct error *error)
{
    const struct route_settings *route = claim->route;
    const struct retention_settings *retention = &route->retention;
    const struct footprint *footprint = &claim->footprint;
    struct buffer windows = {0};
    struct buffer ordering = {0};
    struct buffer traits = {0};
    struct buffer inputs = {0};
    struct buffer addresses = {0};
    struct buffer givers = {0};
    int64_t id = 0;
    append_windows(&windows, route);
    order_append_json(&route->order, &ordering);
    if (route->owner == NULL)
        append_traits(&traits, route->source.kind);
    append_array(&inputs, (const char *const *)footprint->inputs.items, footprint->inputs.count);
    append_array(&addresses, (const char *const *)footprint->addresses.items, footprint->addresses.count);
    append_array(&givers, claim->givers.items, claim->givers.count);
    const char *old_name = claim->stored != NULL && claim_renames(claim) ? claim->stored->name : NULL;
    bool ok = session_number(
        session, ENTER,
        ARGUMENTS(
            route->name, route->grouping.spelling, BOOLEAN(route->policy.scheduled_drain),
            (const char *)windows.data, NUMBER(route->notify.after_attempts), NUMBER(retention->history_ms),
            NUMBER(retention->payloads_ms), BOOLEAN(retention->record_deliveries), claim->consumer_group,
            BOOLEAN(route->dead_letter_route != NULL), (const char *)ordering.data,
            BOOLEAN(route->policy.table_only), route->owner == NULL ? route->source.kind->name : NULL,
            BOOLEAN(route->split.by != NULL), old_name, version, buffer_string(&inputs),
            buffer_string(&addresses), footprint->target, buffer_string(&givers), (const char *)traits.data),
        &id, error);
    *route_id = (int32_t)id;
    buffer_deinit(&windows);
    buffer_deinit(&ordering);
    buffer_deinit(&traits);
    buffer_deinit(&inputs);
    buffer_deinit(&addresses);
    buffer_deinit(&givers);
    return ok;
}

static bool judge(const struct registry *registry, struct claim *claim, const struct known_routes *known,
                  struct error *error)
{
    if (claim_check_name(claim, known, error) &&
        claim_check_inputs(claim, known, registry->file, registry->replaced, error))
        return true;
    error->is_users_input = true;
    return false;
}

/* With no `route_id`, it writes nothing. */
static bool try_route(const struct registry *registry, struct route_settings *route, int32_t *route_id,
                      struct error *error)
{
    struct known_routes known = {0};
    struct claim claim = {0};
    bool ok = known_routes_load(registry->session, &known, error);
    if (ok)
        claim_init(&claim, route, &known);
    ok = ok && judge(registry, &claim, &known, error) &&
         claim_check_changes(&claim, &known, registry->session, registry->applies_group_by, error) &&
         (route_id == NULL || write_claim(registry->session, &claim, known.version, route_id, error));
    if (ok)
        settings_adopt(registry->file, route,
                       (struct stored_identity){.name = route_id == NULL && claim_renames(&claim)
                                                            ? claim.stored->name
                                                            : route->name,
                                                .identity_name = claim.identity_name,
                                                .consumer_group = claim.consumer_group});
    claim_deinit(&claim);
    known_routes_deinit(&known);
    return ok;
}

/* A dead-letter route is judged and renamed with the route that it serves, which comes just before it. */
static struct route_settings *owner_of(struct route_settings *route)
{
    return route->owner == NULL ? route : route - 1;
}

static bool check_is_valid(const struct route_settings *route, struct error *error)
{
    if (route->fault != NULL)
        *error = *route->fault;
    return route->fault == NULL;
}

bool registry_check(const struct registry *registry, struct route_settings *route, struct error *error)
{
    struct route_settings *owner = owner_of(route);
    return check_is_valid(route, error) &&
           (try_route(registry, owner, NULL, error) || error_prefix(error, "route \"%s\"", owner->name));
}

static void append_code_page(struct json *json, const char *name)
{
    struct buffer characters = {0};
    if (encoding_append_code_page(&characters, name))
        json_text(json, name, buffer_bytes(&characters));
    buffer_deinit(&characters);
}

/* The views and fixes need the route's setting. They also need the characters of a single-byte encoding that
 * PostgreSQL lacks: the route's own, and those that a message is likely to state for itself. */
static bool write_encoding(struct session *session, const struct route_settings *route, int32_t route_id,
                           struct error *error)
{
    static const char *const usual[] = {"US-ASCII", "ASCII",  "CP437",  "CP850",   "CP852",     "CP858",
                                        "IBM037",   "IBM273", "IBM500", "IBM1047", "MACINTOSH", "TIS-620"};
    struct buffer pages = {0};
    struct json json = json_open_object(&pages);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        append_code_page(&json, usual[i]);
    if (route->source_encoding != NULL)
        append_code_page(&json, route->source_encoding);
    json_close(&json);
    bool ok = session_query(session, "select siding._register_encoding($1, $2, $3)",
                            ARGUMENTS(NUMBER(route_id), route->source_encoding, buffer_string(&pages)), NULL,
                            error);
    buffer_deinit(&pages);
    return ok;
}

static bool enter_owner(const struct registry *registry, struct route_settings *route, int32_t *route_id,
                        struct error *error)
{
    *route_id = 0;
    for (int tries = 0; *route_id == 0; tries++) {
        if (tries == TRIES_MAX)
            return error_set(error, "other processes keep changing the database's routes");
        if (!try_route(registry, route, route_id, error))
            return false;
    }
    return write_encoding(registry->session, route, *route_id, error) &&
           session_query(registry->session, "select siding._register_batches($1, $2)",
                         ARGUMENTS(NUMBER(*route_id), BOOLEAN(route->waits_for_refused)), NULL, error) &&
           session_query(registry->session, "select siding._finish_rename($1)", ARGUMENTS(route->name), NULL,
                         error);
}

bool registry_enter(const struct registry *registry, struct route_settings *route, int32_t *route_id,
                    struct error *error)
{
    struct route_settings *owner = owner_of(route);
    if (!check_is_valid(route, error))
        return false;
    if (!enter_owner(registry, owner, route_id, error))
        return error_prefix(error, "route \"%s\"", owner->name);
    return route == owner ||
           write_claim(registry->session, &(struct claim){.route = route}, NULL, route_id, error) ||
           error_prefix(error, "route \"%s\"", route->name);
}
