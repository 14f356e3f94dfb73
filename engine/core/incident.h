/* An incident is a sign that messages may have been lost or reordered outside Siding. Each one is logged,
 * written to the history and sent as a notice. sql/2_engine/incidents.sql decides whether the route halts. */
#pragma once

enum incident_kind {
    INCIDENT_DATABASE_REWOUND, /* the database lacks commits that a process or the broker has seen */
    INCIDENT_RECORDS_REMOVED,  /* the broker lost messages that the route still needed */
    INCIDENT_BROKER_REORDERED, /* the broker sent older messages after newer ones */
    INCIDENT_READING_FAILS,    /* a fault of reading would repeat until the broker drops the messages */
};

/* Returns the name that the log, the history and the notices use. */
static inline const char *incident_name(enum incident_kind kind)
{
    static const char *const names[] = {[INCIDENT_DATABASE_REWOUND] = "database_rewound",
                                        [INCIDENT_RECORDS_REMOVED] = "records_removed",
                                        [INCIDENT_BROKER_REORDERED] = "broker_reordered",
                                        [INCIDENT_READING_FAILS] = "reading_fails"};
    return names[kind];
}
