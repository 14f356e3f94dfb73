/* HTTP: a server to which senders push, and a client that delivers. */
#include "connectors/http/source/settings.h"
#include "connectors/http/target/settings.h"

const struct connector HTTP_CONNECTOR = {.source = &HTTP_SOURCE_KIND, .target = &HTTP_TARGET_KIND};
