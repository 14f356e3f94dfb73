#include "connectors/sql/binding.h"

#include "base/memory.h"
#include "message/selector.h"
#include "message/unicode.h"

enum {
    /* The server hangs up on a protocol message of 1 GiB. */
    VALUES_BYTES_MAX = 1000 * 1000 * 1000
};

void binding_init(struct binding *binding, const struct sql_target_settings *settings)
{
    size_t count = settings->parameters.count;
    *binding = (struct binding){
        .settings = settings,
        .buffers = memory_zeroed(count, sizeof(struct buffer)),
        .values = (const char **)memory_zeroed(count, sizeof(char *)),
        .lengths = memory_zeroed(count, sizeof(int)),
        .formats = memory_zeroed(count, sizeof(int)),
        .is_json = memory_zeroed(count, sizeof(bool)),
    };
}

void binding_deinit(struct binding *binding)
{
    for (size_t i = 0; i < binding->settings->parameters.count; i++)
        buffer_deinit(&binding->buffers[i]);
    free(binding->buffers);
    free((void *)binding->values);
    free(binding->lengths);
    free(binding->formats);
    free(binding->is_json);
}

void binding_clear(struct binding *binding)
{
    for (size_t i = 0; i < binding->settings->parameters.count; i++)
        buffer_clear(&binding->buffers[i]);
}

/* Returns why the value is not text, or NULL. libpq would silently cut it at a NUL. */
static const char *why_not_text(struct bytes value)
{
    size_t size = unicode_text_size(value);
    if (size == value.size)
        return NULL;
    return value.data[size] == 0 ? "holds a NUL byte" : "is not valid UTF-8";
}

static enum value_form form_of(const struct binding *binding, size_t index)
{
    if (binding->formats[index] == 1)
        return VALUE_AS_BYTES;
    return binding->is_json[index] ? VALUE_AS_JSON : VALUE_AS_TEXT;
}

static bool fill_one(struct binding *binding, size_t index, const struct message *message,
                     struct refusal *refusal)
{
    const struct selector *selector = binding->settings->selectors[index];
    const char *name = binding->settings->parameters.items[index];
    struct buffer *value = &binding->buffers[index];
    if (selector == NULL) {
        buffer_clear(value);
        identity_append_uuid(&message->identity, value);
        binding->values[index] = buffer_string(value);
        return true;
    }
    struct buffer reason = {0};
    enum selection selection =
        selector_evaluate_as(selector, message, form_of(binding, index), value, &reason);
    if (selection == SELECTION_UNREADABLE)
        refusal_set(refusal, OUTCOME_PERMANENT, "parameter $%zu (%s): %s", index + 1, name,
                    buffer_string(&reason));
    buffer_deinit(&reason);
    const char *fault = binding->formats[index] == 0 ? why_not_text(buffer_bytes(value)) : NULL;
    if (fault != NULL)
        refusal_set(refusal, OUTCOME_PERMANENT, "parameter $%zu (%s) %s, which only a bytea can take",
                    index + 1, name, fault);
    binding->values[index] = selection == SELECTION_MISSING ? NULL : buffer_string(value);
    return selection != SELECTION_UNREADABLE && fault == NULL;
}

bool binding_fill(struct binding *binding, const struct message *message, struct refusal *refusal)
{
    size_t total_bytes = 0;
    for (size_t i = 0; i < binding->settings->parameters.count; i++) {
        if (!fill_one(binding, i, message, refusal))
            return false;
        total_bytes += binding->buffers[i].size;
        if (total_bytes > VALUES_BYTES_MAX) {
            refusal_set(refusal, OUTCOME_PERMANENT, "the parameters have more than 1 GB in all");
            return false;
        }
        binding->lengths[i] = (int)binding->buffers[i].size;
    }
    return true;
}
