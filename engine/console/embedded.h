/* The console's files, which the build puts inside the binary. */
#pragma once

#include "store/scripts.h"

extern const struct scripts CONSOLE_ASSETS;
extern const struct scripts CONSOLE_STATEMENTS;

/* The text of the file with that name in any folder, or NULL. */
const char *embedded_text(const struct scripts *files, const char *name);
