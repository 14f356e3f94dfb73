revoke all on all functions in schema siding from public;

do $$
declare
    v_function regprocedure;
begin
    -- The engine's connections are old and its tables swing between empty and huge, so a plan made for
    -- one size must serve at any other: only index probes, planned once.
    for v_function in
        select oid from pg_proc
        where pronamespace = 'siding'::regnamespace
          and proname in ('_step', '_checkpoints', '_round', '_marked', '_remove')
    loop
        execute format('alter function %s set enable_seqscan = off set enable_bitmapscan = off
                        set enable_hashjoin = off set enable_mergejoin = off set jit = off
                        set plan_cache_mode = force_generic_plan set lock_timeout = 5000', v_function);
    end loop;

    -- This one joins its own arguments, and reads no table but through ON CONFLICT.
    alter function siding._park set enable_hashjoin = on set enable_nestloop = off;

    -- These read every group of a route, and are planned for the size that they find.
    for v_function in
        select oid from pg_proc
        where pronamespace = 'siding'::regnamespace and proname in ('_plan', '_remaining', '_census', '_expire')
    loop
        execute format('alter function %s set jit = off set plan_cache_mode = force_custom_plan', v_function);
    end loop;
end $$;
