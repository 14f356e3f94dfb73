select * from siding.parked_groups where route = $1 and group_key = $2
