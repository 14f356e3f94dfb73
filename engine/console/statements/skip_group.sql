-- No row, and so no commit, if it took more than the person has agreed to.
with skipped as materialized (select siding.skip_group($1::text, $2::text, $4::text) as count)
select count from skipped where count <= $3::bigint
