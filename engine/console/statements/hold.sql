-- Returns the key as the views spell it.
select siding.hold($1::text, $2::text, $3::text, seen => coalesce($4::text, 'none')),
       case when $2 ~ '^\\x([0-9a-f]{2})+$' or $2 = '(no key)' then $2 else siding._spelling(convert_to($2, 'UTF8')) end as group_key
