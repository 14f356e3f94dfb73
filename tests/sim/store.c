#include "world.h"

enum {
    SLOW_LATENCY_MS = 600, /* each way, at most */
    GIVE_UP_MS = 400,      /* until a lost attempt is noticed, at most */
    PROMPT_MS = 250        /* a database that takes longer twice in a row is allowed to delay a hold */
};

struct call {
    enum applied_kind kind; /* a step, a round, a reading of marks or a plan */
    struct process *process;
    int64_t sent_ms;
    int attempts;
    union {
        struct step_call step;
        struct round_call round; /* a plan uses its token, fence and job */
    };
};

union answer {
    struct step_answer step;
    struct round_answer round;
    struct job job;
};

struct exchange {
    struct call call;
    union answer answer;
    int64_t commit; /* the serial number of the attempt that was carried out */
    bool has_incident;
    enum incident_kind incident;
    const struct call *round_call; /* for APPLIED_MARKED: the round that it follows */
};

struct report {
    struct process *process;
    int64_t delivered_ago_ms;
    int64_t messages;
    int64_t bytes;
    bool answered;
};

void store_init(struct world *world, struct store *store)
{
    store->job.include_blocked = world_mishap(world, 30);
    store->witness = world_serial(world);
    for (int link = 0; link < LINK_COUNT; link++)
        store->links[link].failover_count = world->failover.count > 0 ? -1 : 0;
}

static bool is_usable(const struct world *world, const struct store *store, enum link_name link)
{
    return store->links[link].failover_count == world->failover.count &&
           world->now_ms >= store->silent_until_ms;
}

bool store_is_connected(const struct world *world, const struct process *process)
{
    return is_usable(world, &process->store, LINK_ROUNDS);
}

static enum link_name link_of(const struct call *call)
{
    return call->kind == APPLIED_STEP ? LINK_STEPS : LINK_ROUNDS;
}

/* engine/store/witness.c */
static void verify(struct world *world, struct process *process, enum link_name link)
{
    struct store *store = &process->store;
    if (world->now_ms < store->silent_until_ms || !process->alive)
        return;
    enum verification verdict =
        world->plant == PLANT_UNSEEN_REWIND
            ? VERIFIED_SOUND
            : database_verify(world, process->store.witness, failover_has_lost(world, process));
    if (verdict == VERIFIED_SOUND) {
        store->links[link].failover_count = world->failover.count;
    } else if (verdict == VERIFIED_REWOUND) {
        TRACE(world, process, "misses one of its commits");
        store->witness = world_serial(world);
        store->silent_until_ms = world->now_ms + world->scenario.policy.lease_ms;
        for (int each = 0; each < LINK_COUNT; each++)
            store->links[each] = (struct connection){.failover_count = -1};
    }
}

static void confirm_commit(struct world *world, struct connection *link, int64_t commit)
{
    link->last_commit = commit;
    world->failover.kept_commit = max_i64(world->failover.kept_commit, commit);
}

static bool is_counted(const struct call *call)
{
    return call->kind == APPLIED_ROUND || (call->kind == APPLIED_STEP && call->step.step.is_binding);
}

void store_incident(struct process *process, enum incident_kind kind)
{
    process->store.has_incident = true;
    process->store.incident = kind;
}

void store_leave(struct world *world, const struct process *process)
{
    if (world->now_ms >= world->database.down_until_ms && is_usable(world, &process->store, LINK_ROUNDS))
        database_report(world, (struct report_call){process->store.witness, false, -1});
}

int64_t store_well_at_ms(const struct world *world)
{
    const struct database *database = &world->database;
    return max_i64(max_i64(database->down_until_ms, world->scenario.storm_ms) + GIVE_UP_MS,
                   database->slow_until_ms + (int64_t)2 * SLOW_LATENCY_MS);
}

static int64_t latency_ms(struct world *world)
{
    bool slow = world->now_ms < world->database.slow_until_ms;
    return world_between(world, 1, slow ? SLOW_LATENCY_MS : world->scenario.database_latency_ms);
}

static void execute(struct world *world, const struct call *call, union answer *answer)
{
    const struct round_call *round = &call->round;
    if (is_counted(call))
        failover_note_commit(world, call->process);
    if (call->kind == APPLIED_STEP) {
        database_step(world, &call->step, &answer->step);
        world_observe(world, (struct applied){APPLIED_STEP, .step = {&call->step, &answer->step}});
    } else if (call->kind == APPLIED_ROUND) {
        database_round(world, round, &answer->round);
        world_observe(world, (struct applied){APPLIED_ROUND, .round = {round, &answer->round}});
    } else if (call->kind == APPLIED_MARKED) {
        database_marked(world, round->round.token, &answer->round);
        world_observe(world, (struct applied){APPLIED_MARKED, .round = {round, &answer->round}});
    } else {
        answer->job = database_plan(world, round->round.token, round->round.fence_ms, round->job);
        world_observe(world, (struct applied){APPLIED_PLAN, .plan = {round, answer->job}});
    }
}

