/* Any text as a selector, which then reads a JSON body, an XML body and itself as a form. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    evaluate(text, bytes_of_string("{\"a\": [1, {\"b\": \"c\"}], \"~/\": null}"));
    evaluate(text, bytes_of_string("<a xmlns:p='urn:o' id='1'><p:b>2</p:b><b>3</b></a>"));
    evaluate("form:a", (struct bytes){data, size});
    free(text);
    return 0;
}
