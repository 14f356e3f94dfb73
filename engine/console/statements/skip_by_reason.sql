-- A group that has lost its only message no longer has the reason, and a release of no groups is an error.
with skipped as materialized (
    select siding.skip_by_reason($1::text, $2::text, $3::text, seen => coalesce($4::text, '')) as count
)
select count as skipped,
       case when $5::boolean and count < coalesce((select message_count from siding.failure_reasons where route = $1 and reason = $2),
                                                  (select message_count from siding.failure_variants where route = $1 and variant = $2))
            then siding.release_by_reason($1, $2, $3) end as released
from skipped
