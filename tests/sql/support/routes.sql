-- Registers a route, or changes its settings.
create function pg_temp.add_route(name text, scheduled boolean default false, group_by text default 'key',
                                  has_dead_letter boolean default false, ordering jsonb default null,
                                  table_only boolean default false, source text default null, traits jsonb default null)
returns integer
language sql
return siding._register(name, group_by, scheduled, null, 3, 31536000000, 2592000000, false, null, has_dead_letter, ordering,
                        table_only, source, false, traits);
