/* A whole route at volume: a sequencer and a drain, between one stream, a table and a target that a test
 * scripts. Time passes a millisecond at a time. The table keeps only how many messages each group has. */
#pragma once

#include "samples.h"

#include "base/list.h"
#include "base/numbers.h"
#include "core/dispatch.h"

#include <stdlib.h>

enum {
    ROUTE_GROUPS = 32768,
    ROUTE_SLOTS = 64
};

static const struct stream_traits PARTITION = {.kind = STREAM_LOG};
static const struct stream_traits QUEUE = {.kind = STREAM_QUEUE, .prefetch = 1000, .ack_within_ms = 10000};

struct route_group {
    int64_t answer_ms;             /* This and the next are the script of route_scripted_target. */
    const struct outcome *failure; /* NULL: it is accepted */

    int parked;
    int lent;
    int64_t last_parked_offset;
    struct tally tally; /* of the first parked message */
    int64_t failed_ms;
    int64_t due_ms;
    struct list due_link;
    bool is_claimed;
    bool is_blocked;
    bool is_held;

    int published;
    int sent;
    int accepted;
    int64_t published_ms; /* of its last message */
};

struct route_request {
    struct send send;
    struct outcome outcome;
    int64_t ends_ms;
};

struct route;
/* Sets the outcome of a request that begins now, and returns how long it takes. */
typedef int64_t route_target_fn(struct route *route, int group, struct outcome *outcome);

struct route {
    struct policy policy;
    struct stream_traits traits;
    struct flow_control flow;
    struct dispatcher dispatcher;
    route_target_fn *target;
    void *context;

    ARRAY_OF(int) backlog; /* each message's group */
    int reads_per_ms;
    size_t read;
    size_t acked;
    int64_t committed;
    bool started;
    bool is_subscribed;
    int channel_closes;

    struct route_group groups[ROUTE_GROUPS];
    struct list due; /* the longest due first */
    bool has_rounds;
    int64_t database_ms; /* for a step or a round */
    bool is_database_away;
    struct bytes checkpoint; /* the previous owner's */
    enum suspension suspension;
    const struct step *step;
    const struct round *round;
    int64_t step_ms;
    int64_t round_ms;
    struct route_request requests[ROUTE_SLOTS];
    int64_t next_end_ms;

    int sent;
    int accepted;
    int throttled;
    int parked; /* now */
    int blocked;
    int loans_returned;
    int64_t buffered_max;
    int64_t longest_wait_ms; /* from a group's last message being published until it was accepted */
};

static inline int route_group_of(const struct digest *group_hash)
{
    int group = 0;
    memcpy(&group, group_hash->bytes + sizeof(uint64_t), sizeof group);
    return group;
}

static inline struct message *route_message_new(int group, int64_t offset)
{
    struct message draft = {.offset = offset, .partition = 0};
    uint64_t hash = (uint64_t)group * 0x9e3779b97f4a7c15 >> 24;
    memcpy(draft.group_hash.bytes, &hash, sizeof hash);
    memcpy(draft.group_hash.bytes + sizeof hash, &group, sizeof group);
    memcpy(draft.identity.bytes, &offset, sizeof offset);
    memcpy(draft.identity.bytes + sizeof offset, &group, sizeof group);
    return message_new(&draft);
}

static inline int64_t route_scripted_target(struct route *route, int group, struct outcome *outcome)
{
    if (route->groups[group].failure != NULL)
        *outcome = *route->groups[group].failure;
    return route->groups[group].answer_ms;
}

/* Makes a route whose drain never runs, so that what is parked stays. Its broker and database are quick. */
static inline struct route *route_without_drain(struct policy policy, struct stream_traits traits)
{
    struct route *route = NEW(struct route);
    route->policy = policy;
    route->traits = traits;
    route->target = route_scripted_target;
    route->reads_per_ms = INT32_MAX;
    route->database_ms = 1;
    flow_init(&route->flow, &route->policy, true, 0);
    route->dispatcher = (struct dispatcher){.flow = &route->flow,
                                            .sequencer = sequencer_new(&route->flow, traits),
                                            .drain = drain_new(&route->flow, DRAIN_CONTINUOUS, 1)};
    sequencer_offer(route->dispatcher.sequencer, 1, "orders");
    list_init(&route->due);
    for (int group = 0; group < ROUTE_GROUPS; group++)
        list_init(&route->groups[group].due_link);
    return route;
}

