select * from siding.routes where route = $1
