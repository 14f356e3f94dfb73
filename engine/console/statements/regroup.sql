select siding.regroup($1::bigint, $2::text, $3::text, seen => coalesce($4::text, ''))
