/* A route against the other stored ones, to notice that it is one of them under a new name. */
#include "config/connector.h"
#include "store/claim.h"

/* A stored route with the same kind of source as the claimed one. */
struct rival {
    const struct known_route *stored;
    struct claim listed; /* its `route` is NULL unless the same file has it */
    bool is_abandoned;   /* it has parked or held groups, and no process that will go on serving them */
};

static void rival_init(struct rival *rival, const struct known_route *stored,
                       const struct known_routes *known, const struct settings *file,
                       const struct settings *replaced)
{
    *rival = (struct rival){.stored = stored};
    for (size_t i = 0; i < file->route_count && rival->listed.route == NULL; i++) {
        const struct route_settings *route = &file->routes[i];
        if (route->fault != NULL)
            continue;
        if (strings_equal(route->name, stored->name) || (strings_equal(route->renamed_from, stored->name) &&
                                                         known_routes_find(known, route->name) == NULL))
            claim_init(&rival->listed, route, known);
    }
    bool is_stopping = replaced != NULL && settings_find_route(replaced, stored->name) != NULL;
    rival->is_abandoned =
        rival->listed.route == NULL && stored->has_groups && (!stored->is_running || is_stopping);
}

static bool has_kind_of(const struct claim *claim, const struct known_route *stored)
{
    return strings_equal(stored->source, claim->route->source.kind->name);
}

/* Whether the file has the rival, and lets it go on reading the input. */
static bool keeps(const struct rival *rival, const struct known_input *input)
{
    return rival->listed.route != NULL && has_kind_of(&rival->listed, rival->stored) &&
           claim_reads(&rival->listed, input);
}

/* An input that the route had before was judged then. */
static bool is_new_input(const struct claim *claim, const char *name)
{
    const struct known_route *stored = claim->stored;
    if (claim_is_new(claim) || !has_kind_of(claim, stored))
        return true;
    for (size_t i = 0; i < stored->inputs.count; i++) {
        const struct known_input *input = &stored->inputs.items[i];
        if (!input->is_given_up && strings_equal(input->name, name) && claim_reads(claim, input))
            return false;
    }
    return stored->inputs.count > 0;
}

static bool has_broker(const struct claim *claim)
{
    return claim->route->source.kind->reader == READER_SUBSCRIBER;
}

/* Starts an error that says what the two routes have in common. `input` may be NULL. */
static void tell_overlap(const struct claim *claim, const struct rival *rival,
                         const struct known_input *input, const char *consequence, struct error *error)
{
    const char *other = rival->stored->name;
    if (input != NULL && has_broker(claim))
        error_set(error, "the database has a route \"%s\" that also reads %s \"%s\"%s", other,
                  claim->route->source.kind->stream_noun, input->name, consequence);
    else
        error_set(error, "the database has a route \"%s\" with a similar %s source%s", other,
                  rival->stored->source, consequence);
}

static bool refuse_as_renamed(const struct claim *claim, const struct rival *rival,
                              const struct known_input *input, struct error *error)
{
    const char *other = rival->stored->name;
    tell_overlap(claim, rival, input,
                 rival->stored->has_groups
                     ? ", and this one could overtake its parked groups"
                     : ", and this one would start without its checkpoints and idempotency keys",
                 error);
    if (!claim_is_new(claim))
        return error_hint(error,
                          "if that route has ended, drain it and call siding.drop_route on it. If not, add "
                          "separate_from: %s",
                          other);
    return error_hint(
        error,
        "if you have renamed it, add renamed_from: %s. If this is another route, add separate_from: %s",
        other, other);
}

static bool refuse_until_drained(const struct claim *claim, const struct rival *rival,
                                 const struct known_input *input, struct error *error)
{
    tell_overlap(claim, rival, input, ", and this one could overtake its parked groups", error);
    return error_hint(error, "drain \"%s\" and release its holds, before this route takes its source over",
                      rival->stored->name);
}

/* A queue, or a topic in one consumer group, gives each message to only one reader. So it can change hands,
 * but cannot be shared. */
