/* Any bytes as a JSON body. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes body = {data, size};
    bool is_valid = evaluate("json:", body);
    /* A document that is broken anywhere is unreadable wherever the pointer leads. */
    REQUIRE(!evaluate("json:/a", body) || is_valid);
    REQUIRE(!evaluate("json:/a/1/b", body) || is_valid);
    return 0;
}
