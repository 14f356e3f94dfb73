#include "connectors/kafka/source/marks.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/kafka/source/questions.h"

enum {
    ASK_EVERY_MS = 200,
    BREAK_MS = 2000 /* a longer gap between answers, beyond a fetch's wait, starts the marks anew */
};

struct marks {
    struct asker *asker;
    int break_ms;
    int64_t asked_ms;
    bool is_asking;
};

struct marks *marks_new(rd_kafka_t *client, int wakeup)
{
    struct marks *marks = NEW(struct marks);
    marks->break_ms = BREAK_MS + fetch_wait_ms(client);
    marks->asker = asker_new(rd_kafka_offsets_for_times, client, marks->break_ms, wakeup);
    return marks;
}

void marks_free(struct marks *marks)
{
    if (marks != NULL)
        asker_free(marks->asker);
    free(marks);
}

static void add_if_reached(struct partitions *partitions, struct partition *partition)
{
    struct marking *marking = &partition->lease.marking;
    if (marking->pending.through_ms == 0 || partition->lease.next_offset < marking->pending_end)
        return;
    turns_add(&partitions->turns, &partition->lease.turn,
              (struct delivery){.stream_id = partition->stream_id, .mark = marking->pending});
    marking->pending.through_ms = 0;
}

static void take_end(const struct marks *marks, struct partitions *partitions, struct partition *partition,
                     int64_t end)
{
    struct marking *marking = &partition->lease.marking;
    int64_t now_ms = system_now_ms();
    if (marking->since_ms == 0 || now_ms - marking->answered_ms > marks->break_ms) {
        /* Only the next question is sure to have been asked since this answer. */
        *marking = (struct marking){.since_ms = now_ms, .answered_ms = now_ms};
        return;
    }
    marking->answered_ms = now_ms;
    add_if_reached(partitions, partition);
    if (marking->pending.through_ms != 0)
        return; /* the oldest one is kept, so that a steady lag still yields marks */
    marking->pending = (struct read_mark){marking->since_ms, marks->asked_ms};
    /* The answer stops at an open transaction, behind which other producers' records may be waiting. */
    marking->pending_end = max_i64(end, partition_fetched_end(partitions, partition));
    add_if_reached(partitions, partition);
}

static void take_answer(const struct marks *marks, struct partitions *partitions,
                        const rd_kafka_topic_partition_list_t *answer)
{
    for (int i = 0; i < answer->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &answer->elems[i];
        struct partition *partition = partitions_find(partitions, entry->topic, entry->partition);
        if (partition == NULL || partition->lease.state != PARTITION_READING)
            continue;
        if (partition->lease.interruption == INTERRUPTION_DAMAGED)
            partition->lease.marking = (struct marking){0};
        else if (partition_is_flowing(partition) && entry->err == RD_KAFKA_RESP_ERR_NO_ERROR &&
                 entry->offset >= 0)
            take_end(marks, partitions, partition, entry->offset);
    }
}

void marks_serve(struct marks *marks, struct partitions *partitions)
{
    rd_kafka_topic_partition_list_t *answer = asker_take(marks->asker);
    if (answer != NULL) {
        take_answer(marks, partitions, answer);
        rd_kafka_topic_partition_list_destroy(answer);
        marks->is_asking = false;
    }
    int64_t now_ms = system_now_ms();
    if (marks->is_asking || now_ms - marks->asked_ms < ASK_EVERY_MS)
        return;
    rd_kafka_topic_partition_list_t *question =
        partitions_list(partitions, PARTITION_READING, RD_KAFKA_OFFSET_END);
    marks->asked_ms = now_ms;
    marks->is_asking = question != NULL;
    if (question != NULL)
        asker_ask(marks->asker, question);
}
