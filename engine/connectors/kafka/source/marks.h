/* This module makes read marks, which are evidence that a partition is being read. No timeout of an order
 * policy runs without them. The source's thread owns it.
 *
 * The leaders are asked for their end offsets about four times a second. Once reading has reached an answer,
 * a mark joins the partition's deliveries. While one leader is away no partition gets a mark, which loses
 * nothing, since a timeout needs the marks of all. */
#pragma once

#include "connectors/kafka/source/partitions.h"

struct marks;

/* Borrows the client. It signals `wakeup` when it has an answer. */
struct marks *marks_new(rd_kafka_t *client, int wakeup);
/* Waits for the question that is under way. Accepts NULL. */
void marks_free(struct marks *marks);

/* Takes an answer, adds the marks that are due, and asks again. Does not wait. */
void marks_serve(struct marks *marks, struct partitions *partitions);
