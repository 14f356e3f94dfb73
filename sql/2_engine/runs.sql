-- The record of each `siding drain`.

create or replace function siding._begin_run(p_route integer, p_one_group boolean) returns bigint
language plpgsql as $$
declare
    v_run bigint;
begin
    insert into siding._drain_runs (route_id, one_group) values (p_route, p_one_group) returning id into v_run;
    return v_run;
end $$;

-- A drain calls this without an outcome while it runs, and with one at its end.
create or replace function siding._update_run(
    p_route integer, p_run bigint, p_delivered bigint, p_failed bigint, p_remaining bigint default null,
    p_outcome text default null)
returns void
language plpgsql as $$
begin
    update siding._drain_runs
    set seen_at = clock_timestamp(), delivered = p_delivered, failed = p_failed, remaining = p_remaining,
        outcome = p_outcome, ended_at = case when p_outcome is not null then clock_timestamp() end
    where id = p_run and route_id = p_route and ended_at is null;
end $$;
