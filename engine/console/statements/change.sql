-- A long body is shown from just before its first difference to just after its last, for at most 2 Mi characters.
-- The recursion is a binary search for the lengths of what both texts start with and end with.
with recursive entry as materialized (
    select payload_before as before, payload_after as after, octet_length(payload_before_bytes) as size_before,
           octet_length(payload_after_bytes) as size_after, payload_before_bytes is distinct from payload_after_bytes as differs
    from siding.history
    where id = $1::bigint
), sized as materialized (
    select length(before) as length_before, length(after) as length_after, least(length(before), length(after)) as shorter from entry
), shared (step, at_start, at_end) as (
    select case when greatest(length_before, length_after) > 1048576 and length_before + length_after > 0
                then 1 << floor(log(2, shorter + 1))::integer else 0 end, 0, 0
    from sized
    union all
    select step / 2,
           at_start + case when at_start + step <= shorter
                            and substr(before, at_start + 1, step) = substr(after, at_start + 1, step) then step else 0 end,
           at_end + case when at_end + step <= shorter and right(before, at_end + step) = right(after, at_end + step) then step else 0 end
    from shared, entry, sized
    where step >= 256
), trimmed as (
    select greatest(at_start - 200, 0) as left_out, greatest(least(at_end, shorter - at_start) - 200, 0) as tail
    from shared, sized order by step limit 1
)
select substr(before, left_out + 1, least(length_before - left_out - tail, 2097152)) as before,
       substr(after, left_out + 1, least(length_after - left_out - tail, 2097152)) as after,
       greatest(length_before, length_after) - left_out - tail > 2097152 as is_cut, left_out, size_before, size_after, differs
from entry, sized, trimmed
