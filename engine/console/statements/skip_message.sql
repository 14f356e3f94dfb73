-- The subquery still sees the message, as it was when the statement began.
select siding.skip_message($1::bigint, $3::text, seen => coalesce($2::text, '')) as skipped,
       case when $4::boolean then (select siding.release(route, group_key, $3) from siding.parked_messages where id = $1) end as released
