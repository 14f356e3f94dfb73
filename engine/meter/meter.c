#include "meter/meter.h"

#include "message/parts.h"

#include <string.h>

/* A span of traffic ends once it has reached both minimums, or else at the maximum. */
enum {
    SPAN_MESSAGES_MIN = 100,
    SPAN_MS_MIN = 5000,
    SPAN_MS_MAX = 10 * 60 * 1000,
};

const int64_t METER_BUCKETS_MS[METER_BUCKET_COUNT] = {2,   5,    10,   25,   50,    100,   250,
                                                      500, 1000, 2500, 5000, 10000, 30000, 60000};

static struct {
    pthread_mutex_t lock;
    struct meter *first;
} meters = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct meter *meter_of(const char *route)
{
    pthread_mutex_lock(&meters.lock);
    struct meter **link = &meters.first;
    while (*link != NULL && strcmp((*link)->reading.route, route) != 0)
        link = &(*link)->next;
    if (*link == NULL) {
        *link = NEW(struct meter);
        (*link)->reading.route = string_copy(route);
        (*link)->intake = HEALTH_WITHOUT_FAULT;
        atomic_init(&(*link)->lag, -1);
        pthread_mutex_init(&(*link)->lock, NULL);
    }
    struct meter *meter = *link;
    pthread_mutex_unlock(&meters.lock);
    return meter;
}

void meter_received(struct meter *meter, const struct message *message, bool is_from_broker)
{
    pthread_mutex_lock(&meter->lock);
    meter->reading.received +=
        message->parts.data == NULL ? 1 : message->part_count + message->unwanted_count;
    if (is_from_broker)
        traffic_count_stream(&meter->traffic, message);
    if (message->parts.data == NULL)
        traffic_count_group(&meter->traffic, message);
    struct message part;
    for (struct reader rest = {.rest = message->parts}; parts_next(&rest, message, &part);)
        traffic_count_group(&meter->traffic, &part);
    pthread_mutex_unlock(&meter->lock);
}

void meter_sent(struct meter *meter, bool was_delivered, int64_t took_ms)
{
    size_t bucket = 0;
    while (bucket < METER_BUCKET_COUNT && took_ms > METER_BUCKETS_MS[bucket])
        bucket++;
    pthread_mutex_lock(&meter->lock);
    meter->reading.delivered += was_delivered;
    meter->reading.failed += !was_delivered;
    meter->reading.request_ms += took_ms;
    if (bucket < METER_BUCKET_COUNT)
        meter->reading.buckets[bucket]++;
    pthread_mutex_unlock(&meter->lock);
}

void meter_set_intake(struct meter *meter, const struct health *health)
{
    pthread_mutex_lock(&meter->lock);
    meter->intake = *health;
    pthread_mutex_unlock(&meter->lock);
}

struct health meter_intake(struct meter *meter)
{
    pthread_mutex_lock(&meter->lock);
    struct health health = meter->intake;
    pthread_mutex_unlock(&meter->lock);
    return health;
}

void meter_take_traffic(struct meter *meter, int64_t now_ms, struct buffer *json)
{
    pthread_mutex_lock(&meter->lock);
    if (meter->span_start_ms == 0)
        meter->span_start_ms = now_ms;
    int64_t span_ms = now_ms - meter->span_start_ms;
    bool is_telling = meter->traffic.total >= SPAN_MESSAGES_MIN;
    if (span_ms >= (is_telling ? SPAN_MS_MIN : SPAN_MS_MAX)) {
        if (!is_telling)
            traffic_deinit(&meter->traffic);
        traffic_append_json(&meter->traffic, span_ms, json);
        traffic_deinit(&meter->traffic);
        meter->span_start_ms = now_ms;
    }
    pthread_mutex_unlock(&meter->lock);
}

struct meter_readings meters_read(void)
{
    struct meter_readings readings = {0};
    pthread_mutex_lock(&meters.lock);
    for (struct meter *meter = meters.first; meter != NULL; meter = meter->next) {
        if (atomic_load(&meter->worker_count) == 0)
            continue;
        struct meter_reading *reading = ARRAY_PUSH(readings);
        pthread_mutex_lock(&meter->lock);
        *reading = meter->reading;
        pthread_mutex_unlock(&meter->lock);
        reading->lag = atomic_load(&meter->lag);
        reading->breaker_is_open = atomic_load(&meter->breaker_is_open);
        reading->is_ready = atomic_load(&meter->is_ready);
    }
    pthread_mutex_unlock(&meters.lock);
    return readings;
}
