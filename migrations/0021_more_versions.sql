-- The remaining actions gain the argument `seen`. See sql/3_actions/0_seen.sql.
drop function if exists
    siding.release_all(text, text), siding.erase(text, text, text), siding.reset(text, text), siding.drop_route(text, text),
    siding._erase(siding._routes, text, text), siding._check_route(integer, text);

alter view if exists siding._pauses rename to _route_decisions;
drop index siding._history_pauses;
create index _history_route_decisions on siding._history (route, (id + 0))
where action in ('pause', 'resume', 'reset', 'drop_route');
