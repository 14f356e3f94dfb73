#include "config/substitute.h"

#include "base/memory.h"
#include "config/checks.h"
#include "message/encoding.h"
#include "message/unicode.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char FILE_PREFIX[] = "file:";

static bool refuse_syntax(struct error *error)
{
    return check_fails(error, "a ${ does not start ${NAME}, ${NAME:-default} or ${file:PATH}",
                       "close it with }, put no other ${ inside it, or write $${ for a literal ${");
}

static bool append_secret(const char *path, struct bytes text, struct buffer *out, struct error *error)
{
    struct buffer converted = {0};
    bool is_text = encoding_decode(&text, "UTF-8", &converted, error);
    while (text.size > 0 && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    buffer_append_bytes(out, text);
    buffer_deinit(&converted);
    if (is_text)
        return true;
    error_set(error, "the file %s does not hold text", path);
    return error_hint(error, "save it as UTF-8");
}

static bool append_file(const char *name, const struct environment *environment, struct buffer *out,
                        struct error *error)
{
    if (name[0] == '\0')
        return refuse_syntax(error);
    char *path = environment_path(environment, name);
    struct buffer content = {0};
    int failure = environment->read_file(path, &content);
    bool done = failure == 0 && append_secret(path, buffer_bytes(&content), out, error);
    if (failure != 0) {
        error_set(error, "cannot read %s: %s", path, strerror(failure));
        error_hint(error, failure == EFBIG ? "a file in ${file:} may have at most 1MiB"
                                           : "a relative path starts at the configuration file's directory");
    }
    buffer_deinit(&content);
    free(path);
    return done;
}

static bool append_variable(char *reference, const struct environment *environment, struct buffer *out,
                            struct error *error)
{
    char *end = reference;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    bool has_default = end[0] == ':' && end[1] == '-';
    if (end == reference || isdigit((unsigned char)reference[0]) || (*end != '\0' && !has_default))
        return refuse_syntax(error);
    *end = '\0';
    const char *value = environment->variable(reference);
    if (has_default && (value == NULL || value[0] == '\0'))
        value = end + 2;
    if (value == NULL) {
        error_set(error, "the environment variable %s is not set", reference);
        return error_hint(error, "set it, or give a default: ${%s:-default}", reference);
    }
    if (!unicode_is_utf8(bytes_of_string(value))) {
        error_set(error, "the environment variable %s is not UTF-8 text", reference);
        return error_hint(error, "set it in UTF-8; in a URL, percent-encode other bytes");
    }
    buffer_append_string(out, value);
    return true;
}

/* `*text` is at a ${, and is moved behind its }. */
static bool append_reference(const char **text, const struct environment *environment, struct buffer *out,
                             struct error *error)
{
    const char *start = *text + 2;
    size_t length = strcspn(start, "}\r\n");
    if (start[length] != '}' || memmem(start, length, "${", 2) != NULL)
        return refuse_syntax(error);
    *text = start + length + 1;
    char *reference = string_format("%.*s", (int)length, start);
    bool done = strncmp(reference, FILE_PREFIX, strlen(FILE_PREFIX)) == 0
                    ? append_file(reference + strlen(FILE_PREFIX), environment, out, error)
                    : append_variable(reference, environment, out, error);
    free(reference);
    return done;
}

bool substitute(const char *text, const struct environment *environment, struct buffer *out,
                struct error *error)
{
    while (*text != '\0') {
        if (strncmp(text, "$${", 3) == 0) {
            buffer_append_string(out, "${");
            text += 3;
        } else if (strncmp(text, "${", 2) != 0) {
            buffer_append_byte(out, (uint8_t)*text++);
        } else if (!append_reference(&text, environment, out, error)) {
            return false;
        }
        if (out->size > FILE_BYTES_MAX)
            return check_fails(error, "the value grows past 1MiB",
                               "check the files and variables that it names");
    }
    return true;
}
