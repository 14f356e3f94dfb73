/* In the state directory, a process leaves what the next one must know even if the database has forgotten it.
 * Each file has one line. Any number of processes may share the directory, and it never keeps more than 4,096
 * files. Every function may block, and all but the first are safe from any thread. */
#pragma once

#include "base/error.h"

/* Call it before any thread starts. NULL stands for systemd's directory, or else the user's. */
void state_choose_directory(const char *configured);

/* Checks that the directory could be written, and creates nothing. */
MUST_CHECK bool state_check(struct error *error);

/* Returns the lowest number that no other process in this directory has. It stays this process's until that
 * ends. It is 0 where the directory cannot be locked. */
int state_slot(void);

/* Replaces the file at once. A crash of the machine leaves the old line or the new one. */
MUST_CHECK bool state_write(const char *name, const char *line, struct error *error);

/* Gives a line that the caller frees, or NULL if there is no such file. A damaged file is an error, and is
 * removed. */
MUST_CHECK bool state_read(const char *name, char **line, struct error *error);

/* Calls `visit` with the name of each file. */
void state_list(void (*visit)(void *context, const char *name), void *context);
