-- Since when the route has been read without a break, or null. A missing message is only late while it could come.
create or replace function siding._reading_since(p_route siding._routes) returns timestamptz
language plpgsql as $$
begin
    return (select greatest(state_since, p_route.resumed_at) from siding._processes
            where route_id = p_route.id and state = 'running' and expires_at > clock_timestamp() and p_route.paused_at is null
            order by state_since limit 1);
end $$;
