/* Puts the listed files into the order in which they are taken. It runs on the intake thread, and borrows its
 * arguments. */
#pragma once

#include "connectors/files/source/file_list.h"

/* First finds the place of each file whose `begun_ns` is 0. */
MUST_CHECK bool file_order_sort(struct feed *feed, int directory, struct error *error);
