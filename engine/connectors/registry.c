#include "connectors/registry.h"

#include "config/connector.h"

#ifdef SIDING_TESTS
#define FOR_TESTS(entry) entry
#else
#define FOR_TESTS(entry)
#endif

/* Hints and the JSON Schema list the kinds in this order. */
// clang-format off
#define EACH_CONNECTOR(DO) \
    DO(KAFKA_CONNECTOR) \
    DO(RABBITMQ_CONNECTOR) \
    DO(INBOX_CONNECTOR) \
    DO(HTTP_CONNECTOR) \
    DO(PULL_CONNECTOR) \
    DO(SQL_CONNECTOR) \
    DO(FILES_CONNECTOR) \
    FOR_TESTS(DO(EXAMPLE_CONNECTOR))
// clang-format on

#define DECLARE(name) extern const struct connector name;
#define LIST(name) &(name),

EACH_CONNECTOR(DECLARE)
static const struct connector *const CONNECTORS[] = {EACH_CONNECTOR(LIST) NULL};

void connectors_register_all(void)
{
    for (const struct connector *const *each = CONNECTORS; *each != NULL; each++)
        connector_register(*each);
}

void connectors_print_versions(void)
{
    for (const struct connector *const *each = CONNECTORS; *each != NULL; each++) {
        if ((*each)->print_version != NULL)
            (*each)->print_version();
    }
}
