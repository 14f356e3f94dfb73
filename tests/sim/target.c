#include "faults.h"
#include "world.h"

struct request {
    struct send send;
    int number;
    int outage;
    bool hangs_up;       /* the target closes the connection in place of an answer */
    int64_t deadline_ms; /* on the world's clock */
    struct outcome outcome;
};

static const char *const CLASS_NAMES[] = {
    [OUTCOME_SUCCESS] = "success",
    [OUTCOME_PERMANENT] = "permanent failure",
    [OUTCOME_TRANSIENT] = "transient failure",
    [OUTCOME_OUTAGE] = "outage",
    [OUTCOME_THROTTLED] = "throttled",
};

static void finish(struct world *world, const struct event *event)
{
    struct process *process = event->process;
    const struct request *request = event->subject;
    bool was_open = process->flow.breaker.open;
    process->requests_open--;
    const struct failure *failure = dispatch_done(&process->dispatcher, &request->send, &request->outcome);
    TRACE(world, process, "m%d ends: %s%s", request->number, CLASS_NAMES[request->outcome.class],
          failure != NULL && failure->verdict == VERDICT_BLOCKED ? ", blocked" : "");
    if (failure == NULL && was_open && world->scenario.is_quiet)
        world_count(world, PATH_PAST_FAILING_GROUPS);
    if (failure == NULL)
        return;
    if (request->outcome.class == OUTCOME_THROTTLED) {
        world_count(world, PATH_THROTTLED);
        judge_throttled(world, process, request->number, request->send.before, &request->outcome, failure);
        return;
    }
    judge_failure(world, request->number, request->outage, failure);
    if (failure->verdict == VERDICT_BLOCKED && request->outcome.class != OUTCOME_PERMANENT)
        world_count(world, PATH_ATTEMPTS_RAN_OUT);
    if (process->flow.breaker.open && !was_open) {
        TRACE(world, process, "the breaker opens");
        world_count(world, PATH_BREAKER);
    }
}

bool target_fails_group(const struct world *world, int group)
{
    return group >= world->scenario.groups - world->scenario.failing_groups;
}

static bool throttles(struct world *world, struct outcome *outcome)
{
    struct target *target = &world->target;
    if (world->now_ms >= target->throttles_until_ms)
        return false;
    if (world->now_ms >= target->next_taken_ms) {
        target->next_taken_ms = world->now_ms + target->interval_ms;
        return false;
    }
    outcome->class = OUTCOME_THROTTLED;
    outcome->retry_after_ms = target->retry_after_ms;
    return true;
}

/* Sets the outcome, and returns how long the target takes over it. */
static int64_t decide(struct world *world, struct request *request)
{
    const struct scenario *scenario = &world->scenario;
    const struct record *record = &world->traffic.records[request->number];
    enum poison poison = traffic_is_fixed(&request->send.message->identity) ? POISON_NONE : record->poison;
    int64_t timeout_ms = scenario->policy.send_timeout_ms;
    struct outcome *outcome = &request->outcome;
    if (world->now_ms < world->target.away_until_ms) {
        request->outage = world->target.outage;
        outcome->class = OUTCOME_OUTAGE;
        outcome->is_unreachable = world->target.refuses;
        return world->target.hangs ? timeout_ms : world_between(world, 0, 5);
    }
    if (throttles(world, outcome))
        return world_between(world, 0, 5);
    if (target_fails_group(world, record->group) && world->season == SEASON_STORM) {
        outcome->class = OUTCOME_OUTAGE;
        /* In a quiet run the deadline would otherwise depend on how many slots can hang. */
        return !scenario->is_quiet && record->group % 2 == 0 ? timeout_ms : world_between(world, 0, 30);
    }
    if (poison == POISON_TIMES_OUT && world->season == SEASON_STORM) {
        outcome->class = OUTCOME_OUTAGE;
        return timeout_ms;
    }
    if (poison == POISON_PERMANENT || poison == POISON_TRANSIENT) {
        outcome->class = poison == POISON_PERMANENT ? OUTCOME_PERMANENT : OUTCOME_TRANSIENT;
    } else if (world_mishap(world, scenario->failure_percent)) {
        outcome->class = (enum outcome_class)world_between(world, OUTCOME_PERMANENT, OUTCOME_OUTAGE);
        outcome->retry_after_ms = RANDOM_ONE_OF(&world->random, 0, 0, 0, 700);
        request->hangs_up = outcome->class == OUTCOME_OUTAGE && random_percent(&world->random, 50);
    }
    bool slow = record->group < scenario->slow_groups && world_mishap(world, 70);
    return world_between(world, 0, slow ? timeout_ms * 5 / 4 : 30);
}

