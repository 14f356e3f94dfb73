select siding.resume($1::text, $2::text)
