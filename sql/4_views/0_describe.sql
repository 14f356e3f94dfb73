-- Comments on a view, then on its columns: name, comment, name, comment.
create or replace function siding._describe(p_view text, p_comment text, variadic p_columns text[]) returns void
language plpgsql as $$
begin
    execute format('comment on view siding.%I is %L', p_view, p_comment);
    for i in 1 .. cardinality(p_columns) by 2 loop
        execute format('comment on column siding.%I.%I is %L', p_view, p_columns[i], p_columns[i + 1]);
    end loop;
end $$;