enum route_kind {
    ROUTE_LOG,
    ROUTE_QUEUE,
    ROUTE_TABLE_ONLY,
    ROUTE_KINDS
};

/* Makes a whole route, with the default settings. */
static inline struct route *route_new(enum route_kind kind, route_target_fn *target, void *context)
{
    struct policy policy = {
        .concurrency = ROUTE_SLOTS,
        .buffer_bytes = 64 << 20,
        .lease_ms = 5000,
        .send_timeout_ms = 10000,
        .probe_every_ms = 5000,
        .retry = {.attempts = 10, .backoff_ms = 1000, .max_backoff_ms = 300000, .multiplier = 2},
        .table_only = kind == ROUTE_TABLE_ONLY,
    };
    struct stream_traits queue = {.kind = STREAM_QUEUE, .prefetch = 1000, .ack_within_ms = 30000};
    struct route *route = route_without_drain(policy, kind == ROUTE_QUEUE ? queue : PARTITION);
    route->target = target;
    route->context = context;
    route->reads_per_ms = 20;
    route->database_ms = 4;
    route->has_rounds = true;
    return route;
}

static inline void route_free(struct route *route)
{
    sequencer_free(route->dispatcher.sequencer);
    drain_free(route->dispatcher.drain);
    free(route->backlog.items);
    free(route);
}

/* `each` messages for every one of so many groups, interleaved. */
static inline void route_publish(struct route *route, int first_group, int groups, int each)
{
    for (int i = 0; i < groups * each; i++) {
        int group = first_group + i % groups;
        *ARRAY_PUSH(route->backlog) = group;
        route->groups[group].published++;
        route->groups[group].published_ms = route->flow.now_ms;
    }
}

static inline struct route_group *route_due_group(struct list *link)
{
    return CONTAINER_OF(link, struct route_group, due_link);
}

static inline void route_schedule(struct route *route, struct route_group *group, int64_t due_ms)
{
    group->due_ms = due_ms;
    list_remove(&group->due_link);
    struct list *before = route->due.previous;
    while (before != &route->due && route_due_group(before)->due_ms > due_ms)
        before = before->previous;
    list_prepend(before, &group->due_link);
    drain_expect(route->dispatcher.drain, max_i64(due_ms - route->flow.now_ms, 0));
}

static inline void route_record_failure(struct route *route, struct route_group *group,
                                        const struct failure *failure)
{
    group->tally = failure->tally;
    group->failed_ms = route->flow.now_ms;
    group->is_blocked = failure_is_final(failure);
    route->blocked += group->is_blocked;
    list_remove(&group->due_link);
    if (!group->is_blocked)
        route_schedule(route, group, route->flow.now_ms + failure->retry_ms);
}

static inline void route_record_delivery(struct route *route, struct route_group *group)
{
    group->parked--;
    route->parked--;
    group->tally = (struct tally){0};
}

