#include "store/changes.h"

/* The catalogs answer this for any login. There is no row without the schema. */
static const char RIGHTS[] =
    "select current_user as login, has_schema_privilege(n.oid, 'usage') and not exists ("
    "           select from pg_proc p where p.pronamespace = n.oid and p.proname = '_register'"
    "           and not has_function_privilege(p.oid, 'execute')) as may_register,"
    "       exists (select from pg_proc p where p.pronamespace = n.oid and p.proname = '_stored_settings')"
    "           as has_function,"
    "       exists (select from pg_class c where c.relnamespace = n.oid and c.relname = '_feeds'"
    "               and has_table_privilege(c.oid, 'select')) as has_tables "
    "from pg_namespace n where n.nspname = 'siding'";

/* What siding._stored_settings() will say after the migration, for which the old processes are stopped. */
static const char BEFORE_MIGRATION[] =
    "select r.group_by, (r.ordering).kind as order_kind, r.splits, siding._has_messages(r.id) as "
    "has_messages,"
    "       exists (select from siding._holds h where h.route_id = r.id) as has_holds, false as is_in_use,"
    "       false as has_open_queue "
    "from siding._routes r where r.name = $1";

static bool is_true(const struct rows *rows, const char *column)
{
    return rows_count(rows) > 0 && strings_equal(rows_find(rows, 0, column), "true");
}

static bool refuse(struct error *error)
{
    error->is_users_input = true;
    return false;
}

static bool check_rights(const struct rows *rights, struct error *error)
{
    if (rows_count(rights) == 0 || is_true(rights, "may_register"))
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
    if (!is_true(stored, "has_messages") ||
        (same_order && is_true(stored, "splits") == (route->split.by != NULL)))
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
    bool has_groups = is_true(stored, "has_messages") || is_true(stored, "has_holds");
    bool is_in_use = is_true(stored, "is_in_use");
    if (strings_equal(old, route->grouping.spelling) ||
        !(has_groups || is_in_use || is_true(stored, "has_open_queue")))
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

bool changes_check(struct session *session, const struct claim *claim, bool applies_group_by,
                   struct error *error)
{
    const struct route_settings *route = claim->route;
    struct rows rights = {0};
    struct rows stored = {0};
    bool ok = session_query(session, RIGHTS, NO_ARGUMENTS, &rights, error) && check_rights(&rights, error) &&
              check_zones(session, route, error);
    bool has_function = is_true(&rights, "has_function");
    if (ok && claim->stored != NULL && (has_function || is_true(&rights, "has_tables")))
        ok = session_query(session,
                           has_function ? "select * from siding._stored_settings($1)" : BEFORE_MIGRATION,
                           ARGUMENTS(claim->stored->name), &stored, error);
    if (ok && rows_count(&stored) > 0)
        ok =
            check_order(&stored, route, error) && (applies_group_by || check_group_by(&stored, route, error));
    rows_deinit(&rights);
    rows_deinit(&stored);
    return ok;
}
