-- Every function, who may call it, and whether it runs as the owner. All others are called only by these.
create or replace function siding._functions() returns table (signature regprocedure, name name, audience text, is_definer boolean)
language sql stable
begin atomic
    select p.oid::regprocedure, p.proname, a.audience,
           a.audience in ('sender', 'writer', 'operator', 'engine') or p.prorettype = 'trigger'::regtype
               or p.proname in ('_routes_for', '_visible_routes', 'grant_route', 'revoke_route')
    from pg_proc p, lateral (select case
        when p.proname in ('grant_route', 'revoke_route') then null
        when p.proname = 'enqueue' then 'sender'
        when p.proname in ('_routes_acted_on', '_witness_action') then 'writer'
        when p.proname !~ '^_' then 'operator'
        when p.proname in ('_import', '_import_repeats', '_import_parked', '_push', '_feed', '_feed_acquire', '_feed_keep',
                           '_feed_release', '_feed_file', '_feed_earlier_file', '_feed_basis', '_feed_ranges',
                           '_feed_taken', '_feed_file_origin', '_feed_file_rotated', '_feed_file_moved', '_feed_file_stayed',
                           '_feed_watched_files', '_feed_watch_ended', '_feed_note_fault', '_feed_awaited_file',
                           '_feed_waiting_files', '_feed_waiting_check', '_feed_waiting_add', '_feed_waiting_end',
                           '_feed_waiting_copy_gone', '_feed_file_is_rewritten', '_feed_refuse') then 'engine'
        when p.proname in ('_known_routes', '_claim_route', '_finish_rename', '_present_name', '_register_encoding',
                           '_register_batches', '_stored_settings') then 'engine'
        when p.proname = '_note_stop' then 'engine'
        when p.proname in ('_register', '_step', '_checkpoints', '_round', '_marked', '_plan', '_remaining', '_begin_run',
                           '_update_run', '_report', '_parked_totals', '_expire', '_prune', '_make_notices', '_claim_notice',
                           '_settle_notice', '_attest', '_note_incident', '_record_parts', '_verify', '_note_reading') then 'engine'
        -- A view's functions run as whoever reads it. These only convert their arguments, but for the first two.
        when p.proname in ('_routes_for', '_visible_routes', '_translation', '_utf8', '_readable', '_spelling', '_origin',
                           '_int32_at', '_header_entries', '_headers_json', '_mark_of', '_decode', '_encoding_name',
                           '_media_type', '_stated_encoding', '_setting_for', '_encoding', '_payload', '_last_unlisted',
                           '_is_listed', '_numbers', '_key', '_word_time') then 'viewer'
        when p.proname in ('_reason', '_code_pattern', '_may_have_code', '_has_reason', '_variant_pattern', '_masked_values',
                           '_variants', '_reason_version', '_unaccented', '_is_no_key', '_is_unsplit', '_gone_error') then 'viewer'
    end) a (audience)
    -- Users may keep functions of their own here.
    where p.pronamespace = 'siding'::regnamespace
      and (p.proname ~ '^_' or p.proname in (
          'release', 'release_all', 'release_by_reason', 'hold', 'fix', 'fix_text', 'skip_message', 'skip_group',
          'skip_by_reason', 'skip_file', 'pass_gap', 'restart_order', 'enqueue', 'regroup',
          'pause', 'resume', 'erase', 'reset', 'drop_route', 'grant_route', 'revoke_route'));
end;

create or replace function siding._views() returns regclass[]
language sql stable
return array['siding.parked_groups', 'siding.parked_messages', 'siding.failure_reasons', 'siding.routes',
             'siding.drain_runs', 'siding.history', 'siding.files', 'siding.activity',
             'siding.hot_spots', 'siding.failure_variants', 'siding.failed_messages']::text[]::regclass[];

do $$
declare
    v_function record;
    v_relation regclass;
begin
    -- The database's default privileges may have given them to everyone.
    for v_relation in select oid from pg_class
                      where relnamespace = 'siding'::regnamespace and relkind in ('r', 'v', 'S')
                        and (relname ~ '^_' or oid = any (siding._views())) loop
        execute format('revoke all on %s from public', v_relation);
    end loop;

    for v_function in select * from siding._functions() loop
        execute format('revoke all on function %s from public', v_function.signature);
        if v_function.is_definer then
            execute format('alter function %s security definer set search_path = pg_catalog, pg_temp set jit = off',
                           v_function.signature);
        end if;

        -- The engine's connections are old and its tables swing between empty and huge, so a plan made for
        -- one size must serve at any other: only index probes, planned once.
        if v_function.name in ('_step', '_checkpoints', '_round', '_marked', '_take_inbox', '_remove', '_prune',
                               '_arrange_staged', '_arrange_left', '_record_parts', '_push', '_feed', '_note_troubled', '_notice_troubles') then
            execute format('alter function %s set enable_seqscan = off set enable_bitmapscan = off
                            set enable_hashjoin = off set enable_mergejoin = off set enable_nestloop = on set jit = off
                            set plan_cache_mode = force_generic_plan', v_function.signature);
        end if;
        -- A process sends a call again when it gets no answer. Without this, each attempt would keep a connection waiting.
        if v_function.name in ('_attest', '_step', '_round', '_record_parts', '_report') then
            execute format('alter function %s set lock_timeout = 5000', v_function.signature);
        end if;
        -- These may read every group of a route, and are planned for the size that they find.
        if v_function.name in ('_plan', '_remaining', '_parked_totals', '_expire', '_make_notices', '_claim_notice', '_lock_failed',
                               '_check_reason', '_make_ready', 'skip_by_reason', '_erase') then
            execute format('alter function %s set plan_cache_mode = force_custom_plan', v_function.signature);
        end if;
    end loop;

    -- This one joins its own arguments, and reads no table but through ON CONFLICT.
    alter function siding._park set enable_hashjoin = on set enable_nestloop = off;
end $$;
