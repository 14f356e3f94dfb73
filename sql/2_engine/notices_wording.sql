-- What a notice says: what has happened, why, and what to do.

-- Lines that contain keys or errors. In a chat they become a code block with nothing in it that could end the block,
-- make a link or call on people.
create or replace function siding._quote_lines(p_channel text, p_lines text) returns text
language sql immutable
return case p_channel
    when 'email' then regexp_replace(p_lines, '^', '    ', 'gn')
    else e'```\n' || replace(replace(replace(translate(p_lines, '`', 'ˋ'), '&', '&amp;'), '<', '&lt;'), '>', '&gt;') || e'\n```'
end;

create or replace function siding._count_of(p_count bigint, p_noun text) returns text
language sql immutable
return to_char(p_count, 'FM999,999,999,999') || ' ' || p_noun || case when p_count = 1 then '' else 's' end;

-- Unlike to_char in general, this format depends on no setting.
create or replace function siding._word_time(p_time timestamptz) returns text
language sql immutable
return to_char(p_time at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"');

-- The groups as they are now: each one if they are few, else their commonest reasons.
create or replace function siding._word_groups(p_groups bigint[]) returns text
language sql stable
return (
    with found as (
        select g.id, left(g.spelling, 80) as key, s.state, s.last_error, s.reason
        from siding._groups g join siding._group_states s on s.group_id = g.id
        where g.id = any (p_groups)
    )
    select case when (select count(*) from found) <= 5 then
        (select string_agg(key || ': ' || coalesce(left(last_error, 250), state), e'\n' order by id) from found)
    else
        (select string_agg(format(e'%s: %s\n  such as %s', siding._count_of(count, 'group'), reason, examples), e'\n' order by count desc)
         from (select coalesce(reason, state) as reason, count(*) as count,
                      array_to_string((array_agg(key order by id))[:3], ', ') as examples
               from found group by 1 order by 2 desc limit 5) commonest)
    end
);

create or replace function siding._word_repair(p_route text, p_groups bigint[]) returns text
language plpgsql stable as $$
declare
    v_route text := quote_literal(p_route);
    v_key   text;
begin
    select quote_literal(spelling) into v_key from siding._groups
    where cardinality(p_groups) = 1 and id = p_groups[1] and length(spelling) <= 200;
    if v_key is null then
        return format(e'SELECT * FROM siding.failure_reasons WHERE route = %1$s;\n'
                      'SELECT * FROM siding.parked_groups WHERE route = %1$s;\n'
                      'SELECT siding.release_by_reason(%1$s, ''REASON'');', v_route);
    end if;
    return format(e'SELECT id, payload, last_error FROM siding.parked_messages WHERE route = %1$s AND group_key = %2$s;\n'
                  'SELECT siding.fix_text(ID, ''WRONG'', ''RIGHT'');\n'
                  'SELECT siding.release(%1$s, %2$s);', v_route, v_key);
end $$;

create or replace function siding._word_incident(p_notice siding._notices, out subject text, out what text, out advice text)
language plpgsql stable as $$
begin
    case p_notice.kind
    when 'database_rewound' then
        subject := 'the database has gone back in time';
        if siding._can_read_again((select r from siding._routes r where r.id = p_notice.route_id)) then
            what := 'The route takes up its work again from what has survived, so the target may get messages of that time again. '
                    'Holds, fixes and skips of that time are lost.';
            advice := 'Check whether a hold, a fix or a skip has to be repeated:';
        else
            what := 'Messages that were parked in that time may be lost, and the source cannot send them again. So may holds, '
                    'fixes and skips. Nothing is sent until a person resumes the route.';
            advice := 'Compare the sender with the target for that time, supply what is missing, and then resume the route:';
        end if;
    when 'records_removed' then
        subject := 'the broker has lost messages';
        what := 'The broker no longer has messages that the route had not finished with, and later ones would overtake them. '
                'Nothing is sent until a person resumes the route.';
        advice := 'Compare the sender with the target, supply what is missing, and then resume the route:';
    when 'broker_reordered' then
        subject := 'the broker has changed the order';
        what := 'The broker has sent older messages after newer ones. Nothing is sent until a person resumes the route.';
        advice := 'Check the parked messages against what the target has, skip those that are out of date, and then resume the route:';
    else
        subject := 'a queue cannot be read';
        what := 'Each further try would use up the messages'' deliveries, until the broker drops them. Nothing is read or sent '
                'until a person resumes the route.';
        advice := 'Remove the cause, and then resume the route:';
    end case;
end $$;

create or replace function siding._word_trouble(p_kind text, p_since text, out subject text, out what text, out advice text)
language sql immutable
begin atomic
    select subject, format(what, p_since), advice || ' To follow it:'
    from (values
        ('outage', 'the target is away',
         'Every request has failed since %s. Messages wait in the error table or at the broker, and nothing is lost.',
         'Bring the target back. Siding then resumes by itself, and nothing needs releasing.'),
        ('outage_ended', 'the outage is over', 'The outage that began at %s has ended.',
         'Nothing needs doing: what was parked is being sent, in order.'),
        ('failing', 'the target accepts nothing',
         'The target answers, but has accepted no message since %s.',
         'Remove the cause. Groups that are retrying then go on by themselves, and those that are blocked need releasing.'),
        ('failing_ended', 'the route has stopped failing', 'The failures that began at %s have ended.',
         'Check whether any group is blocked, and release it.'),
        ('intake_failing', 'the route cannot take in what its source holds',
         'The source can be read, but the route has been held up by its content since %s. What is parked is still being sent.',
         'Remove the cause. Siding keeps trying.'),
        ('source_away', 'the source cannot be read',
         'The route has not been able to read its source since %s. What is parked is still being sent.',
         'Bring the source back, or correct its settings and send SIGHUP. Siding keeps trying.'),
        ('source_away_ended', 'the source is back', 'The trouble with the source that began at %s has ended.',
         'Nothing needs doing: the route goes on from where it was.'),
        ('stopped', 'the route is not running', 'No process has run the route since %s, so nothing is read or sent.',
         'Remove the cause. A route that lacks a database connection then starts by itself; after a change of the file, send SIGHUP or restart Siding.'),
        ('stopped_ended', 'the route is running again', 'The stop that began at %s has ended.',
         'Nothing needs doing: the route goes on from where it was.')
    ) wordings (kind, subject, what, advice)
    where kind = p_kind;
end;

create or replace function siding._word_notice(p_notice siding._notices, out subject text, out body text)
language plpgsql stable as $$
declare
    v_route  text := (select name from siding._routes where id = p_notice.route_id);
    v_groups text := siding._count_of(p_notice.group_count, 'group') || case p_notice.group_count when 1 then ' is' else ' are' end;
    v_since  text := siding._word_time(p_notice.since);
    v_what   text;
    v_why    text := coalesce(siding._word_groups(p_notice.group_ids), 'Nothing of it is parked any more.');
    v_advice text := 'Look at the message, correct it or remove the cause, and release the group:';
    v_how    text := siding._word_repair(v_route, p_notice.group_ids);
begin
    case p_notice.kind
    when 'blocked' then
        subject := v_groups || ' blocked';
        v_what := 'Nothing more of a blocked group is sent until a person releases it. Other groups flow on.';
    when 'attempts' then
        subject := v_groups || ' failing again and again';
        v_what := 'Siding keeps trying, and blocks a group when its attempts run out.';
    when 'stale' then
        subject := v_groups || ' stale';
        v_what := 'Messages have been parked for longer than notify.stale_after.';
    when 'outage', 'outage_ended', 'failing', 'failing_ended', 'source_away', 'source_away_ended', 'stopped', 'stopped_ended',
         'intake_failing' then
        select t.subject, t.what, t.advice into subject, v_what, v_advice from siding._word_trouble(p_notice.kind, v_since) t;
        v_why := coalesce(p_notice.description, 'The log has the details.');
        v_how := format('SELECT * FROM siding.routes WHERE route = %L;', v_route);
    when 'file_set_aside' then
        subject := 'a file was set aside';
        v_what := 'The route could not read all of it. ' || case when (select waits_for_refused from siding._routes where id = p_notice.route_id)
            then 'It reads no later file until you have dealt with this one.'
            else 'Later files are taken in, so their messages go before those that it still holds.' end;
        v_why := (select coalesce(string_agg(left(siding._readable(name), 80) || ': ' || regexp_replace(error, '^(.{150}).{3,}(.{250})$', '\1...\2'),
                                             e'\n' order by ended_at),
                                  'It has been tried again since.')
                  from (select * from siding._files
                        where route_id = p_notice.route_id and ended_at >= p_notice.since and state = 'set aside'
                        order by ended_at limit 5) first_files);
        v_advice := case when (select waits_for_refused from siding._routes where id = p_notice.route_id)
                    then 'Put the corrected file at the path that its error gives' else 'Correct the file and move it back into the directory' end
                    || ', or give it up with siding.skip_file. To see all that are set aside:';
        v_how := format('SELECT * FROM siding.files WHERE route = %L AND state = ''set aside'';', v_route);
    when 'throttled' then
        subject := 'the target asks for fewer requests';
        v_what := format('Since %s, the route has sent only as fast as the target takes messages. Nothing is lost.', v_since);
        v_why := (select coalesce(last_error, 'throttled') from siding._route_activity where route_id = p_notice.route_id);
        v_advice := 'If the backlog grows, have the target''s limit raised. Siding speeds up by itself. To follow it:';
        v_how := format('SELECT * FROM siding.routes WHERE route = %L;', v_route);
    when 'full' then
        subject := 'the error table is full';
        v_what := format('The route stopped reading at %s. New messages wait at the broker, and nothing is lost.', v_since);
        v_why := (select siding._count_of(message_count, 'message') || ' parked, in ' || pg_size_pretty(bytes)
                         || ', which reaches the route''s limits' from siding._parked_totals(p_notice.route_id));
        v_advice := 'Release or skip what is parked, or raise limits.parked_messages or limits.parked_bytes:';
    when 'database_rewound', 'records_removed', 'broker_reordered', 'reading_fails' then
        select i.subject, i.what, i.advice into subject, v_what, v_advice from siding._word_incident(p_notice) i;
        v_why := p_notice.description;
        v_how := format(case when (select halt_reason from siding._routes where id = p_notice.route_id) is null
                             then 'SELECT * FROM siding.history WHERE route = %L ORDER BY occurred_at DESC;'
                             else 'SELECT siding.resume(%L, ''WHAT YOU CHECKED'');' end, v_route);
    else
        subject := 'the scheduled drain has not run';
        v_what := 'On this route, groups that failed are sent again only by `siding drain`, even once released.';
        v_why := format('No drain has started since %s.', v_since);
        v_advice := 'Check its timer or cron job, or run it now:';
        v_how := format('siding drain --route %s', v_route);
    end case;

    subject := format('Siding, route %s: %s', v_route, subject);
    body := concat_ws(e'\n', subject || '.', v_what, '', 'Why:', siding._quote_lines(p_notice.channel, v_why), '',
                      v_advice, siding._quote_lines(p_notice.channel, v_how));
end $$;
