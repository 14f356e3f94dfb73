-- Replica identities, and what tells one route from another.

-- In a database with a FOR ALL TABLES publication, PostgreSQL refuses to update or delete in a table that has neither a
-- primary key nor this setting. It does not suit a table with a generated column, which PostgreSQL 18 would then refuse.
alter table siding._schema replica identity full;
alter table siding._erasures replica identity full;
alter table siding._traffic replica identity full;
