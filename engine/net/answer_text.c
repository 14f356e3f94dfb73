#include "net/answer_text.h"

#include "base/text.h"
#include "message/encoding.h"
#include "message/media_type.h"

static void decode(struct answer_text *text, struct bytes content_type, const struct answer_rules *rules)
{
    const char *setting = rules == NULL ? NULL : rules->response_encoding;
    struct buffer label = {0};
    struct error error;
    buffer_append_bytes(&label, setting != NULL ? bytes_of_string(setting)
                                                : media_type_parameter(content_type, "charset"));
    struct bytes body = text->text;
    if (!encoding_decode(&text->text, buffer_string(&label), &text->converted, &error)) {
        const char *advice = "set response_encoding to the one that it is in, such as windows-1252";
        buffer_append_format(&text->fault, "the body %s; %s", error.message,
                             rules != NULL && rules->reads_pages ? ENCODING_ADVICE : advice);
        encoding_append_escaped(&text->shown, body, buffer_string(&label));
        text->text = buffer_bytes(&text->shown);
    }
    buffer_deinit(&label);
}

void answer_text_init(struct answer_text *text, const struct answer *answer, const struct answer_rules *rules)
{
    *text = (struct answer_text){.text = buffer_bytes(&answer->body), .is_cut = answer->body_is_cut};
    struct bytes content_type = bytes_of_string(answer->content_type);
    struct error error;
    if (text_trim(text->text).size == 0) {
        text->text.size = 0;
    } else if (!is_multipart(content_type)) {
        decode(text, content_type, rules);
    } else if (multipart_find_root(&text->root, content_type, text->text, &error)) {
        text->text = text->root.body;
        text->is_cut = false;
        decode(text, text->root.content_type, rules);
    } else {
        buffer_append_format(&text->fault, "the body %s", error.message);
    }
    if (text->is_cut) {
        buffer_clear(&text->fault);
        buffer_append_string(&text->fault, "its body is longer than response_bytes");
    }
}

void answer_text_deinit(struct answer_text *text)
{
    root_part_deinit(&text->root);
    buffer_deinit(&text->fault);
    buffer_deinit(&text->converted);
    buffer_deinit(&text->shown);
}
