/* Writes the metrics that docs/monitoring.md lists, in Prometheus's text format. It keeps no state, so any
 * thread may call it. */
#pragma once

#include "base/rows.h"
#include "meter/meter.h"

void exposition_append_meters(struct buffer *out, const struct meter_readings *readings);
/* `routes` are the rows of statements/metrics.sql, or NULL if the database has not answered. With `readings`,
 * only their routes are written. */
void exposition_append_table(struct buffer *out, const struct rows *routes,
                             const struct meter_readings *readings);
