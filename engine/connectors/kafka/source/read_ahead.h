/* This module bounds what the source's thread reads ahead of the subscriber.
 *
 * Most of it waits in the queues of turns.h. librdkafka's own queue is short, because a pause discards what
 * is in it. A fetch is sized in compressed bytes and unpacked whole, on top of the read-ahead, so it is kept
 * small. Before librdkafka 2.2, a fetcher that finds the queue full rests for a second unless it is woken. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdint.h>

struct read_ahead {
    int64_t backlog_bytes; /* the limit of turns.h */
    int64_t records_max;   /* this and the next are for librdkafka's queue */
    int64_t bytes_max;
    int64_t fetch_bytes;   /* from one broker; it sends one batch of any size if that comes first */
    int64_t taken_records; /* since the fetchers were last woken */
    int64_t taken_bytes;
};

struct read_ahead read_ahead_for(int64_t buffer_bytes);
/* The same amount, but all of it in librdkafka's queue. */
struct read_ahead read_ahead_in_library(struct read_ahead read_ahead);
void read_ahead_configure(struct read_ahead read_ahead, rd_kafka_conf_t *configuration);

/* Counts a record that has left librdkafka's queue. Returns true each time that half of the queue has left,
 * which is when to wake the fetchers. */
bool read_ahead_take(struct read_ahead *read_ahead, size_t size);
bool fetchers_need_waking(void);
