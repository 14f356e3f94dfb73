/* The build puts the console's files inside the binary. They are constant, so any thread may read them. */
#pragma once

#include "store/scripts.h"

extern const struct scripts CONSOLE_ASSETS;
extern const struct scripts CONSOLE_STATEMENTS;

/* The text of the file with that name in any folder, or NULL. */
const char *embedded_text(const struct scripts *files, const char *name);
