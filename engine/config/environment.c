#include "config/environment.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>

static const char *variable(const char *name)
{
    return getenv(name);
}

static int read_file(const char *path, struct buffer *content)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL)
        return errno;
    int failure = 0;
    for (size_t total = 0; failure == 0 && !feof(file);) {
        char chunk[4096];
        size_t size = fread(chunk, 1, sizeof chunk, file);
        total += size;
        if (ferror(file))
            failure = errno;
        else if (total > FILE_BYTES_MAX)
            failure = EFBIG;
        buffer_append(content, chunk, size);
    }
    (void)fclose(file);
    return failure;
}

struct environment environment_of_process(const char *directory)
{
    return (struct environment){directory, variable, read_file};
}

char *environment_path(const struct environment *environment, const char *path)
{
    return path[0] == '/' ? string_copy(path) : string_format("%s/%s", environment->directory, path);
}