static bool check_takeover(struct claim *claim, const struct rival *rival, const struct known_input *input,
                           struct error *error)
{
    if (keeps(rival, input)) {
        tell_overlap(claim, rival, input, ", so each would get only a part", error);
        return error_hint(error, "give each route a queue or a consumer_group of its own; a renamed route "
                                 "keeps the consumer group that it had");
    }
    if (rival->listed.route == NULL && !claim_is_separate_from(claim, rival->stored))
        return refuse_as_renamed(claim, rival, input, error);
    if (rival->stored->has_groups)
        return refuse_until_drained(claim, rival, input, error);
    *ARRAY_PUSH(claim->givers) = rival->stored->name;
    return true;
}

/* A group that is named after the route changes with a rename, so it does not show that a second reader is
 * wanted. */
static bool has_chosen_group(const struct claim *claim)
{
    char *usual = default_consumer_group(claim->route->name);
    bool is_chosen = claim->consumer_group != NULL && !strings_equal(claim->consumer_group, usual);
    free(usual);
    return is_chosen;
}

/* Any number of routes may read the other sources, so the targets have to tell a rename from a second route.
 */
static bool check_second_reader(const struct claim *claim, const struct rival *rival,
                                const struct known_input *input, bool is_same_place, struct error *error)
{
    bool may_share_target = input->target == NULL || strings_equal(input->target, claim->footprint.target);
    bool could_overtake = may_share_target && rival->stored->has_groups;
    if (!is_same_place)
        return !(could_overtake && rival->is_abandoned && claim_is_new(claim)) ||
               refuse_as_renamed(claim, rival, input, error);
    if (rival->listed.route != NULL)
        return !could_overtake || refuse_until_drained(claim, rival, input, error);
    /* A target's address may have changed along with the name. */
    bool looks_renamed = has_chosen_group(claim)
                             ? could_overtake
                             : may_share_target || (rival->is_abandoned && claim_is_new(claim));
    return !looks_renamed || refuse_as_renamed(claim, rival, input, error);
}

static bool check_input(struct claim *claim, const struct rival *rival, const struct known_input *input,
                        struct error *error)
{
    if (input->is_given_up || !names_have(&claim->footprint.inputs, input->name) ||
        !is_new_input(claim, input->name))
        return true;
    bool is_separate = claim_is_separate_from(claim, rival->stored);
    /* An unknown address counts as the same one, unless the file says otherwise. Each inbox is a place of its
     * own. */
    bool is_same_place = input->target == NULL ? claim_is_new(claim) && !is_separate && !keeps(rival, input)
                                               : claim->route->source.kind->reader != READER_NONE &&
                                                     names_have(&claim->footprint.addresses, input->address);
    if (is_same_place && has_broker(claim) && strings_equal(claim->consumer_group, input->consumer_group))
        return check_takeover(claim, rival, input, error);
    return is_separate || keeps(rival, input) ||
           check_second_reader(claim, rival, input, is_same_place, error);
}

static bool check_rival(struct claim *claim, const struct rival *rival, struct error *error)
{
    const struct known_route *stored = rival->stored;
    /* Release 0.1.0 has kept only the kind of its source. */
    if (stored->inputs.count == 0 && rival->is_abandoned && claim_is_new(claim) &&
        !claim_is_separate_from(claim, stored))
        return refuse_as_renamed(claim, rival, NULL, error);
    for (size_t i = 0; i < stored->inputs.count; i++) {
        if (!check_input(claim, rival, &stored->inputs.items[i], error))
            return false;
    }
    return true;
}

bool claim_check_inputs(struct claim *claim, const struct known_routes *known, const struct settings *file,
                        const struct settings *replaced, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < known->routes.count; i++) {
        const struct known_route *stored = &known->routes.items[i];
        if (stored == claim->stored || stored->is_dropped || !has_kind_of(claim, stored))
            continue;
        struct rival rival;
        rival_init(&rival, stored, known, file, replaced);
        ok = check_rival(claim, &rival, error);
        claim_deinit(&rival.listed);
    }
    return ok;
}
