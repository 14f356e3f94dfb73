/* Decides which of the database's routes a file's route is, and whether it may be registered as that.
 * docs/renaming.md states the rules. Private to the store. */
#pragma once

#include "config/footprint.h"
#include "store/known_routes.h"

/* Borrows from the route's settings and from the known routes. */
struct claim {
    const struct route_settings *route;
    struct footprint footprint;
    const struct known_route
        *stored; /* NULL for a new route. It may have been dropped, or have the old name */
    const char *identity_name;
    const char *consumer_group;    /* NULL unless the source has one */
    ARRAY_OF(const char *) givers; /* the routes from which it takes a queue or a consumer group over */
};

/* Finds the stored route, and judges nothing. */
void claim_init(struct claim *claim, const struct route_settings *route, const struct known_routes *known);
void claim_deinit(struct claim *claim);

/* Whether the stored route has yet to get the file's name. */
bool claim_renames(const struct claim *claim);
/* Whether no route is stored for it, or only a dropped one. */
bool claim_is_new(const struct claim *claim);
/* Whether the file names this input at its address, if that is known, and in its consumer group. */
bool claim_reads(const struct claim *claim, const struct known_input *input);
/* Whether the file's `separate_from` names that route, by its present name or an earlier one. */
bool claim_is_separate_from(const struct claim *claim, const struct known_route *other);

/* Refuses a name that is not this route's to take. */
MUST_CHECK bool claim_check_name(const struct claim *claim, const struct known_routes *known,
                                 struct error *error);
/* Refuses a route that would carry on the work of another without its parked groups, and fills `givers`.
 * `replaced` is the file that a reload is about to stop, or NULL. */
MUST_CHECK bool claim_check_inputs(struct claim *claim, const struct known_routes *known,
                                   const struct settings *file, const struct settings *replaced,
                                   struct error *error);
/* Refuses what siding._register would, and sets `is_users_input` if the settings are at fault. It changes
 * nothing, works before a migration too, and blocks. With `applies_group_by`, a new group_by is no reason to
 * refuse. */
MUST_CHECK bool claim_check_changes(const struct claim *claim, const struct known_routes *known,
                                    struct session *session, bool applies_group_by, struct error *error);