static inline void route_answer_step(struct route *route)
{
    const struct step *step = route->step;
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct step_park *park = &step->parks.items[i];
        struct route_group *group = &route->groups[route_group_of(&park->message->group_hash)];
        assert_true(group->parked == 0 || park->message->offset > group->last_parked_offset);
        group->last_parked_offset = park->message->offset;
        route->parked++;
        group->lent += park->lent;
        group->is_claimed |= park->lent;
        if (group->parked++ == 0 && park->failure != NULL)
            route_record_failure(route, group, park->failure);
        else if (group->parked == 1)
            route_schedule(route, group, route->flow.now_ms);
    }
    for (size_t i = 0; i < step->loans.count; i++) {
        int number = 0;
        memcpy(&number, step->loans.items[i].identity.bytes + sizeof(int64_t), sizeof number);
        struct route_group *group = &route->groups[number];
        route->loans_returned++;
        group->is_claimed = false;
        if (step->loans.items[i].failure != NULL)
            route_record_failure(route, group, step->loans.items[i].failure);
        else
            route_record_delivery(route, group);
        if (group->parked == 0)
            list_remove(&group->due_link);
    }
    bool *parked = memory_zeroed(step->look_ups.count + 1, sizeof *parked);
    for (size_t i = 0; i < step->look_ups.count; i++) {
        const struct route_group *group = &route->groups[route_group_of(&step->look_ups.items[i])];
        parked[i] = group->parked > 0 || group->is_held;
    }
    struct stream_result stream = {.status = STREAM_OWNED, .checkpoint = route->checkpoint};
    struct step_result result = {
        .sent_ms = route->step_ms, .streams = &stream, .parked = parked, .suspension = route->suspension};
    sequencer_step_done(route->dispatcher.sequencer, &result);
    free(parked);
    route->step = NULL;
}

typedef ARRAY_OF(struct mark) route_marks;

static inline void route_mark(struct route *route, struct route_group *group, route_marks *marks)
{
    int number = (int)(group - route->groups);
    group->is_claimed = true;
    *ARRAY_PUSH(*marks) = (struct mark){
        .group_id = number,
        .message = route_message_new(number, group->accepted),
        .tally = group->tally,
        .failed_ago_ms = group->tally.tries > 0 ? route->flow.now_ms - group->failed_ms : -1,
    };
}

static inline void route_hand_in(struct route *route, const struct hand_in *hand_in, route_marks *marks)
{
    struct route_group *group = &route->groups[hand_in->group_id];
    group->is_claimed = false;
    if (hand_in->failure != NULL) {
        route_record_failure(route, group, hand_in->failure);
        return;
    }
    if (hand_in->sent)
        route_record_delivery(route, group);
    if (group->parked == 0)
        list_remove(&group->due_link);
    else if (!hand_in->turn_over)
        route_mark(route, group, marks);
    else if (hand_in->sent)
        route_schedule(route, group, route->flow.now_ms);
}

/* As siding._take_due. */
static inline int32_t route_take(struct route *route, route_marks *marks, int64_t *next_due_ms)
{
    const struct round *round = route->round;
    struct choice choice = round->choice;
    int64_t now_ms = route->flow.now_ms;
    int32_t taken = 0;
    struct list *link = route->due.previous;
    for (; link != &route->due && route_due_group(link)->due_ms > now_ms; link = link->previous)
        *next_due_ms = route_due_group(link)->due_ms - now_ms;
    for (int seen = 0; link != &route->due && seen < 2000; link = link->previous, seen++) {
        struct route_group *group = route_due_group(link);
        if (taken >= min_i64(round->wanted, group->due_ms > now_ms - FRESH_MS ? choice.fresh : choice.newest))
            break;
        if (!group->is_claimed && group->tally.tries == 0) {
            route_mark(route, group, marks);
            taken++;
        }
    }
    int64_t most =
        choice.fresh + choice.oldest == 0 ? round->wanted : min_i64(round->wanted, taken + choice.oldest);
    LIST_EACH (group, &route->due, struct route_group, due_link) {
        if (taken >= most || group->due_ms > now_ms)
            break;
        if (!group->is_claimed) {
            route_mark(route, group, marks);
            taken++;
        }
    }
    return taken;
}

static inline void route_answer_round(struct route *route)
{
    route_marks marks = {0};
    struct round_result result = {.sent_ms = route->round_ms, .alive = true, .next_due_ms = -1};
    for (size_t i = 0; i < route->round->hand_ins.count; i++)
        route_hand_in(route, &route->round->hand_ins.items[i], &marks);
    if (route->round->wanted > 0)
        result.taken = route_take(route, &marks, &result.next_due_ms);
    result.marks = marks.items;
    result.mark_count = marks.count;
    drain_round_done(route->dispatcher.drain, &result);
    free(marks.items);
    route->round = NULL;
}

