-- Evidence of requests that get no answer. See sql/2_engine/troubles.sql.

alter table siding._processes
    add target_silent_since timestamptz, -- since when it has had requests open, and none has ended
    add source_silent_since timestamptz, -- since when its pull has been waiting for an answer
    add source_timeout      interval;    -- for how long that pull will wait

drop function if exists siding._span_of_intake;
alter table siding._feeds drop is_failing; -- `fault` says the same

drop function if exists siding.reset(text, text, text); -- it now returns what it has done
