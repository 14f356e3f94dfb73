/* Any bytes as a document to split. The first chooses how. */
#include "fuzz.h"

#include "message/split/split.h"

static bool take(void *context, struct split_record record, struct error *error)
{
    (void)context, (void)error;
    REQUIRE(record.line > 0 && record.body.size > 0 && unicode_is_utf8(record.body));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct split splits[] = {{.kind = SPLIT_CSV},
                                          {SPLIT_JSON, .path = "/a/0"},
                                          {SPLIT_JSON, .path = ""},
                                          {.kind = SPLIT_LINES},
                                          {SPLIT_XML, .path = "//b"},
                                          {SPLIT_XML, .path = "/a/b"},
                                          {.kind = SPLIT_CSV, .footer_rows = 2}};
    if (size == 0)
        return 0;
    struct split split = splits[data[0] % COUNT_OF(splits)];
    split.record_bytes_max = 1000;
    struct bytes document = {data + 1, size - 1};
    struct error error;
    if (!split_run(&split, input_of_bytes(&document), take, NULL, &error))
        REQUIRE(error.is_users_input);
    return 0;
}
