select siding.skip_message($1::bigint, $3::text, seen => coalesce($2::text, ''), afterwards => $4::text)
