-- The broker is acknowledged on the strength of a commit, whatever the database's default is.
create or replace function siding._commit_durably() returns void
language plpgsql as $$
begin
    if current_setting('synchronous_commit') = 'off' then
        perform set_config('synchronous_commit', 'on', true);
    end if;
end $$;
