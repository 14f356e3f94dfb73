-- The groups on record that $2 may mean, the likeliest first. $3 is the same without white space around it.
with spellings as (
    select array[$2::text, siding._spelling(convert_to($2, 'UTF8'))] as exact
), found as (
    (select group_key from siding.parked_groups
     where route = $1::text and strpos(lower(siding._unaccented(group_key)), lower(siding._unaccented($3::text))) > 0
     order by length(group_key), group_key limit 8)
    union
    select group_key from siding.history
    where route = $1 and search_key = any (array[lower(left($3, 200)), lower(left(siding._spelling(convert_to($2, 'UTF8')), 200))])
)
select group_key, group_key = any (exact) as is_exact
from found, spellings
where group_key <> '(no key)'
order by is_exact desc, length(group_key), group_key
limit 8
