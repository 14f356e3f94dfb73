/* Drives libcurl's multi interface from an event loop, and runs on that loop's thread. A multi owns the
 * connections and keeps them alive between transfers. The transfers remain their caller's. */
#pragma once

#include "base/loop.h"
#include "config/settings.h"

#include <curl/curl.h>

struct multi;

/* Call the first before any thread starts, and the second after all have ended. */
void http_client_init(void);
void http_client_deinit(void);

/* Fires on the loop, once the transfer has been removed. */
typedef void transfer_done_fn(CURL *transfer, CURLcode code);

struct multi *multi_new(struct event_base *base, int32_t connections_max, transfer_done_fn *done);
/* Remove every transfer first. */
void multi_free(struct multi *multi);

void multi_add(struct multi *multi, CURL *transfer);
/* Cuts a transfer off, and closes its connection. `done` does not fire. */
void multi_remove(struct multi *multi, CURL *transfer);

/* Makes a transfer with the settings that every request of Siding's has. */
CURL *transfer_new(const struct tls_settings *tls);
