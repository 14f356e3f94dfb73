/* Takes the database back in time, by promoting a standby that has fallen behind or by putting back a copy of
 * its files. */
#pragma once

#include "database.h"

struct failover {
    struct database *standby; /* as it was when it fell behind, or NULL */
    int64_t cut_serial;       /* commits are numbered by world_serial, and it lacks those after this */
    bool has_unknown_writer;  /* a process that it has no record of has made a counted commit since */
    int64_t kept_commit;      /* the last one in the state directory, which all processes share */

    int count; /* a connection from before the last one is broken */
    struct lost_span {
        int64_t after;
        int64_t before;
    } lost[FAULTS_MAX];
};

/* The standby falls behind, and takes over after the span. */
void failover_begin(struct world *world, int64_t span_ms);
void failover_note_commit(struct world *world, const struct process *process);
/* Whether the database lacks a commit that the process has counted. */
bool failover_has_lost(const struct world *world, const struct process *process);
/* Whether none is under way, and every process has found its way back. */
bool failover_is_over(const struct world *world);
