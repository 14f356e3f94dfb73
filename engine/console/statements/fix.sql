select case when $4::text is null then siding.fix($1::bigint, $3::text, $5::text, $6::boolean is true, seen => coalesce($2::text, ''))
            else siding.fix($1, decode($4, 'hex'), $5, $6 is true, seen => coalesce($2, '')) end as fixed,
       case when $7::boolean then (select siding.release(route, group_key, $5) from siding.parked_messages where id = $1) end as released
