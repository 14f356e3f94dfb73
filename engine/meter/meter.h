/* A meter counts what this process has done for one route. It lasts as long as the process, so that a reload
 * does not reset it. Any thread may use it. */
#pragma once

#include "meter/health.h"
#include "meter/traffic.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    METER_BUCKET_COUNT = 14
};
/* The upper bounds of the histogram of requests. */
extern const int64_t METER_BUCKETS_MS[METER_BUCKET_COUNT];

struct meter_reading {
    const char *route;
    int64_t received;
    int64_t delivered;
    int64_t failed;
    int64_t request_ms;                  /* the sum over all requests */
    int64_t buckets[METER_BUCKET_COUNT]; /* each request is in one at most */
    int64_t lag;                         /* -1: unknown */
    bool breaker_is_open;
    bool is_ready;
};

struct meter_readings {
    struct meter_reading *items;
    size_t count;
    size_t capacity;
};

struct meter {
    /* Callers read and write these directly. */
    _Atomic int32_t worker_count; /* meters_read leaves out a route that has none */
    _Atomic int64_t lag;
    /* This is when a pull began to wait for its source, or 0. It shows even while the pull is blocked. */
    _Atomic int64_t pull_asked_ms;
    atomic_bool breaker_is_open;
    /* Whether this process reaches the route's database and its broker, or listens for its pushes. */
    atomic_bool is_ready;

    /* The rest is private. */
    struct meter *next;
    pthread_mutex_t lock; /* It guards the members below. */
    struct meter_reading reading;
    struct health intake;
    struct traffic traffic;
    int64_t span_start_ms; /* 0 until it is first asked for */
};

struct meter *meter_of(const char *route);

void meter_received(struct meter *meter, const struct message *message, bool is_from_broker);
void meter_sent(struct meter *meter, bool was_delivered, int64_t took_ms);

/* A source without a broker has a thread of its own, which leaves its health here for the route's. */
void meter_set_intake(struct meter *meter, const struct health *health);
struct health meter_intake(struct meter *meter);

/* Appends the traffic since it last did so, if there has been enough to draw conclusions from. */
void meter_take_traffic(struct meter *meter, int64_t now_ms, struct buffer *json);
/* The caller frees the items. */
struct meter_readings meters_read(void);
