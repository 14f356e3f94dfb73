#include "replay.h"

#include <stdio.h>

#define APPLIED_TEXT(name, text) text,
const char *const APPLIED_TEXTS[APPLIED_KIND_COUNT] = {APPLIED_KINDS(APPLIED_TEXT)};

void replay_init(struct replay *replay, const char *url)
{
    *replay = (struct replay){.url = url, .link.connection = sql_connect(url)};
}

void replay_deinit(struct replay *replay)
{
    for (int number = 0; number < GROUPS_MAX; number++)
        PQfinish(replay->lockers[number]);
    PQfinish(replay->link.connection);
    free(replay->group_ids.items);
    free(replay->callers.items);
    free(replay->drainers.items);
    buffer_deinit(&replay->model);
    buffer_deinit(&replay->real);
}

/* tests/sql/test_replay.py registers a route for each combination of the settings that the SQL depends on. */
static void start_seed(struct replay *replay, struct world *world)
{
    const struct scenario *scenario = &world->scenario;
    snprintf(replay->route, sizeof replay->route, "%s-%s-%s",
             scenario->traits.kind == STREAM_LOG ? "log" : "queue",
             scenario->policy.scheduled_drain ? "scheduled" : "continuous",
             scenario->policy.one_group ? "one" : "many");
    PGresult *result = sql_query(replay->link.connection, "select replay.start('%s')", replay->route);
    replay->route_id = (int32_t)strtol(PQgetvalue(result, 0, 0), NULL, 10);
    PQclear(result);
    REQUIRE(replay->route_id > 0);
    replay->world = world;
    replay->now_ms = -1;
}

void replay_end_seed(struct replay *replay)
{
    for (int number = 0; number < GROUPS_MAX; number++) {
        if (PQtransactionStatus(replay->lockers[number]) == PQTRANS_INTRANS)
            PQclear(sql_query(replay->lockers[number], "rollback"));
    }
    replay_free_stores(replay);
    replay->world = NULL;
    replay->group_ids.count = 0;
}

static void set_clock(struct replay *replay, int64_t now_ms)
{
    if (now_ms == replay->now_ms)
        return;
    replay->now_ms = now_ms;
    PQclear(sql_query(replay->link.connection, "set replay.now = '2000-01-01 %02d:%02d:%06.3f+00'",
                      (int)(now_ms / 3600000), (int)(now_ms / 60000 % 60), (double)(now_ms % 60000) / 1000));
}

static void apply(struct replay *replay, const struct applied *applied)
{
    if (applied->kind == APPLIED_STEP)
        replay_step(replay, applied);
    else if (applied->kind == APPLIED_ROUND || applied->kind == APPLIED_MARKED)
        replay_round(replay, applied);
    else if (applied->kind == APPLIED_PLAN)
        replay_plan(replay, applied);
    else if (applied->kind == APPLIED_REPORT)
        replay_report(replay, &applied->report);
    else if (applied->kind == APPLIED_COUNT_PARKED)
        replay_count_parked(replay, applied);
    else if (applied->kind == APPLIED_INCIDENT) /* its token only has to differ from those before */
        PQclear(sql_query(replay->link.connection,
                          "select siding._note_incident(%" PRId32 ", txid_current(), '%s', '0', 'a sign')",
                          replay->route_id, incident_name(applied->incident)));
    else
        replay_action(replay, applied);
}

bool replay_call(struct replay *replay, struct world *world, const struct applied *applied)
{
    if (replay->world == NULL)
        start_seed(replay, world);
    set_clock(replay, world->now_ms);
    buffer_clear(&replay->model);
    buffer_clear(&replay->real);
    replay->applied = applied;
    apply(replay, applied);
    replay_append_state(&replay->model, world);
    PGresult *differences =
        sql_query(replay->link.connection, "select replay.differences(%" PRId32 ", $$%s$$, $$%s$$)",
                  replay->route_id, buffer_string(&replay->model), buffer_string(&replay->real));
    int count = PQntuples(differences);
    for (int row = 0; row < count; row++)
        puts(PQgetvalue(differences, row, 0));
    PQclear(differences);
    return count == 0;
}
