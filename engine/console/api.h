/* Answers the console's requests under /api/: logging in and out, and the questions of its pages. It borrows
 * the site and runs on the admin port's thread, with a pool of its own for what waits on the database. */
#pragma once

#include "console/site.h"

struct api;

struct api *api_new(struct site *site);
/* Answers what is still open, so the server must outlive it. */
void api_free(struct api *api);

void api_handle(struct api *api, struct evhttp_request *request, const char *name);
