select siding.pause($1::text, $2::text)
