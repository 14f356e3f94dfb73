#include "console/embedded.h"

#include <string.h>

const char *embedded_text(const struct scripts *files, const char *name)
{
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(strrchr(files->items[i].path, '/') + 1, name) == 0)
            return files->items[i].text;
    }
    return NULL;
}
