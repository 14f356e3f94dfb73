/* A meter counts what this process has done for one route. It lasts as long as the process, so that a reload
 * does not reset it. Any thread may use it. */
#pragma once

#include "base/memory.h"
#include "message/message.h"
#include "meter/health.h"

struct meter;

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

struct meter *meter_of(const char *route);
/* meters_read leaves out a route that has no worker. */
void meter_add_workers(struct meter *meter, int32_t change);

void meter_received(struct meter *meter, const struct message *message, bool is_from_broker);
void meter_sent(struct meter *meter, bool was_delivered, int64_t took_ms);
void meter_set_lag(struct meter *meter, int64_t lag);
void meter_set_breaker(struct meter *meter, bool is_open);
/* Whether this process reaches the route's database and its broker, or listens for its pushes. */
void meter_set_ready(struct meter *meter, bool is_ready);

/* A source without a broker has a thread of its own, which leaves its health here for the route's. */
void meter_set_intake(struct meter *meter, const struct health *health);
struct health meter_intake(struct meter *meter);
/* This is when a pull began to wait for its source, or 0. It shows even while the pull is blocked. */
void meter_set_pull_asked(struct meter *meter, int64_t asked_ms);
int64_t meter_pull_asked_ms(struct meter *meter);

/* Appends the traffic since it last did so, if there has been enough to draw conclusions from. */
void meter_take_traffic(struct meter *meter, int64_t now_ms, struct buffer *json);
/* The caller frees the items. */
struct meter_readings meters_read(void);
