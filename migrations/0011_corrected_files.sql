-- Remembers which files were corrected, so that neither a correction nor the file that it replaced is mistaken for a new file.
alter table siding._files
    drop constraint state_is_known,
    add constraint state_is_known check (state in ('reading', 'done', 'set aside', 'skipped', 'corrected')),
    add corrects            bigint, -- if its present content is a correction, the take_number of the file that was first refused
    add uncorrected_count   bigint, -- how many of its records had been taken before that correction
    add first_record_digest bytea,
    add overlapping_count   bigint, -- all its records, if it was refused because some of them had been taken before
    add whereabouts         text;   -- what has become of a refused file that was not moved aside
