-- Corrections of files that were set aside, and sources that can be read but whose content is refused.

alter table siding._files add is_missing boolean not null default false; -- it was set aside because it had gone while it was being read

alter table siding._feeds
    add has_refused   boolean not null default false, -- `fault` is about what the source holds
    add restart_at    timestamptz,                    -- when a pull whose pages have shifted starts anew
    add restart_count integer not null default 0;     -- since the last pull that began at its time

alter table siding._told_troubles
    drop constraint subject_is_known,
    add constraint subject_is_known check (subject in ('process', 'target', 'source', 'files', 'intake'));

alter table siding._notices
    drop constraint kind_is_known,
    add constraint kind_is_known check (kind in (
        'blocked', 'attempts', 'stale', 'throttled', 'full', 'drain_overdue', 'file_set_aside', 'intake_failing',
        'outage', 'outage_ended', 'failing', 'failing_ended', 'source_away', 'source_away_ended', 'stopped', 'stopped_ended',
        'database_rewound', 'records_removed', 'broker_reordered', 'reading_fails'));
