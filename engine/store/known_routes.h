/* Reads which routes the database knows, and what each has been set to read. The caller owns the result, and
 * loading it blocks. It is private to the store. */
#pragma once

#include "store/session.h"

/* The strings of these two are borrowed from `known_routes.rows`. config/footprint.h explains them. */
struct known_input {
    const char *name;
    const char *address;
    const char *consumer_group;
    const char *target; /* NULL if release 0.1.0 registered it, which kept neither target nor address */
    bool is_given_up;   /* another route has taken it over */
};

struct known_route {
    const char *name;
    const char *former_names;  /* separated by commas */
    const char *identity_name; /* NULL unless it has been renamed */
    const char *consumer_group;
    const char *source; /* the kind's name */
    bool is_dropped;
    bool has_groups; /* parked or held */
    bool is_running;
    ARRAY_OF(struct known_input) inputs; /* may be empty if release 0.1.0 registered it */
};

/* Starts zeroed. */
struct known_routes {
    ARRAY_OF(struct known_route) routes;
    const char *version; /* NULL if there is no route */
    struct rows rows;
    struct rows rights; /* one row of what the login may do and the schema has, or none without the schema */
};

/* Changes nothing, and also reads a schema that has yet to be migrated. It finds no route if there is no
 * schema, or if the login may not register any. The caller deinits `known` whatever happens. */
MUST_CHECK bool known_routes_load(struct session *session, struct known_routes *known, struct error *error);
void known_routes_deinit(struct known_routes *known);

/* Both give NULL if there is none. The first also finds a dropped route. */
const struct known_route *known_routes_find(const struct known_routes *known, const char *name);
const struct known_route *known_routes_find_renamed(const struct known_routes *known,
                                                    const char *former_name);
bool known_route_was_named(const struct known_route *route, const char *name);

/* A row that is missing counts as false. */
bool cell_is_true(const struct rows *rows, size_t row, const char *column);
