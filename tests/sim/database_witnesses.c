/* sql/2_engine/witnesses.sql and incidents.sql. A process has one token for all its witnesses. */
#include "world.h"

enum {
    PATIENCE_MS = 3000
};

/* Keeps the processes other than `token` whose entry lasts until `now_ms`. */
static void remove_from(struct witnesses *list, int64_t token, int64_t now_ms)
{
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        if (list->items[i].token != token && list->items[i].expires_at_ms >= now_ms)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

void database_note_process(struct world *world, int64_t token, bool is_running)
{
    struct witnesses *processes = &world->database.processes;
    remove_from(processes, token, world->now_ms);
    REQUIRE(processes->count < WITNESSES_MAX);
    if (is_running)
        processes->items[processes->count++] = (struct witness){token, world->now_ms + REPORT_VALID_MS};
}

void database_record_incident(struct world *world, enum incident_kind kind)
{
    struct database *database = &world->database;
    TRACE(world, NULL, "table: records %s", incident_name(kind));
    judge_incident(world, kind);
    if (kind == INCIDENT_DATABASE_REWOUND && world_is_kafka(world))
        return;
    world_count(world, kind == INCIDENT_DATABASE_REWOUND ? PATH_REWIND_HALTED : PATH_READING_FAILS);
    database->paused_at_ms = min_i64(database->paused_at_ms, world->now_ms);
    database->is_halted = true;
}

static void extend_leases(struct world *world, int64_t until_ms)
{
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        struct lease *lease = &world->database.streams[stream];
        lease->free_at_ms = max_i64(lease->free_at_ms, until_ms);
    }
}

static void take_leases(struct world *world, int64_t until_ms)
{
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        struct lease *lease = &world->database.streams[stream];
        if (lease->token != 0 && lease->free_at_ms != NEVER_MS)
            database_doubt_cleared(world, lease->token);
        if (lease->epoch > 0) {
            lease->token = 0;
            lease->free_at_ms = until_ms;
        }
    }
    for (int number = 0; number < world->scenario.groups; number++)
        database_note_doubt(world, number, NULL, until_ms);
}

enum verification database_verify(struct world *world, int64_t token, bool has_lost)
{
    struct database *database = &world->database;
    const struct policy *policy = &world->scenario.policy;
    int64_t until_ms =
        world->now_ms + policy->lease_ms + policy->send_timeout_ms + policy->retry.doubt_wait_ms;
    bool has_no_witness = false;
    if (database->is_new_lineage) {
        database->is_new_lineage = false;
        database->awaited = database->processes;
        database->awaited_since_ms = world->now_ms;
        has_no_witness = database->awaited.count == 0;
        extend_leases(world, until_ms);
    }
    remove_from(&database->awaited, token, INT64_MIN);
    bool is_behind = has_lost || database->lacks_kept_commit;
    if (!is_behind && database->awaited.count > 0 && world->now_ms < database->awaited_since_ms + PATIENCE_MS)
        return VERIFIED_WAITING;
    if (!is_behind && !has_no_witness && database->awaited.count == 0)
        return VERIFIED_SOUND;

    if (database->lacks_kept_commit)
        world_count(world, PATH_KEPT_COMMIT_MISSED);
    else
        world_count(world, has_lost ? PATH_COMMIT_MISSED : PATH_WITNESS_MISSED);
    database->lacks_kept_commit = false;
    database->awaited.count = 0;
    if (!database->has_rewind_on_record)
        database_record_incident(world, INCIDENT_DATABASE_REWOUND);
    database->has_rewind_on_record = true;
    take_leases(world, until_ms);
    return has_lost ? VERIFIED_REWOUND : VERIFIED_SOUND;
}
