#include "message/grouping.h"

#include "base/memory.h"
#include "base/text.h"
#include "message/selector.h"
#include "message/unicode.h"

#include <string.h>

static enum grouping_result read_part(const struct selector *selector, bool trims,
                                      const struct message *message, struct buffer *part,
                                      struct buffer *reason)
{
    enum selection selection = selector_evaluate(selector, message, part, reason);
    if (selection == SELECTION_STRUCTURE)
        buffer_append_format(reason, "%s is %s, not a single value", selector_spelling(selector),
                             selector_kind(selector) == SELECTOR_XPATH ? "an element with children"
                                                                       : "an object or an array");
    if (selection == SELECTION_STRUCTURE || selection == SELECTION_UNREADABLE)
        return GROUPING_UNREADABLE;
    struct bytes value = trims ? unicode_trim(buffer_bytes(part)) : buffer_bytes(part);
    if (value.size < part->size) {
        memmove(part->data, value.data, value.size);
        part->size = value.size;
    }
    return part->size > 0 ? GROUPING_FOUND : GROUPING_MISSING;
}

static void append_part(struct buffer *joined, struct bytes part)
{
    if (joined->size > 0)
        buffer_append_byte(joined, '|');
    for (size_t i = 0; i < part.size; i++) {
        if (part.data[i] == '|' || part.data[i] == '\\')
            buffer_append_byte(joined, '\\');
        buffer_append_byte(joined, part.data[i]);
    }
}

enum grouping_result grouping_key(const struct grouping *grouping, const struct message *message,
                                  struct buffer *key, struct buffer *reason)
{
    if (grouping->selector_count == 0) {
        buffer_append_string(key, "(all)");
        return GROUPING_FOUND;
    }
    struct buffer part = {0};
    struct buffer joined = {0};
    const struct selector *missing = NULL;
    enum grouping_result result = GROUPING_FOUND;
    /* An unreadable part outweighs a missing one, which `missing_key: unordered` would let through. */
    for (size_t i = 0; i < grouping->selector_count && result != GROUPING_UNREADABLE; i++) {
        result = read_part(grouping->selectors[i], grouping->trims, message, &part, reason);
        if (result == GROUPING_MISSING && missing == NULL)
            missing = grouping->selectors[i];
        if (result == GROUPING_FOUND && grouping->selector_count > 1)
            append_part(&joined, buffer_bytes(&part));
    }
    if (result != GROUPING_UNREADABLE && missing != NULL) {
        buffer_append_format(reason, "the message has no value for %s", selector_spelling(missing));
        result = GROUPING_MISSING;
    }
    if (result == GROUPING_FOUND)
        buffer_append_bytes(key, buffer_bytes(grouping->selector_count > 1 ? &joined : &part));
    buffer_deinit(&part);
    buffer_deinit(&joined);
    return result;
}

void grouping_glimpse(const struct grouping *grouping, const struct message *message, struct buffer *key)
{
    struct buffer part = {0};
    struct buffer joined = {0};
    size_t count = 0;
    for (; count < grouping->selector_count && selector_glimpse(grouping->selectors[count], message, &part);
         count++)
        append_part(&joined, buffer_bytes(&part));
    if (count == grouping->selector_count)
        buffer_append_bytes(key, buffer_bytes(count > 1 ? &joined : &part));
    buffer_deinit(&part);
    buffer_deinit(&joined);
}

void grouping_spell(struct grouping *grouping)
{
    free(grouping->spelling);
    if (grouping->selector_count <= 1) {
        bool is_none = grouping->selector_count == 0;
        grouping->spelling = string_copy(is_none ? "none" : selector_spelling(grouping->selectors[0]));
        return;
    }
    struct buffer list = {0};
    for (size_t i = 0; i < grouping->selector_count; i++) {
        buffer_append_string(&list, i == 0 ? "" : ", ");
        text_append_json(&list, bytes_of_string(selector_spelling(grouping->selectors[i])));
    }
    grouping->spelling = string_format("[%s]", buffer_string(&list));
    buffer_deinit(&list);
}

void grouping_deinit(struct grouping *grouping)
{
    for (size_t i = 0; i < grouping->selector_count; i++)
        selector_free(grouping->selectors[i]);
    free((void *)grouping->selectors);
    free(grouping->spelling);
    *grouping = (struct grouping){0};
}
