#include "replay.h"

#include <stdio.h>
#include <string.h>

typedef ARRAY_OF(char *) line_list;

void replay_init(struct replay *replay, const char *url)
{
    *replay = (struct replay){.url = url, .connection = stores_connect(url)};
}

void replay_deinit(struct replay *replay)
{
    for (int number = 0; number < GROUPS_MAX; number++)
        PQfinish(replay->lockers[number]);
    PQfinish(replay->connection);
    free(replay->group_ids.items);
    buffer_deinit(&replay->model);
    buffer_deinit(&replay->real);
}

/* tests/sql/test_replay.py registers a route for each combination of the settings that the SQL depends on. */
static void start_seed(struct replay *replay, const struct scenario *scenario)
{
    snprintf(replay->route, sizeof replay->route, "%s-%s-%s",
             scenario->traits.kind == STREAM_LOG ? "log" : "queue",
             scenario->policy.scheduled_drain ? "scheduled" : "continuous",
             scenario->policy.one_group ? "one" : "many");
    PGresult *result = stores_query(replay->connection, "select replay.start('%s')", replay->route);
    replay->route_id = (int32_t)strtol(PQgetvalue(result, 0, 0), NULL, 10);
    PQclear(result);
    REQUIRE(replay->route_id > 0);
    replay->stores = stores_new(replay->connection, replay->route_id);
    replay->now_ms = -1;
}

void replay_end_seed(struct replay *replay)
{
    for (int number = 0; number < GROUPS_MAX; number++) {
        if (PQtransactionStatus(replay->lockers[number]) == PQTRANS_INTRANS)
            PQclear(stores_query(replay->lockers[number], "rollback"));
    }
    if (replay->stores != NULL)
        stores_free(replay->stores);
    replay->stores = NULL;
    replay->group_ids.count = 0;
}

static void set_clock(struct replay *replay, int64_t now_ms)
{
    if (now_ms == replay->now_ms)
        return;
    replay->now_ms = now_ms;
    PQclear(stores_query(replay->connection, "set replay.now = '2000-01-01 %02d:%02d:%06.3f+00'",
                         (int)(now_ms / 3600000), (int)(now_ms / 60000 % 60),
                         (double)(now_ms % 60000) / 1000));
}

static void append_count(struct buffer *out, int64_t messages, int64_t bytes)
{
    buffer_append_format(out, "parked: %" PRId64 " messages, %" PRId64 " bytes\n", messages, bytes);
}

static void count_parked(struct replay *replay, const struct applied *applied)
{
    int64_t messages;
    int64_t bytes;
    stores_count_parked(replay->stores, &messages, &bytes);
    append_count(&replay->real, messages, bytes);
    append_count(&replay->model, applied->parked.messages, applied->parked.bytes);
}

static void apply(struct replay *replay, struct world *world, const struct applied *applied)
{
    const struct report_call *report = &applied->report;
    switch (applied->kind) {
    case APPLIED_STEP:
        replay_step(replay, world, applied);
        break;
    case APPLIED_ROUND:
    case APPLIED_MARKED:
        replay_round(replay, world, applied);
        break;
    case APPLIED_PLAN:
        replay_plan(replay, applied);
        break;
    case APPLIED_REPORT:
        stores_report(replay->stores, report->witness, report->is_running, REPORT_VALID_MS,
                      report->delivered_ago_ms);
        break;
    case APPLIED_COUNT_PARKED:
        count_parked(replay, applied);
        break;
    case APPLIED_INCIDENT: /* its token only has to differ from those before */
        PQclear(stores_query(replay->connection,
                             "select siding._note_incident(%" PRId32 ", txid_current(), '%s', '0', 'a sign')",
                             replay->route_id, incident_name(applied->incident)));
        break;
    default:
        replay_action(replay, world, applied);
    }
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Cuts the text into lines, which borrow from it. */
static line_list sorted_lines(struct buffer *text)
{
    line_list lines = {0};
    char *rest = NULL;
    for (char *line = strtok_r((char *)text->data, "\n", &rest); line != NULL;
         line = strtok_r(NULL, "\n", &rest))
        *ARRAY_PUSH(lines) = line;
    qsort((void *)lines.items, lines.count, sizeof *lines.items, compare_lines);
    return lines;
}

static bool compare_answers(const struct replay *replay)
{
    if (bytes_equal(buffer_bytes(&replay->model), buffer_bytes(&replay->real)))
        return true;
    printf("the model answers:\n%sthe SQL answers:\n%s", buffer_string(&replay->model),
           buffer_string(&replay->real));
    return false;
}

/* The state's lines have no order. Prints those that only one side has. */
static bool compare_states(struct replay *replay)
{
    line_list model = sorted_lines(&replay->model);
    line_list real = sorted_lines(&replay->real);
    bool are_equal = true;
    for (size_t in_model = 0, in_real = 0; in_model < model.count || in_real < real.count;) {
        int order = in_model == model.count ? 1
                    : in_real == real.count ? -1
                                            : strcmp(model.items[in_model], real.items[in_real]);
        if (order != 0)
            printf("only the %s has  %s\n", order < 0 ? "model" : "SQL  ",
                   order < 0 ? model.items[in_model] : real.items[in_real]);
        are_equal &= order == 0;
        in_model += order <= 0;
        in_real += order >= 0;
    }
    free((void *)model.items);
    free((void *)real.items);
    return are_equal;
}

static void read_states(struct replay *replay, const struct world *world)
{
    replay_append_state(&replay->model, world);
    PGresult *result = stores_query(replay->connection, "select replay.state(%" PRId32 ")", replay->route_id);
    for (int row = 0; row < PQntuples(result); row++)
        buffer_append_format(&replay->real, "%s\n", PQgetvalue(result, row, 0));
    PQclear(result);
}

bool replay_call(struct replay *replay, struct world *world, const struct applied *applied)
{
    if (replay->stores == NULL)
        start_seed(replay, &world->scenario);
    set_clock(replay, world->now_ms);
    buffer_clear(&replay->model);
    buffer_clear(&replay->real);
    apply(replay, world, applied);
    bool answers_agree = compare_answers(replay);
    buffer_clear(&replay->model);
    buffer_clear(&replay->real);
    read_states(replay, world);
    return compare_states(replay) && answers_agree;
}
