#include "net/form.h"

#include "message/unicode.h"

#include <event2/http.h>
#include <string.h>

enum {
    FIELDS_MAX = 32
};

/* libevent's own reader of forms would cut a value short at %00. */
static bool decode(const char *encoded, char **text)
{
    size_t size = 0;
    *text = evhttp_uridecode(encoded, 1, &size);
    REQUIRE(*text != NULL);
    return unicode_is_text((struct bytes){(const uint8_t *)*text, size});
}

bool form_read(struct form *form, struct bytes encoded)
{
    struct buffer copy = {0};
    buffer_append_bytes(&copy, encoded);
    bool ok = unicode_is_text(encoded);
    for (char *rest = (char *)copy.data; ok && rest != NULL;) {
        char *value = strsep(&rest, "&");
        const char *name = strsep(&value, "=");
        struct form_field *field = ARRAY_PUSH(form->fields);
        *field = (struct form_field){0};
        ok = form->fields.count <= FIELDS_MAX && decode(name, &field->name) &&
             decode(value == NULL ? "" : value, &field->value);
    }
    if (copy.data != NULL)
        explicit_bzero(copy.data, copy.size);
    buffer_deinit(&copy);
    return ok;
}

const char *form_get(const struct form *form, const char *name)
{
    for (size_t i = 0; i < form->fields.count; i++) {
        if (strings_equal(form->fields.items[i].name, name))
            return form->fields.items[i].value;
    }
    return NULL;
}

void form_deinit(struct form *form)
{
    for (size_t i = 0; i < form->fields.count; i++) {
        free(form->fields.items[i].name);
        secret_free(form->fields.items[i].value);
    }
    free(form->fields.items);
}
