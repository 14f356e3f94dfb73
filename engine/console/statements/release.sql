select siding.release($1::text, $2::text, $3::text, seen => coalesce($4::text, ''))
