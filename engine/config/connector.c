#include "config/connector.h"

#include <string.h>

static const struct source_description *const DESCRIPTIONS[] = {
    [SOURCE_KAFKA] = &KAFKA_SOURCE_DESCRIPTION, [SOURCE_RABBITMQ] = &RABBITMQ_SOURCE_DESCRIPTION,
    [SOURCE_INBOX] = &INBOX_DESCRIPTION,        [SOURCE_PUSH] = &PUSH_DESCRIPTION,
    [SOURCE_PULL] = &PULL_DESCRIPTION,          [SOURCE_FILES] = &FILES_SOURCE_DESCRIPTION,
};

const struct source_description *source_description(enum source_kind kind)
{
    REQUIRE((size_t)kind < COUNT_OF(DESCRIPTIONS));
    return DESCRIPTIONS[kind];
}

const char *source_kind_name(enum source_kind kind)
{
    return source_description(kind)->name;
}

enum source_reader source_reader(enum source_kind kind)
{
    return source_description(kind)->reader;
}

const char *source_first_stream(const struct source_settings *source)
{
    const struct source_description *description = source_description(source->kind);
    return description->streams == NULL ? NULL : description->streams(source)->items[0];
}

size_t first_shared(const struct names *names, const struct names *others)
{
    for (size_t i = 0; i < names->count; i++) {
        for (size_t j = 0; j < others->count; j++) {
            if (strcmp(names->items[i], others->items[j]) == 0)
                return i;
        }
    }
    return names->count;
}
