/* A sequencer with one stream, between a backlog, a target and a table that has no drain. Time passes a
 * millisecond at a time, and a step takes one. */
#pragma once

#include "samples.h"

#include "base/numbers.h"
#include "core/sequencer.h"

enum {
    BENCH_STREAM = 1,
    BENCH_GROUPS = 128,
    BENCH_SLOTS = 16
};

struct bench_group {
    int64_t answer_ms; /* how long the target takes */
    struct outcome outcome;
    bool in_table; /* or held */

    int sent;
    int parked;
    int lent;
    int64_t last_sent_ms;
    int64_t last_parked_offset;
};

struct bench {
    struct policy policy;
    struct stream_traits traits;
    struct flow_control flow;
    struct sequencer *sequencer;
    struct bench_group groups[BENCH_GROUPS];

    ARRAY_OF(char) backlog; /* each message's group */
    size_t read;
    size_t acked;
    int64_t committed;
    size_t buffered_max;
    bool started;
    int loans_returned;

    bool database_away;
    struct bytes checkpoint; /* the previous owner's */
    enum suspension suspension;
    const struct step *step;
    int64_t step_sent_ms;
    struct send sends[BENCH_SLOTS];
};

static inline struct bench *bench_new(struct policy policy, struct stream_traits traits)
{
    struct bench *bench = NEW(struct bench);
    bench->policy = policy;
    bench->traits = traits;
    flow_init(&bench->flow, &bench->policy, true, 0);
    bench->sequencer = sequencer_new(&bench->flow, traits);
    sequencer_offer(bench->sequencer, BENCH_STREAM, "orders");
    return bench;
}

static inline void bench_free(struct bench *bench)
{
    sequencer_free(bench->sequencer);
    free(bench->backlog.items);
    free(bench);
}

static inline void bench_publish(struct bench *bench, char group, int count)
{
    for (int i = 0; i < count; i++)
        *ARRAY_PUSH(bench->backlog) = group;
}

static inline void bench_read(struct bench *bench)
{
    while (
        bench->started && bench->read < bench->backlog.count && sequencer_wants_delivery(bench->sequencer) &&
        (bench->traits.kind == STREAM_LOG || bench->read - bench->acked < (size_t)bench->traits.prefetch)) {
        struct message *message = sample_message_new(bench->backlog.items[bench->read], (int64_t)bench->read);
        sequencer_receive(
            bench->sequencer,
            &(struct delivery){.stream_id = BENCH_STREAM, .message = message, .tag = bench->read});
        bench->read++;
    }
    if (sequencer_unsettled_count(bench->sequencer) > bench->buffered_max)
        bench->buffered_max = sequencer_unsettled_count(bench->sequencer);
}

static inline void bench_serve_target(struct bench *bench)
{
    for (struct send *send = bench->sends; send < bench->sends + BENCH_SLOTS; send++) {
        if (send->message == NULL && flow_has_slot(&bench->flow) &&
            sequencer_next_send(bench->sequencer, send)) {
            struct bench_group *group = &bench->groups[send->message->group_hash.bytes[0]];
            flow_send_started(&bench->flow, send);
            group->sent++;
            group->last_sent_ms = bench->flow.now_ms;
        }
        struct bench_group *group =
            send->message == NULL ? NULL : &bench->groups[send->message->group_hash.bytes[0]];
        if (group != NULL && bench->flow.now_ms - group->last_sent_ms >= group->answer_ms) {
            flow_send_ended(&bench->flow, send, &group->outcome);
            sequencer_sent(bench->sequencer, send, &group->outcome);
            send->message = NULL;
        }
    }
}

static inline void bench_answer_step(struct bench *bench)
{
    const struct step *step = bench->step;
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct step_park *park = &step->parks.items[i];
        struct bench_group *group = &bench->groups[park->message->group_hash.bytes[0]];
        assert_true(group->parked == 0 || park->message->offset > group->last_parked_offset);
        group->last_parked_offset = park->message->offset;
        group->in_table = true;
        group->parked++;
        group->lent += park->lent;
    }
    bench->loans_returned += (int)step->loans.count;
    bool parked[BENCH_GROUPS];
    for (size_t i = 0; i < step->look_ups.count; i++)
        parked[i] = bench->groups[step->look_ups.items[i].bytes[0]].in_table;
    struct stream_result stream = {.status = STREAM_OWNED, .checkpoint = bench->checkpoint};
    sequencer_step_done(bench->sequencer, &(struct step_result){.sent_ms = bench->step_sent_ms,
                                                                .streams = &stream,
                                                                .parked = parked,
                                                                .suspension = bench->suspension});
    bench->step = NULL;
}

static inline void bench_obey(struct bench *bench)
{
    for (struct stream_command command; sequencer_next_command(bench->sequencer, &command);) {
        if (command.kind == COMMAND_START) {
            sequencer_started(bench->sequencer, BENCH_STREAM, (struct start){.epoch = 1});
            bench->started = true;
        }
        if (command.kind == COMMAND_SETTLE && command.start.offset >= 0)
            bench->committed = command.start.offset;
        if (command.kind == COMMAND_FINISH)
            sequencer_receive(bench->sequencer,
                              &(struct delivery){.stream_id = BENCH_STREAM, .tag = (uint64_t)command.step});
        bench->acked += command.acks.count;
        free(command.acks.items);
    }
}

static inline void bench_run(struct bench *bench, int64_t span_ms)
{
    for (int64_t i = 0; i < span_ms; i++) {
        flow_tick(&bench->flow, bench->flow.now_ms + 1);
        if (bench->step != NULL && !bench->database_away)
            bench_answer_step(bench);
        bench_obey(bench);
        bench_read(bench);
        bench_serve_target(bench);
        if (bench->step == NULL) {
            bench->step = sequencer_next_step(bench->sequencer);
            bench->step_sent_ms = bench->flow.now_ms;
        }
    }
}

static const struct stream_traits PARTITION = {.kind = STREAM_LOG};
static const struct stream_traits QUEUE = {.kind = STREAM_QUEUE, .prefetch = 1000, .ack_within_ms = 10000};
