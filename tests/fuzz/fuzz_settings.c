/* Any bytes as the configuration file. */
#include "environment.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings *settings = NULL;
    struct error error;
    if (settings_parse("siding.yaml", (struct bytes){data, size}, &FAKE_ENVIRONMENT, &settings, &error)) {
        REQUIRE(settings->route_count > 0 && settings->routes[0].grouping.spelling != NULL);
    } else {
        require_helpful(&error);
        REQUIRE(error.is_users_input && strncmp(error.message, "siding.yaml:", strlen("siding.yaml:")) == 0);
    }
    settings_free(settings);
    return 0;
}
