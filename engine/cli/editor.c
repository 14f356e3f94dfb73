#include "cli/editor.h"

#include "base/memory.h"
#include "message/unicode.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The body travels as hex in one statement, and PostgreSQL takes 1 GB. */
enum {
    BODY_BYTES_MAX = 256 * 1024 * 1024
};

bool read_body_file(const char *path, struct buffer *body, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (file == NULL)
        return error_set_errno(error, "cannot open %s", path);
    char chunk[16384];
    for (size_t size; body->size <= BODY_BYTES_MAX && (size = fread(chunk, 1, sizeof chunk, file)) > 0;)
        buffer_append(body, chunk, size);
    bool ok = !ferror(file) || error_set_errno(error, "cannot read %s", path);
    if (file != stdin)
        (void)fclose(file);
    return ok && (body->size <= BODY_BYTES_MAX || error_set(error, "%s is larger than 256 MiB", path));
}

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name); // NOLINT(concurrency-mt-unsafe): this command has one thread
    return value != NULL && value[0] != '\0' ? value : otherwise;
}

static bool write_draft(struct draft *draft, const char *text, struct error *error)
{
    const char *extension = text[0] == '<' ? ".xml" : ".txt";
    if (text[0] == '{' || text[0] == '[')
        extension = ".json";
    char *path = string_format("%s/siding-XXXXXX%s", variable_or("TMPDIR", "/tmp"), extension);
    int descriptor = mkstemps(path, (int)strlen(extension));
    if (descriptor < 0) {
        error_set_errno(error, "cannot create %s", path);
        free(path);
        return false;
    }
    draft->path = path;
    bool ok = dprintf(descriptor, "%s", text) >= 0 || error_set_errno(error, "cannot write %s", path);
    close(descriptor);
    return ok;
}

/* The variable may hold options, so a shell reads it. The path is an argument, never part of the script. */
static bool run_editor(char *path, struct error *error)
{
    const char *editor = variable_or("VISUAL", variable_or("EDITOR", "vi"));
    char *script = string_format("%s \"$1\"", editor);
    char *arguments[] = {"sh", "-c", script, "sh", path, NULL};
    pid_t child = 0;
    int status = 0;
    bool ok = posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ) == 0 &&
              waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
    free(script);
    if (ok)
        return true;
    error_set(error, "the editor (%s) failed, so nothing was changed", editor);
    return error_hint(error, "set EDITOR to the one that you use");
}

/* Editors end the last line, and some start with a byte-order mark. Neither was the user's doing. */
static struct bytes without_editors_marks(struct bytes edited, const char *original)
{
    struct bytes mark = bytes_of_string("\xef\xbb\xbf");
    if (bytes_equal(bytes_prefix(edited, mark.size), mark))
        edited = (struct bytes){edited.data + mark.size, edited.size - mark.size};
    bool had_line_end = original[0] != '\0' && original[strlen(original) - 1] == '\n';
    if (!had_line_end && edited.size > 0 && edited.data[edited.size - 1] == '\n')
        edited.size -= edited.size > 1 && edited.data[edited.size - 2] == '\r' ? 2 : 1;
    return edited;
}

bool draft_edit(struct draft *draft, const char *text, struct error *error)
{
    struct buffer saved = {0};
    bool ok = write_draft(draft, text, error) && run_editor(draft->path, error) &&
              read_body_file(draft->path, &saved, error);
    if (ok) {
        buffer_append_bytes(&draft->text, without_editors_marks(buffer_bytes(&saved), text));
        draft->changed = !bytes_equal(buffer_bytes(&draft->text), bytes_of_string(text));
        ok = unicode_is_text(buffer_bytes(&draft->text)) ||
             error_set(error, "the editor did not save UTF-8 text");
    }
    buffer_deinit(&saved);
    return ok;
}

void draft_deinit(struct draft *draft, bool keep_file)
{
    if (draft->path != NULL && !keep_file)
        unlink(draft->path);
    free(draft->path);
    buffer_deinit(&draft->text);
}
