-- What lets an action check that things stand as its caller saw them. See sql/3_actions/0_seen.sql.

-- Each gains the argument `seen`.
drop function if exists
    siding.release(text, text, text), siding.release_by_reason(text, text, text), siding.hold(text, text, text),
    siding.fix(bigint, bytea, text, boolean), siding.fix(bigint, text, text, boolean),
    siding.fix_text(bigint, text, text, text, boolean), siding.skip_message(bigint, text), siding.skip_group(text, text, text),
    siding.skip_by_reason(text, text, text, bigint), siding.pass_gap(text, text, text), siding.restart_order(text, text, text),
    siding.regroup(bigint, text, text), siding.pause(text, text), siding.resume(text, text),
    siding._lock_message(bigint), siding._lock_reason(siding._routes, text);

alter table siding._group_states add fix_count integer not null default 0;
-- What `holds_back` was before a person moved the message, in case it is moved again.
alter table siding._messages add once_held_back bytea;

-- For the views _decisions and _pauses. The sums keep the primary key from serving a search for the newest row.
create index _history_decisions on siding._history (left(group_key, 200), route, (id + 0))
where action in ('hold', 'release', 'note', 'fix', 'skip', 'regroup', 'pass_gap', 'restart_order');
create index _history_pauses on siding._history (route, (id + 0)) where action in ('pause', 'resume');
