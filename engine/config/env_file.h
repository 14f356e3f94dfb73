/* Reads a file of variables by the rules of systemd's EnvironmentFile=. A shell cannot stand in for this: it
 * would expand a $ in a password, and run what follows the & of a URL. The callback only borrows its strings,
 * and runs on the caller's thread. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef void env_file_fn(void *context, const char *name, const char *value);

/* Passes each assignment on, in order. Like systemd, it passes over a line that is none. */
void env_file_parse(const char *text, env_file_fn *assign, void *context);
/* The same for a file. With a - before its path, it may be missing. */
MUST_CHECK bool env_file_load(const char *path, env_file_fn *assign, void *context, struct error *error);
