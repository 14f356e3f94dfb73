-- What tells one route from another of the same name.

select;
