/* Any text as a value with ${...} in it. */
#include "environment.h"
#include "fuzz.h"

#include "config/substitute.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    struct buffer out = {0};
    struct error error;
    if (substitute(text, &FAKE_ENVIRONMENT, &out, &error)) {
        REQUIRE(strlen(buffer_string(&out)) == out.size);
        REQUIRE(strstr(text, "${") != NULL || strcmp(text, buffer_string(&out)) == 0);
    } else {
        require_helpful(&error);
        REQUIRE(strstr(error.message, SECRET) == NULL || strstr(text, SECRET) != NULL);
    }
    buffer_deinit(&out);
    free(text);
    return 0;
}
