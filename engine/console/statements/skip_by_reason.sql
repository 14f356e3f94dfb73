select siding.skip_by_reason($1::text, $2::text, $3::text, seen => coalesce($4::text, ''), afterwards => $5::text,
                             exactly => $6::bigint) as count
