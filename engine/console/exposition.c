#include "console/exposition.h"

#include <inttypes.h>
#include <string.h>

struct family {
    const char *name;
    const char *type;
    const char *help;
    size_t offset;     /* of its value in a meter's reading */
    const char *label; /* besides the route */
};

#define READING(member) .offset = offsetof(struct meter_reading, member)

static const struct family METERED[] = {
    {"siding_received_total", "counter", "Messages that this process has taken from the source.",
     READING(received)},
    {"siding_delivered_total", "counter", "Messages that the target has accepted from this process.",
     READING(delivered)},
    {"siding_failed_total", "counter", "Tries of this process that failed.", READING(failed)},
    {"siding_source_lag", "gauge",
     "Messages of this process's partitions or queues that are neither delivered nor parked.", READING(lag)},
};
static const struct family BREAKER = {"siding_breaker_open", "gauge",
                                      .help = "1 while this process takes the target to be away."};
static const struct family READY = {
    "siding_route_ready", "gauge",
    .help = "1 while this process reaches the route's database and broker, or listens for its pushes."};
static const struct family DELIVERY = {"siding_delivery_seconds", "histogram",
                                       .help = "How long tries took, failed or not."};
static const struct family DATABASE = {"siding_database_up", "gauge",
                                       .help = "1 if the figures of the error table could be read."};

static const struct family TABULATED[] = {
    {"siding_parked_messages", "gauge", .help = "Messages in the error table."},
    {"siding_parked_groups", "gauge", .help = "Groups in the error table."},
    {"siding_blocked_groups", "gauge", .help = "Groups that need a person."},
    {"siding_oldest_parked_seconds", "gauge",
     .help = "The age of the oldest message in the error table, or 0."},
    {"siding_oldest_transaction_age", "gauge",
     .help = "How many transactions have written since the oldest open one began."},
    {"siding_no_rows_total", "counter",
     .help = "Statements of the SQL target that touched no row, in any process."},
    {"siding_source_up", "gauge",
     .help = "1 while the route's source can be read. Absent while it is stopped."},
    {"siding_set_aside_files", "gauge",
     .help = "Files that were set aside in the last 24 hours, and have not been taken since."},
    {"siding_route_state", "gauge", "1 for the state that the route is in.", .label = "state"},
    {"siding_dropped_total", "counter", "Messages that the route's rules have dropped, in any process.",
     .label = "reason"},
};

static void append_heading(struct buffer *out, const struct family *family)
{
    buffer_append_format(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help, family->name,
                         family->type);
}

/* A route's name needs no escape: the settings allow none that would. */
static void append_sample(struct buffer *out, const char *name, const char *route, int64_t value)
{
    buffer_append_format(out, "%s{route=\"%s\"} %" PRId64 "\n", name, route, value);
}

static void append_histogram(struct buffer *out, const struct meter_reading *reading)
{
    const char *name = DELIVERY.name;
    int64_t count = 0;
    for (size_t i = 0; i < METER_BUCKET_COUNT; i++) {
        count += reading->buckets[i];
        buffer_append_format(out, "%s_bucket{route=\"%s\",le=\"%g\"} %" PRId64 "\n", name, reading->route,
                             (double)METER_BUCKETS_MS[i] / 1000, count);
    }
    count = reading->delivered + reading->failed;
    buffer_append_format(out, "%s_bucket{route=\"%s\",le=\"+Inf\"} %" PRId64 "\n", name, reading->route,
                         count);
    buffer_append_format(out, "%s_sum{route=\"%s\"} %.3f\n", name, reading->route,
                         (double)reading->request_ms / 1000);
    buffer_append_format(out, "%s_count{route=\"%s\"} %" PRId64 "\n", name, reading->route, count);
}

void exposition_append_meters(struct buffer *out, const struct meter_readings *readings)
{
    for (size_t i = 0; i < COUNT_OF(METERED); i++) {
        append_heading(out, &METERED[i]);
        for (size_t j = 0; j < readings->count; j++) {
            int64_t value = 0;
            memcpy(&value, (const char *)&readings->items[j] + METERED[i].offset, sizeof value);
            if (value >= 0)
                append_sample(out, METERED[i].name, readings->items[j].route, value);
        }
    }
    append_heading(out, &BREAKER);
    for (size_t i = 0; i < readings->count; i++)
        append_sample(out, BREAKER.name, readings->items[i].route, readings->items[i].breaker_is_open);
    append_heading(out, &READY);
    for (size_t i = 0; i < readings->count; i++)
        append_sample(out, READY.name, readings->items[i].route, readings->items[i].is_ready);
    append_heading(out, &DELIVERY);
    for (size_t i = 0; i < readings->count; i++)
        append_histogram(out, &readings->items[i]);
}

static bool is_wanted(const struct meter_readings *readings, const char *route)
{
    for (size_t i = 0; readings != NULL && i < readings->count; i++) {
        if (strcmp(readings->items[i].route, route) == 0)
            return true;
    }
    return readings == NULL;
}

void exposition_append_table(struct buffer *out, const struct rows *routes,
                             const struct meter_readings *readings)
{
    append_heading(out, &DATABASE);
    buffer_append_format(out, "%s %d\n", DATABASE.name, routes != NULL);
    for (size_t i = 0; routes != NULL && i < COUNT_OF(TABULATED); i++) {
        const struct family *family = &TABULATED[i];
        append_heading(out, family);
        for (size_t row = 0; row < rows_count(routes); row++) {
            const char *route = rows_find(routes, row, "route");
            if (strcmp(rows_find(routes, row, "name"), family->name) != 0 || !is_wanted(readings, route))
                continue;
            buffer_append_format(out, "%s{route=\"%s\"", family->name, route);
            if (family->label != NULL)
                buffer_append_format(out, ",%s=\"%s\"", family->label, rows_find(routes, row, "label"));
            buffer_append_format(out, "} %s\n", rows_find(routes, row, "value"));
        }
    }
}
