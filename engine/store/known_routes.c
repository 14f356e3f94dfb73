#include "store/known_routes.h"

#include <string.h>

/* The catalogs answer this for any login, even one that may not use the schema. */
static const char RIGHTS[] =
    "select current_user as login, has_schema_privilege(n.oid, 'usage') and not exists ("
    "           select from pg_proc p where p.pronamespace = n.oid and p.proname = '_register'"
    "           and not has_function_privilege(p.oid, 'execute')) as may_register,"
    "       exists (select from pg_proc p where p.pronamespace = n.oid and p.proname = '_stored_settings')"
    "           as has_stored_settings,"
    "       exists (select from pg_proc p where p.pronamespace = n.oid and p.proname = '_known_routes'"
    "               and has_function_privilege(p.oid, 'execute')) as has_known_routes,"
    "       exists (select from pg_class c where c.relnamespace = n.oid and c.relname = '_feeds'"
    "               and has_table_privilege(c.oid, 'select')) as has_tables "
    "from pg_namespace n where n.nspname = 'siding'";

/* What siding._known_routes() will say once the schema of release 0.1.0 has been migrated. It lets a command
 * refuse a file before the migration, after which the old release can no longer be started. That
 * release stored no traits, so this lists the sources that it read without a broker. */
static const char BEFORE_MIGRATION[] =
    "select distinct r.name as route, '' as former_names, null as identity_name, r.consumer_group, r.source,"
    "       r.dropped and not g.has_groups as is_dropped, g.has_groups, g.is_running,"
    "       case when r.consumer_group is null then s.name else split_part(s.name, '/', 1) end as input,"
    "       '' as address, r.consumer_group as input_group, null as target, false as is_given_up,"
    "       null as version "
    "from siding._routes r "
    "cross join lateral (select siding._has_messages(r.id)"
    "                           or exists (select from siding._holds h where h.route_id = r.id),"
    "                           exists (select from siding._processes p"
    "                                   where p.route_id = r.id and p.expires_at > now())"
    "                    offset 0) g (has_groups, is_running) "
    "left join siding._streams s on s.route_id = r.id and r.source not in ('inbox', 'http', 'pull', 'files') "
    "where strpos(r.name, '/') = 0 order by route, input";

bool cell_is_true(const struct rows *rows, size_t row, const char *column)
{
    return row < rows_count(rows) && strings_equal(rows_find(rows, row, column), "true");
}

static void take_row(struct known_routes *known, size_t row)
{
    const struct rows *rows = &known->rows;
    const char *name = rows_find(rows, row, "route");
    if (row == 0 || !strings_equal(name, rows_find(rows, row - 1, "route")))
        *ARRAY_PUSH(known->routes) = (struct known_route){
            .name = name,
            .former_names = rows_find(rows, row, "former_names"),
            .identity_name = rows_find(rows, row, "identity_name"),
            .consumer_group = rows_find(rows, row, "consumer_group"),
            .source = rows_find(rows, row, "source"),
            .is_dropped = cell_is_true(rows, row, "is_dropped"),
            .has_groups = cell_is_true(rows, row, "has_groups"),
            .is_running = cell_is_true(rows, row, "is_running"),
        };
    struct known_route *route = &known->routes.items[known->routes.count - 1];
    if (rows_find(rows, row, "input") != NULL)
        *ARRAY_PUSH(route->inputs) = (struct known_input){
            .name = rows_find(rows, row, "input"),
            .address = rows_find(rows, row, "address"),
            .consumer_group = rows_find(rows, row, "input_group"),
            .target = rows_find(rows, row, "target"),
            .is_given_up = cell_is_true(rows, row, "is_given_up"),
        };
    known->version = rows_find(rows, row, "version");
}

bool known_routes_load(struct session *session, struct known_routes *known, struct error *error)
{
    bool ok = session_query(session, RIGHTS, NO_ARGUMENTS, &known->rights, error);
    bool has_function = ok && cell_is_true(&known->rights, 0, "has_known_routes");
    if (has_function || (ok && cell_is_true(&known->rights, 0, "has_tables")))
        ok = session_query(session, has_function ? "select * from siding._known_routes()" : BEFORE_MIGRATION,
                           NO_ARGUMENTS, &known->rows, error);
    for (size_t row = 0; ok && row < rows_count(&known->rows); row++)
        take_row(known, row);
    return ok;
}

void known_routes_deinit(struct known_routes *known)
{
    for (size_t i = 0; i < known->routes.count; i++)
        free(known->routes.items[i].inputs.items);
    free(known->routes.items);
    rows_deinit(&known->rows);
    rows_deinit(&known->rights);
}

const struct known_route *known_routes_find(const struct known_routes *known, const char *name)
{
    for (size_t i = 0; i < known->routes.count; i++) {
        if (strings_equal(known->routes.items[i].name, name))
            return &known->routes.items[i];
    }
    return NULL;
}

bool known_route_was_named(const struct known_route *route, const char *name)
{
    for (const char *at = route->former_names; name != NULL && *at != '\0'; at += *at == ',') {
        size_t length = strcspn(at, ",");
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return true;
        at += length;
    }
    return false;
}

const struct known_route *known_routes_find_renamed(const struct known_routes *known, const char *former_name)
{
    for (size_t i = 0; i < known->routes.count; i++) {
        const struct known_route *route = &known->routes.items[i];
        if (!route->is_dropped && known_route_was_named(route, former_name))
            return route;
    }
    return NULL;
}
