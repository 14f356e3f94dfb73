/* Directories: one whose files are read, and one that gets a file for each message. */
#include "connectors/files/source/settings.h"
#include "connectors/files/target/settings.h"

const struct connector FILES_CONNECTOR = {.source = &FILES_SOURCE_KIND, .target = &FILES_TARGET_KIND};
