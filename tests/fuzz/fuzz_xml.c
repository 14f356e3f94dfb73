/* Any bytes as an XML body. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    evaluate("xpath://o:b | /a/@id", (struct bytes){data, size});
    return 0;
}
