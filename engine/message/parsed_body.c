#include "message/parsed_body.h"

#include "message/encoding.h"
#include "message/xml.h"

void parsed_body_clear(struct parsed_body *parsed)
{
    for (; parsed->answered_count > 0; parsed->answered_count--)
        buffer_clear(&parsed->queries.items[parsed->answered_count - 1].value);
    buffer_clear(&parsed->converted);
    buffer_clear(&parsed->text_fault);
    buffer_clear(&parsed->json_fault);
    buffer_clear(&parsed->xml_fault);
    xmlFreeDoc(parsed->tree);
    parsed->tree = NULL;
    parsed->is_decoded = false;
}

void parsed_body_deinit(struct parsed_body *parsed)
{
    for (size_t i = 0; i < parsed->queries.count; i++)
        buffer_deinit(&parsed->queries.items[i].value);
    for (size_t i = 0; i < parsed->xpaths.count; i++)
        xpath_free(parsed->xpaths.items[i].compiled);
    free(parsed->queries.items);
    free(parsed->xpaths.items);
    buffer_deinit(&parsed->converted);
    buffer_deinit(&parsed->text_fault);
    buffer_deinit(&parsed->json_fault);
    buffer_deinit(&parsed->xml_fault);
    xmlFreeDoc(parsed->tree);
}

bool parsed_body_decode(struct parsed_body *parsed, struct bytes body, struct bytes headers,
                        const char *setting)
{
    if (!parsed->is_decoded) {
        struct error error;
        parsed->text = body;
        if (!encoding_decode(&parsed->text, encoding_label(headers, setting).name, &parsed->converted,
                             &error))
            buffer_append_string(&parsed->text_fault, error.message);
        parsed->is_decoded = true;
    }
    return parsed->text_fault.size == 0;
}

enum selection parsed_body_select_json(struct parsed_body *parsed, const struct json_pointer *pointer,
                                       bool keeps_quotes, struct buffer *value, struct buffer *fault)
{
    size_t i = 0;
    while (i < parsed->queries.count && (parsed->queries.items[i].pointer != pointer ||
                                         parsed->queries.items[i].keeps_quotes != keeps_quotes))
        i++;
    if (i == parsed->queries.count)
        *ARRAY_PUSH(parsed->queries) = (struct json_query){.pointer = pointer, .keeps_quotes = keeps_quotes};
    if (i >= parsed->answered_count) {
        buffer_clear(&parsed->json_fault);
        json_queries_run(&parsed->queries.items[parsed->answered_count],
                         parsed->queries.count - parsed->answered_count, parsed->text, &parsed->json_fault);
        parsed->answered_count = parsed->queries.count;
    }
    buffer_append_bytes(value, buffer_bytes(&parsed->queries.items[i].value));
    return json_query_result(&parsed->queries.items[i], &parsed->json_fault, fault);
}

enum selection parsed_body_select_xml(struct parsed_body *parsed, const struct xpath *xpath,
                                      struct buffer *value, struct buffer *fault)
{
    if (parsed->tree == NULL && parsed->xml_fault.size == 0)
        parsed->tree = xml_read(parsed->text, false, &parsed->xml_fault);
    if (parsed->tree != NULL)
        return xpath_select_in_tree(parsed_body_xpath(parsed, xpath), parsed->tree, value, fault);
    buffer_append_bytes(fault, buffer_bytes(&parsed->xml_fault));
    return SELECTION_UNREADABLE;
}

struct xpath *parsed_body_xpath(struct parsed_body *parsed, const struct xpath *original)
{
    for (size_t i = 0; i < parsed->xpaths.count; i++) {
        if (parsed->xpaths.items[i].original == original)
            return parsed->xpaths.items[i].compiled;
    }
    struct xpath *compiled = xpath_compile_again(original);
    *ARRAY_PUSH(parsed->xpaths) = (struct own_xpath){original, compiled};
    return compiled;
}
