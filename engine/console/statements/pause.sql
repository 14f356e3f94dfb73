select siding.pause($1::text, $2::text, seen => coalesce($3::text, ''))
