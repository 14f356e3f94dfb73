/* Any bytes as stored headers: the entries that can be read are written back as the same bytes. */
#include "fuzz.h"

#include "message/headers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes stored = {data, size};
    struct buffer again = {0};
    struct header header;
    for (struct reader rest = {.rest = stored}; headers_next(&rest, &header);)
        headers_append(&again, header);
    REQUIRE(again.size == 0 || bytes_equal(buffer_bytes(&again), bytes_prefix(stored, again.size)));
    REQUIRE(headers_find(stored, HEADER_KIND_HEADER, "a").size <= size);
    buffer_deinit(&again);
    return 0;
}