/* The request has ended without an answer, and the target may still be at work on it. */
static void leave_in_doubt(struct world *world, struct request *request, int64_t ends_ms)
{
    int64_t wait_ms = world->scenario.policy.retry.doubt_wait_ms;
    if (wait_ms == 0 || !random_percent(&world->random, 70))
        return;
    int64_t applied_ms =
        ends_ms + (random_percent(&world->random, 50) ? wait_ms : world_between(world, 1, wait_ms));
    TRACE(world, NULL, "the target will apply m%d at %" PRId64, request->number, applied_ms);
    world_count(world, PATH_APPLIED_LATE);
    judge_late(world, request->number, applied_ms);
}

static void arrive(struct world *world, const struct event *event)
{
    struct request *request = event->subject;
    int64_t left_ms = request->deadline_ms - world->now_ms;
    int64_t takes_ms = 0;
    if (left_ms > 0) {
        takes_ms = min_i64(decide(world, request), left_ms);
        bool accepted = request->outcome.class == OUTCOME_SUCCESS;
        TRACE(world, event->process, "m%d reaches the target for %" PRId64 " ms%s", request->number, takes_ms,
              accepted ? ", accepted" : "");
        judge_request(world, request->number, world->now_ms + takes_ms);
        world->judge.fates[request->number].accepted |= accepted;
        if (takes_ms >= left_ms || request->hangs_up)
            leave_in_doubt(world, request, world->now_ms + takes_ms);
    } else {
        world_count(world, PATH_SEND_EXPIRED);
    }
    if (takes_ms >= left_ms || request->hangs_up) {
        request->outcome.class = OUTCOME_OUTAGE;
        request->outcome.is_in_doubt = world->plant != PLANT_UNSEEN_DOUBT;
    }
    world_after(world, takes_ms,
                (struct event){.fire = finish, .process = event->process, .subject = request});
}

void target_send(struct world *world, struct process *process, const struct send *send)
{
    struct request *request = world_allocate(world, 1, sizeof *request);
    *request = (struct request){
        .send = *send,
        .number = traffic_number(&send->message->identity),
        .outage = NOT_ONLY_AN_OUTAGE,
        .deadline_ms = send->deadline_ms - process->clock_origin_ms,
        .outcome.summary = "failed",
    };
    TRACE(world, process, "sends m%d of g%d%s", request->number, traffic_group(&send->message->group_hash),
          send->claim != NULL ? " from the table" : "");
    process->requests_open++;
    judge_dispatch(world, process, send);
    faults_ambush(world, process);
    if (process->flow.breaker.open)
        world_count(world, send->claim != NULL ? PATH_PARKED_PROBE : PATH_FRESH_PROBE);
    if (send->lane != NULL && send->before.tries > 0)
        world_count(world, PATH_IMMEDIATE_RETRY);
    if (send->has_token)
        world_count(world, PATH_STRAIN);
    if (flow_is_throttled(&process->flow))
        world_count(world, PATH_PACED);
    world_after(world, world_between(world, 0, 8),
                (struct event){.fire = arrive, .process = process, .subject = request});
}

void target_go_away(struct world *world, int64_t span_ms)
{
    struct target *target = &world->target;
    if (world->now_ms < target->away_until_ms)
        return;
    target->outage++;
    target->away_until_ms = world->now_ms + span_ms;
    target->hangs = random_percent(&world->random, 30);
    target->refuses = random_percent(&world->random, 40);
    TRACE(world, NULL, "the target is away for %" PRId64 " ms", span_ms);
}

void target_throttle(struct world *world, int64_t span_ms)
{
    struct target *target = &world->target;
    target->throttles_until_ms = max_i64(target->throttles_until_ms, world->now_ms + span_ms);
    target->interval_ms = RANDOM_ONE_OF(&world->random, 20, 200, 500, 5000);
    target->retry_after_ms = RANDOM_ONE_OF(&world->random, 0, 0, 1000);
    TRACE(world, NULL, "the target takes a request every %" PRId64 " ms, for %" PRId64 " ms",
          target->interval_ms, span_ms);
}
