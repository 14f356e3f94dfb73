/* Says beforehand what siding._register would refuse, so that a check and a dry run fail as a start would. */
#include "store/claim.h"

/* What siding._stored_settings() will say after the migration, for which the old processes are stopped. */
static const char BEFORE_MIGRATION[] =
    "select r.group_by, (r.ordering).kind as order_kind, r.splits, siding._has_messages(r.id) as "
    "has_messages,"
    "       exists (select from siding._holds h where h.route_id = r.id) as has_holds, false as is_in_use,"
    "       false as has_open_queue "
    "from siding._routes r where r.name = $1";

static bool refuse(struct error *error)
{
    error->is_users_input = true;
    return false;
}

static bool check_rights(const struct rows *rights, struct error *error)
{
    if (rows_count(rights) == 0 || cell_is_true(rights, 0, "may_register"))
        return true;
    error_set(error, "permission denied: the login %s may not run routes", rows_find(rights, 0, "login"));
    return error_hint(error, "use the owner of schema siding, or a member of siding_engine");
}

/* The server has a list of time zones of its own. */
static bool check_zones(struct session *session, const struct route_settings *route, struct error *error)
{
    for (size_t i = 0; i < route->maintenance_count; i++) {
        const char *zone = route->maintenance[i].timezone;
        if (session_query(session, "select now() at time zone $1", ARGUMENTS(zone), NULL, error))
            continue;
        if (session_is_broken(session))
            return false;
        error_set(error, "maintenance: the database does not know the time zone \"%s\"", zone);
        error_hint(error, "choose one of its pg_timezone_names");
        return refuse(error);
    }
    return true;
}

static bool check_order(const struct rows *stored, const struct route_settings *route, struct error *error)
{
    bool same_order = strings_equal(rows_find(stored, 0, "order_kind"), order_kind_name(&route->order));
    if (!cell_is_true(stored, 0, "has_messages") ||
        (same_order && cell_is_true(stored, 0, "splits") == (route->split.by != NULL)))
        return true;
    error_set(error, "%s cannot change while messages are parked",
              same_order ? "whether there is a split"
                         : "the kind of order, or whether there is one or dedupe,");
    error_hint(error, "put the old settings back, and drain or skip the parked messages first");
    return refuse(error);
}

static bool check_group_by(const struct rows *stored, const struct route_settings *route, struct error *error)
{
    const char *old = rows_find(stored, 0, "group_by");
    bool has_groups = cell_is_true(stored, 0, "has_messages") || cell_is_true(stored, 0, "has_holds");
    bool is_in_use = cell_is_true(stored, 0, "is_in_use");
    if (strings_equal(old, route->grouping.spelling) ||
        !(has_groups || is_in_use || cell_is_true(stored, 0, "has_open_queue")))
        return true;
    const char *otherwise = is_in_use ? "the route is running" : "a crash may bring settled messages back";
    error_set(error, "group_by cannot change from \"%s\" to \"%s\" while %s", old, route->grouping.spelling,
              has_groups ? "groups are parked or held" : otherwise);
    if (has_groups)
        error_hint(error, "stop the route and run siding apply-group-by %s, or put the old group_by back",
                   route->name);
    else if (is_in_use)
        error_hint(error, "stop its processes; after a crash, wait for the lease and the target's timeout");
    else
        error_hint(error, "run the route with the old group_by and stop it cleanly, or accept that with "
                          "siding apply-group-by --force");
    return refuse(error);
}

bool claim_check_changes(const struct claim *claim, const struct known_routes *known, struct session *session,
                         bool applies_group_by, struct error *error)
{
    const struct route_settings *route = claim->route;
    struct rows stored = {0};
    bool ok = check_rights(&known->rights, error) && check_zones(session, route, error);
    bool has_function = cell_is_true(&known->rights, 0, "has_stored_settings");
    if (ok && claim->stored != NULL && (has_function || cell_is_true(&known->rights, 0, "has_tables")))
        ok = session_query(session,
                           has_function ? "select * from siding._stored_settings($1)" : BEFORE_MIGRATION,
                           ARGUMENTS(claim->stored->name), &stored, error);
    if (ok && rows_count(&stored) > 0)
        ok =
            check_order(&stored, route, error) && (applies_group_by || check_group_by(&stored, route, error));
    rows_deinit(&stored);
    return ok;
}
