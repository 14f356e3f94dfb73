/* Any bytes as the body of a refusal. */
#include "fuzz.h"

#include "net/fault.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer words = {0};
    fault_append_words(&words, (struct bytes){data, size}, 422);
    REQUIRE(strcspn(buffer_string(&words), "\r\n") == words.size);
    buffer_deinit(&words);
    return 0;
}
