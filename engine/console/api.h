/* The console's requests under /api/: logging in and out, and the questions of its pages. */
#pragma once

#include "console/site.h"

struct api;

struct api *api_new(struct site *site);
/* Answers what is still open, so the server must outlive it. */
void api_free(struct api *api);

void api_handle(struct api *api, struct evhttp_request *request, const char *name);
