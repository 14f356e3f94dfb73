#include "message/split/formats.h"

#include "message/json_pointer.h"

#include <string.h>

void split_deinit(struct split *split)
{
    for (size_t i = 0; i < split->spellings.count; i++)
        free(split->spellings.items[i]);
    free((void *)split->spellings.items);
    free((void *)split->required.items);
    free((void *)split->namespaces.items);
}

bool split_check_path(const struct split *split, struct error *error)
{
    if (split->kind == SPLIT_XML && !split_xml_can_follow(split)) {
        error_set(error, "is not a plain path of elements, or has a prefix that namespaces lacks");
        return error_hint(error,
                          "write a path such as xpath:/orders/order, and choose among them with filter");
    }
    struct json_pointer *pointer = NULL;
    bool ok = split->kind != SPLIT_JSON || json_pointer_parse(split->path, &pointer, error);
    json_pointer_free(pointer);
    return ok;
}

const char *split_content_type(const struct split *split)
{
    if (split->kind == SPLIT_LINES)
        return NULL;
    return split->kind == SPLIT_XML ? "application/xml" : "application/json";
}

static bool read_bytes(void *context, int64_t offset, uint8_t *space, size_t *size, struct error *error)
{
    (void)error;
    struct reader rest = {.rest = *(const struct bytes *)context};
    reader_bytes(&rest, (size_t)offset);
    *size = bytes_prefix(rest.rest, *size).size;
    if (*size > 0)
        memcpy(space, rest.rest.data, *size);
    return true;
}

struct input input_of_bytes(struct bytes *document)
{
    return (struct input){read_bytes, document};
}

bool splitting_has_room(struct splitting *splitting, size_t size)
{
    return size <= splitting->split->record_bytes_max ||
           document_fails(
               splitting->error,
               "has a record of over %zu bytes; look for an open quote, or raise limits.message_bytes",
               splitting->split->record_bytes_max);
}

bool splitting_take(struct splitting *splitting, struct bytes body, int64_t line, const char *fault)
{
    struct split_record record = {body, fault, ++splitting->record_count, line};
    return splitting->take(splitting->context, record, splitting->error);
}

static bool take_line(struct splitting *splitting, struct buffer *line, int64_t number)
{
    bool is_blank = strspn(buffer_string(line), " \t\r") == line->size;
    bool ok = is_blank || splitting_take(splitting, buffer_bytes(line), number, NULL);
    buffer_clear(line);
    return ok;
}

static bool split_lines(struct splitting *splitting)
{
    struct buffer line = {0};
    struct reader chunk = {0};
    int64_t number = 1;
    bool ok = true;
    while (ok &&
           (chunk.rest.size > 0 || (ok = decoder_next(&splitting->decoder, &chunk.rest, splitting->error))) &&
           chunk.rest.size > 0) {
        const uint8_t *end = memchr(chunk.rest.data, '\n', chunk.rest.size);
        buffer_append_bytes(
            &line, reader_bytes(&chunk, end == NULL ? chunk.rest.size : (size_t)(end - chunk.rest.data)));
        reader_bytes(&chunk, end != NULL);
        ok = splitting_has_room(splitting, line.size) &&
             (end == NULL || take_line(splitting, &line, number++));
    }
    ok = ok && take_line(splitting, &line, number);
    buffer_deinit(&line);
    return ok;
}

/* An empty file is an empty batch of lines or CSV, but it is no JSON or XML. Their parsers would not say why.
 */
static bool check_has_document(struct splitting *splitting)
{
    if (splitting->split->kind != SPLIT_JSON && splitting->split->kind != SPLIT_XML)
        return true;
    struct bytes head = {0};
    bool ok = decoder_next(&splitting->decoder, &head, splitting->error) &&
              (head.size > 0 || document_fails(splitting->error, "is empty, as after an export that failed"));
    decoder_rewind(&splitting->decoder);
    return ok;
}

bool split_run(const struct split *split, struct input input, record_fn *take, void *context,
               struct error *error)
{
    static bool (*const formats[])(struct splitting *) = {[SPLIT_JSON] = split_json,
                                                          [SPLIT_LINES] = split_lines,
                                                          [SPLIT_CSV] = split_csv,
                                                          [SPLIT_XML] = split_xml};
    struct splitting splitting = {.split = split, .take = take, .context = context, .error = error};
    bool ok = decoder_init(&splitting.decoder, input, split->encoding, error) &&
              check_has_document(&splitting) && formats[split->kind](&splitting);
    decoder_deinit(&splitting.decoder);
    return ok;
}
