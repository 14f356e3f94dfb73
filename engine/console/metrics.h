/* Answers /metrics, on the admin port's thread, and borrows the site. A thread of its own reads the figures
 * of the error table. A scrape waits a moment for those, and goes without them if the database is slow or
 * away. */
#pragma once

#include "console/site.h"
#include "store/reserve.h"

struct metrics;

/* A process that runs no route passes no `reserve`, and reports the table's figures for all of them. It keeps
 * a reserve of its own from the first scrape on. */
struct metrics *metrics_new(struct site *site, struct reserve *reserve);
/* Answers what is still open, so the server must outlive it. */
void metrics_free(struct metrics *metrics);

void metrics_handle(struct metrics *metrics, struct evhttp_request *request);