static void note_round_trip(struct world *world, const struct call *call, int64_t *last_took_ms)
{
    struct process *process = call->process;
    int64_t took_ms = world->now_ms - call->sent_ms;
    int64_t usual_ms = min_i64(took_ms, *last_took_ms);
    if (usual_ms > PROMPT_MS)
        process->database_slow_until_ms =
            max_i64(process->database_slow_until_ms, call->sent_ms + 3 * usual_ms);
    *last_took_ms = took_ms;
}

static void finish_step(struct world *world, const struct call *call, const struct step_answer *answer)
{
    struct process *process = call->process;
    note_round_trip(world, call, &process->store.step_took_ms);
    for (size_t i = 0; i < call->step.step.streams.count; i++) {
        const struct step_stream *entry = &call->step.step.streams.items[i];
        if (answer->streams[i].status == STREAM_ELSEWHERE && entry->intent != STEP_ACQUIRE)
            TRACE(world, process, "has lost s%s", entry->name);
    }
    bool follows_break = process->store.stepped_failover_count != world->failover.count;
    process->store.stepped_failover_count = world->failover.count;
    sequencer_step_done(process->dispatcher.sequencer,
                        &(struct step_result){call->sent_ms + process->clock_origin_ms, answer->streams,
                                              answer->parked, answer->suspension, answer->spread,
                                              follows_break});
    if (answer->next_due_ms != NEVER_MS)
        drain_expect(process->dispatcher.drain, answer->next_due_ms);
}

static void finish_round(struct world *world, const struct call *call, struct round_answer *answer)
{
    struct process *process = call->process;
    struct round_result *result = &answer->result;
    note_round_trip(world, call, &process->store.round_took_ms);
    for (size_t i = 0; i < result->mark_count; i++)
        answer->marks[i].message = database_marked_message(world, &answer->marks[i], &answer->rows[i]);
    result->marks = answer->marks;
    result->sent_ms = call->sent_ms + process->clock_origin_ms;
    result->resent = call->attempts > 1;
    process->marks_held = result->alive ? process->marks_held + (int)result->mark_count : 0;
    if (!result->alive && !call->round.round.last) {
        TRACE(world, process, "has lost its claims");
        world_count(world, PATH_CLAIMS_LOST);
    }
    if (result->plan == PLAN_DONE)
        world_count(world, PATH_JOB_DONE);
    drain_round_done(process->dispatcher.drain, result);
}

static void attempt(struct world *world, struct exchange *exchange);

static void ask_for_marks(struct world *world, const struct exchange *round)
{
    struct exchange *exchange = world_copy(world, round, sizeof *round);
    exchange->call.kind = APPLIED_MARKED;
    exchange->round_call = &round->call;
    attempt(world, exchange);
}

static void finish(struct world *world, const struct event *event)
{
    struct exchange *exchange = event->subject;
    if (event->value != world->failover.count) {
        attempt(world, exchange); /* the answer was lost with the server */
        return;
    }
    if (is_counted(&exchange->call))
        confirm_commit(world, &event->process->store.links[link_of(&exchange->call)], exchange->commit);
    if (exchange->call.kind == APPLIED_STEP) {
        finish_step(world, &exchange->call, &exchange->answer.step);
    } else if (exchange->call.kind == APPLIED_MARKED) {
        finish_round(world, exchange->round_call, &exchange->answer.round);
    } else if (exchange->call.kind == APPLIED_ROUND && exchange->answer.round.marked > 0) {
        ask_for_marks(world, exchange);
    } else if (exchange->call.kind == APPLIED_ROUND) {
        finish_round(world, &exchange->call, &exchange->answer.round);
    } else {
        event->process->store.job = exchange->answer.job;
        drain_planned(event->process->dispatcher.drain);
    }
}

static void trace_call(const struct world *world, const struct call *call, const char *what)
{
    static const char *const NAMES[] = {[APPLIED_STEP] = "step",
                                        [APPLIED_ROUND] = "round",
                                        [APPLIED_MARKED] = "the reading of round",
                                        [APPLIED_PLAN] = "plan"};
    TRACE(world, call->process, "%s %" PRId64 " %s", NAMES[call->kind],
          call->kind == APPLIED_STEP ? call->step.step.number : call->round.round.number, what);
}

static void arrive_late(struct world *world, const struct event *event)
{
    const struct exchange *exchange = event->subject;
    union answer unheard;
    if (event->value != world->failover.count)
        return;
    trace_call(world, &exchange->call, "reaches the database late");
    world_count(world, PATH_LATE_COMMIT);
    execute(world, &exchange->call, &unheard);
}

static void try_again(struct world *world, const struct event *event)
{
    attempt(world, event->subject);
}

