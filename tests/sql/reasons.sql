-- Errors with one cause are one row of failure_reasons, and one call releases or skips them.
begin;
select no_plan();

select is(siding._reason(one, null, 'ACME'), siding._reason(other, null, 'Bolt & Co.'), name) from (values
    ('HTTP 422: order 7 is closed', 'HTTP 422: order 1234567 is closed', 'numbers'),
    ('HTTP 422: -1.5 is under 10', 'HTTP 422: 1,200.75 is under 2,000', 'amounts'),
    ('no row 3f2b8c1e-9a4d-4e6f-8b7a-0c1d2e3f4a5b', 'no row deadbeef-face-4bad-abba-decafbadcafe', 'UUIDs'),
    ('no INV-2026/17', 'no INV-9', 'document numbers'),
    ('trace deadbeefcafe', 'trace 0a1b2c3d4e5f', 'hex ids without a digit'),
    ('locked at 2026-03-01T09:05:00Z', 'locked at 2026-12-24 18:00:01.123+01:00', 'times'),
    ('since Mon, 2 Mar 2026 9:05 AM', 'since Friday, December 25, 2026 11:00 PM', 'dates in words'),
    ('ann@example.com is unknown', 'b.o+b@mail.example.org is unknown', 'addresses'),
    ('ERR_4012 in order 7, trace 0a1b2c3d4e5f', 'ERR_4012 in order 8, trace deadbeefcafe', 'ids beside a code'),
    ('postal code 8001 is unknown', 'postal code 10115 is unknown', 'long values that are called a code'),
    ('Validation error: 4711 is unknown', 'Validation error: 12 is unknown', 'what merely follows the word error'),
    ('see error 3f2b8c1e-9a4d-4e6f-8b7a-0c1d2e3f4a5b', 'see error 12345678-9a4d-4e6f-8b7a-0c1d2e3f4a5b', 'an error''s id'),
    ('ACME has no account', 'Bolt & Co. has no account', 'the group''s own key')
) t (one, other, name);

select isnt(siding._reason(one, null, 'A'), siding._reason(other, null, 'A'), name) from (values
    ('HTTP 422: ERR_4012', 'HTTP 422: ERR_7001', 'a code is part of the reason'),
    ('failed with SAP_ERROR-17.', 'failed with SAP_ERROR-18.', 'after a prefix too'),
    ('ORA-00001: refused', 'ORA-01400: refused', 'and a database''s'),
    ('HTTP 422: {"errorCode": "X91"}', 'HTTP 422: {"errorCode": "X92"}', 'and whatever is called one'),
    ('HTTP 422: {"code":40012}', 'HTTP 422: {"code":70001}', 'in JSON'),
    ('Error 17: refused', 'Error 18: refused', 'or in words'),
    ('HTTP 500 fault: code F5/201: refused', 'HTTP 500 fault: code F5/702: refused', 'and a fault''s own'),
    ('tax code V7 is unknown', 'tax code V9 is unknown', 'and a short code of any kind'),
    ('HTTP 400: refused', 'HTTP 404: refused', 'the status is part of the reason'),
    ('HTTP 422: no country for 7', 'HTTP 422: no currency for 7', 'and so are the words')
) t (one, other, name);

select pg_temp.park_all(array_agg(('c' || n)::bytea), array_agg('{}'::bytea), array_agg(format(
    'HTTP 422: {"error": "period %s/2026 is closed for c%s", "trace": "%s", "at": "%s"}',
    n % 12 + 1, n, gen_random_uuid(), now() + n * interval '77 minutes')))
from generate_series(1, 5001) n;
select pg_temp.park('A1 A2 B1', 'HTTP 422: no such country');
select siding.hold('orders', 'c5001');

select results_eq('select reason, group_count, message_count from siding.failure_reasons order by 2 desc',
                  $$ values ('HTTP 422: {"error": "period # is closed for #", "trace": "#", "at": "#"}', 5000::bigint, 5000::bigint),
                            ('HTTP 422: no such country', 2, 3) $$, '5,000 groups with one cause are one row');
select is(siding.release_by_reason(route, reason, 'period opened'), 5000::bigint, 'and one release')
from siding.failure_reasons where group_count = 5000;
select results_eq('select state, count(*) from siding.parked_groups group by 1 order by 1',
                  $$ values ('blocked', 2::bigint), ('held', 1), ('ready', 5000) $$, 'which leaves the others');
select is((select count(distinct group_key) from siding.history where action = 'release' and note = 'period opened'),
          5000::bigint, 'each is on record');

select is(pg_temp.outcome($$ select siding.skip_by_reason('orders', 'HTTP 422: no such country', at_most => 1) $$), 'SD018',
          'more groups than were agreed to are not skipped');
select is(siding.skip_by_reason('orders', 'HTTP 422: no such country'), 2::bigint, 'skip_by_reason takes the messages that failed');
select is((select string_agg(payload, ' ') from siding.parked_messages where group_key in ('A', 'B')), pg_temp.body('A2'),
          'and not those behind them');
select is(pg_temp.outcome($$ select siding.skip_by_reason('orders', 'HTTP 422: no such country') $$), 'SD002',
          'not at a second call either');

-- The drain blocks a group whose first message is too large, without sending it.
update siding._group_states set due_at = null;
select pg_temp.park_all('{L,L}', array[repeat('x', 1000001)::bytea, 'small']);
select pg_temp.round(10, 1);
select is(siding.skip_by_reason('orders', (select reason from siding.parked_groups where group_key = 'L')), 1::bigint,
          'a message that is too large can be skipped by its reason');
select is((select payload from siding.parked_messages where group_key = 'L'), 'small', 'and only that one');
