/* Decides which names `source.files` takes, and in what order. It keeps no state, so any thread may use
 * it. */
#pragma once

#include "connectors/files/source/settings.h"

bool file_name_is_wanted(const struct files_source_settings *settings, const char *name);

/* As people sort: a run of digits counts as a number, however it is padded, and a capital as its small
 * letter. Only equal names give 0. */
int file_names_compare(const char *left, const char *right);

/* What a rotated file was called: app.log for app.log.1, app.log-20260304 and app.1.log. Returns NULL for any
 * other name, or text to release with free(). */
char *file_name_before_rotation(const char *name);