static void arrive(struct world *world, const struct event *event)
{
    struct exchange *exchange = event->subject;
    struct process *process = exchange->call.process;
    struct event next = {.fire = try_again, .process = process, .subject = exchange, .value = event->value};
    if (world->now_ms < world->database.down_until_ms || event->value != world->failover.count) {
        world_after(world, world_between(world, GIVE_UP_MS / 2, GIVE_UP_MS), next);
    } else if (!is_usable(world, &process->store, link_of(&exchange->call))) {
        verify(world, process, link_of(&exchange->call));
        world_after(world, world_between(world, 1, GIVE_UP_MS), next);
    } else if (exchange->has_incident) {
        database_record_incident(world, exchange->incident);
        world_observe(world, (struct applied){APPLIED_INCIDENT, .incident = exchange->incident});
        exchange->has_incident = false;
        world_after(world, latency_ms(world), next);
    } else if (!world_mishap(world, world->scenario.lost_call_percent)) {
        execute(world, &exchange->call, &exchange->answer);
        exchange->commit = world_serial(world);
        next.fire = finish;
        world_after(world, latency_ms(world), next);
    } else {
        trace_call(world, &exchange->call, "gets no answer");
        int64_t late_ms = RANDOM_ONE_OF(&world->random, 0, 0, 500, 8000);
        if (late_ms == 0)
            execute(world, &exchange->call, &exchange->answer);
        else
            world_after(world, world_between(world, 1, late_ms),
                        (struct event){.fire = arrive_late, .subject = exchange, .value = event->value});
        world_after(world, world_between(world, 1, GIVE_UP_MS), next);
    }
}

static void attempt(struct world *world, struct exchange *exchange)
{
    exchange->call.sent_ms = world->now_ms;
    exchange->call.attempts++;
    world_after(world, latency_ms(world),
                (struct event){.fire = arrive, .subject = exchange, .value = world->failover.count});
}

static struct exchange *exchange_new(struct world *world, struct process *process, enum applied_kind kind)
{
    struct exchange *exchange = world_allocate(world, 1, sizeof *exchange);
    exchange->call.kind = kind;
    exchange->call.process = process;
    return exchange;
}

void store_step(struct world *world, struct process *process, const struct step *step)
{
    struct exchange *exchange = exchange_new(world, process, APPLIED_STEP);
    exchange->call.step = store_copy_step(world, process, *step);
    exchange->has_incident = process->store.has_incident;
    exchange->incident = process->store.incident;
    process->store.has_incident = false;
    attempt(world, exchange);
}

void store_round(struct world *world, struct process *process, const struct round *round)
{
    struct exchange *exchange = exchange_new(world, process, APPLIED_ROUND);
    exchange->call.round = store_copy_round(world, process, *round);
    process->marks_held -= (int)round->hand_ins.count;
    attempt(world, exchange);
}

void store_plan(struct world *world, struct process *process, int64_t token)
{
    struct exchange *exchange = exchange_new(world, process, APPLIED_PLAN);
    exchange->call.round.round = (struct round){.token = token, .fence_ms = flow_fence_ms(&process->flow)};
    exchange->call.round.job = process->store.job;
    attempt(world, exchange);
}

static void finish_report(struct world *world, const struct event *event)
{
    const struct report *report = event->subject;
    struct flow_control *flow = &event->process->flow;
    event->process->store.reporting = false;
    if (report->answered)
        flow_set_table_size(flow, report->messages, report->bytes);
    if (flow_is_full(flow, 0, 0))
        world_count(world, PATH_TABLE_FULL);
}

static void report_arrives(struct world *world, const struct event *event)
{
    struct report *report = event->subject;
    const struct limits *limits = &world->scenario.policy.limits;
    struct process *process = report->process;
    report->answered =
        world->now_ms >= world->database.down_until_ms && is_usable(world, &process->store, LINK_ROUNDS);
    if (report->answered) {
        database_report(world, (struct report_call){process->store.witness, process->slot < RUNNERS_MAX,
                                                    report->delivered_ago_ms});
        confirm_commit(world, &process->store.links[LINK_ROUNDS], world_serial(world));
    }
    if (limits->parked_messages == 0 && limits->parked_bytes == 0) {
        report->process->store.reporting = false;
        return;
    }
    database_parked_totals(world, &report->messages, &report->bytes);
    world_observe(world, (struct applied){APPLIED_COUNT_PARKED, .parked = {report->messages, report->bytes}});
    world_after(world, latency_ms(world),
                (struct event){.fire = finish_report, .process = report->process, .subject = report});
}

void store_report(struct world *world, struct process *process)
{
    const struct flow_control *flow = &process->flow;
    if (process->store.reporting)
        return;
    process->store.reporting = true;
    struct report *report = world_allocate(world, 1, sizeof *report);
    report->process = process;
    report->delivered_ago_ms =
        flow->delivered_start_ms == INT64_MIN ? -1 : flow->now_ms - flow->delivered_start_ms;
    world_after(world, latency_ms(world), (struct event){.fire = report_arrives, .subject = report});
}
