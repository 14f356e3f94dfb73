/* A route against the stored one of its name. claim_inputs.c compares it with all the others. */
#include "store/claim.h"

#include "config/connector.h"

static bool is_live(const struct known_route *route)
{
    return route != NULL && !route->is_dropped;
}

static const struct known_route *find_stored(const struct route_settings *route,
                                             const struct known_routes *known)
{
    const struct known_route *named = known_routes_find(known, route->name);
    const struct known_route *old = known_routes_find(known, route->renamed_from);
    if (named == NULL)
        return old;
    bool replaces_dropped = named->is_dropped && is_live(old) && !known_route_was_named(named, old->name);
    return replaces_dropped ? old : named;
}

void claim_init(struct claim *claim, const struct route_settings *route, const struct known_routes *known)
{
    const struct known_route *stored = find_stored(route, known);
    *claim = (struct claim){.route = route, .stored = stored, .identity_name = route->name};
    footprint_init(&claim->footprint, route);
    claim->consumer_group = route->source.consumer_group;
    if (stored == NULL || (stored->identity_name == NULL && !claim_renames(claim)))
        return;
    claim->identity_name = stored->identity_name != NULL ? stored->identity_name : stored->name;
    if (route->source.has_default_group && stored->consumer_group != NULL)
        claim->consumer_group = stored->consumer_group;
}

void claim_deinit(struct claim *claim)
{
    footprint_deinit(&claim->footprint);
    free((void *)claim->givers.items);
}

bool claim_renames(const struct claim *claim)
{
    return claim->stored != NULL && !strings_equal(claim->stored->name, claim->route->name);
}

bool claim_is_new(const struct claim *claim)
{
    return !is_live(claim->stored);
}

bool claim_reads(const struct claim *claim, const struct known_input *input)
{
    return names_have(&claim->footprint.inputs, input->name) &&
           (input->target == NULL || names_have(&claim->footprint.addresses, input->address)) &&
           strings_equal(claim->consumer_group, input->consumer_group);
}

bool claim_is_separate_from(const struct claim *claim, const struct known_route *other)
{
    const struct names *names = &claim->route->separate_from;
    for (size_t i = 0; i < names->count; i++) {
        if (strings_equal(names->items[i], other->name) || known_route_was_named(other, names->items[i]))
            return true;
    }
    return false;
}

static bool check_renamed_from(const struct claim *claim, const struct known_routes *known,
                               struct error *error)
{
    const char *old_name = claim->route->renamed_from;
    if (old_name == NULL || claim_renames(claim) ||
        (claim->stored != NULL && known_route_was_named(claim->stored, old_name)))
        return true;
    if (is_live(claim->stored) && is_live(known_routes_find(known, old_name))) {
        error_set(error, "renamed_from: the database has both this route and \"%s\", and cannot merge them",
                  old_name);
        return error_hint(error, "drain and stop the one that is to go, and call siding.drop_route on it; to "
                                 "keep both, remove renamed_from");
    }
    const struct known_route *renamed = known_routes_find_renamed(known, old_name);
    if (renamed == NULL || !claim_is_new(claim))
        return true;
    error_set(error, "renamed_from: \"%s\" has already been renamed to \"%s\"", old_name, renamed->name);
    return error_hint(error, "to rename it again, write renamed_from: %s", renamed->name);
}

static bool check_name_is_not_former(const struct claim *claim, const struct known_routes *known,
                                     struct error *error)
{
    const struct known_route *renamed = known_routes_find_renamed(known, claim->route->name);
    if (renamed == NULL || renamed == claim->stored || !claim_is_new(claim) ||
        claim_is_separate_from(claim, renamed))
        return true;
    error_set(error, "it has been renamed to \"%s\"", renamed->name);
    return error_hint(error,
                      "write name: %s. To rename it back, add renamed_from: %s. If this is another route, "
                      "add separate_from: %s",
                      renamed->name, renamed->name, renamed->name);
}

/* What a route has in common with the stored one of its name. */
struct likeness {
    bool is_target_known; /* release 0.1.0 did not keep it */
    bool has_same_target;
    bool has_same_kind; /* of source */
    bool shares_input;
};

static struct likeness compare(const struct claim *claim)
{
    const struct known_route *stored = claim->stored;
    struct likeness likeness = {.has_same_kind =
                                    strings_equal(stored->source, claim->route->source.kind->name)};
    for (size_t i = 0; i < stored->inputs.count; i++) {
        likeness.is_target_known |= stored->inputs.items[i].target != NULL;
        likeness.has_same_target |= strings_equal(stored->inputs.items[i].target, claim->footprint.target);
    }
    /* Two files may have shared the name under release 0.1.0, so once one of them has registered its target,
     * the inputs that are left from that release prove nothing. */
    for (size_t i = 0; likeness.has_same_kind && i < stored->inputs.count; i++) {
        const struct known_input *input = &stored->inputs.items[i];
        likeness.shares_input |=
            (input->target != NULL || !likeness.is_target_known) && claim_reads(claim, input);
    }
    return likeness;
}

/* With no target to go by, only parked groups that came from elsewhere are a reason to refuse. An inbox names
 * no place that could be compared. */
static bool check_against_first_release(const struct claim *claim, struct likeness likeness,
                                        struct error *error)
{
    const struct known_route *stored = claim->stored;
    if (!stored->has_groups || claim->route->source.kind->reader == READER_NONE ||
        (likeness.has_same_kind && stored->inputs.count == 0))
        return true;
    error_set(error, "the database has a route \"%s\" whose parked groups came from another source",
              stored->name);
    return error_hint(
        error, "if this is another route, give it a name of its own. To move the route, first run siding "
               "migrate with the source that it had");
}

/* Either end may change, as long as the other shows that it is still the same route. */
static bool check_is_same_route(const struct claim *claim, struct error *error)
{
    const struct known_route *stored = claim->stored;
    struct likeness likeness = compare(claim);
    if (likeness.shares_input)
        return true;
    if (likeness.is_target_known && !likeness.has_same_target) {
        error_set(error,
                  "the database has a route \"%s\" with another source and another target, and the two would "
                  "deliver "
                  "each other's parked messages",
                  stored->name);
        return error_hint(
            error,
            "if this is another route, give it a name of its own. To move the route, change its source, "
            "run siding migrate, and then change its target. To start afresh, call siding.drop_route('%s')",
            stored->name);
    }
    if (!likeness.is_target_known && !check_against_first_release(claim, likeness, error))
        return false;
    if (likeness.has_same_kind || !stored->is_running || stored->source == NULL)
        return true;
    error_set(error, "it is running with a source of the kind %s", stored->source);
    return error_hint(
        error,
        "stop its processes before you change the kind; if this is another route, give it a name of its own");
}

bool claim_check_name(const struct claim *claim, const struct known_routes *known, struct error *error)
{
    return check_renamed_from(claim, known, error) && check_name_is_not_former(claim, known, error) &&
           (claim_is_new(claim) || check_is_same_route(claim, error));
}
