select siding.release_by_reason($1::text, $2::text, $3::text, seen => coalesce($4::text, '')) as count