static inline void route_serve_source(struct route *route)
{
    struct sequencer *sequencer = route->dispatcher.sequencer;
    for (struct stream_command command; sequencer_next_command(sequencer, &command);) {
        if (command.kind == COMMAND_START) {
            sequencer_started(sequencer, 1, (struct start){.epoch = 1, .offset = route->traits.prefetch});
            route->started = true;
        }
        if (command.kind == COMMAND_SETTLE && command.start.offset >= 0)
            route->committed = command.start.offset;
        if (command.kind == COMMAND_FINISH)
            sequencer_receive(sequencer, &(struct delivery){.stream_id = 1, .tag = (uint64_t)command.step});
        route->acked += command.acks.count;
        free(command.acks.items);
    }
    bool is_queue = route->traits.kind == STREAM_QUEUE;
    bool admits = flow_admits(&route->flow);
    route->channel_closes += is_queue && route->is_subscribed && !admits;
    route->is_subscribed = admits;
    for (int i = 0; i < route->reads_per_ms && route->started && admits &&
                    route->read < route->backlog.count && sequencer_wants_delivery(sequencer) &&
                    (!is_queue || route->read - route->acked < (size_t)route->traits.prefetch);
         i++, route->read++) {
        struct message *message = route_message_new(route->backlog.items[route->read], (int64_t)route->read);
        sequencer_receive(sequencer,
                          &(struct delivery){.stream_id = 1, .message = message, .tag = route->read});
    }
    route->buffered_max = max_i64(route->buffered_max, (int64_t)sequencer_unsettled_count(sequencer));
}

static inline void route_end_request(struct route *route, struct route_request *request)
{
    struct route_group *group = &route->groups[route_group_of(&request->send.message->group_hash)];
    route->throttled += request->outcome.class == OUTCOME_THROTTLED;
    if (request->outcome.class == OUTCOME_SUCCESS) {
        route->accepted++;
        if (++group->accepted == group->published)
            route->longest_wait_ms =
                max_i64(route->longest_wait_ms, route->flow.now_ms - group->published_ms);
    }
    dispatch_done(&route->dispatcher, &request->send, &request->outcome);
    request->send.message = NULL;
}

static inline void route_serve_target(struct route *route)
{
    int64_t now_ms = route->flow.now_ms;
    if (now_ms >= route->next_end_ms) {
        route->next_end_ms = NEVER_MS;
        for (struct route_request *request = route->requests; request < route->requests + ROUTE_SLOTS;
             request++) {
            if (request->send.message != NULL && now_ms >= request->ends_ms)
                route_end_request(route, request);
            else if (request->send.message != NULL)
                route->next_end_ms = min_i64(route->next_end_ms, request->ends_ms);
        }
    }
    struct route_request *request = route->requests;
    for (struct send send; dispatch_next(&route->dispatcher, &send); route->sent++) {
        while (request->send.message != NULL)
            request++;
        *request = (struct route_request){.send = send, .outcome.summary = "failed"};
        int group = route_group_of(&send.message->group_hash);
        route->groups[group].sent++;
        request->ends_ms = now_ms + route->target(route, group, &request->outcome);
        route->next_end_ms = min_i64(route->next_end_ms, request->ends_ms);
    }
}

static inline void route_run(struct route *route, int64_t span_ms)
{
    for (int64_t i = 0; i < span_ms; i++) {
        int64_t now_ms = route->flow.now_ms + 1;
        flow_tick(&route->flow, now_ms);
        if (route->step != NULL && !route->is_database_away && now_ms >= route->step_ms + route->database_ms)
            route_answer_step(route);
        if (route->round != NULL && now_ms >= route->round_ms + route->database_ms)
            route_answer_round(route);
        route_serve_target(route);
        route_serve_source(route);
        if (route->step == NULL) {
            route->step = sequencer_next_step(route->dispatcher.sequencer);
            route->step_ms = now_ms;
        }
        if (route->round == NULL && route->has_rounds) {
            route->round = drain_next_round(route->dispatcher.drain);
            route->round_ms = now_ms;
        }
    }
}
