#include "base/text.h"
#include "replay.h"

#include <string.h>

struct bytes real_group_key(const struct world *world, int number)
{
    return database_is_no_key(world, &world->database.groups[number]) ? bytes_of_string("")
                                                                      : traffic_group_key(number);
}

const char *real_group_spelling(const struct world *world, int number)
{
    struct bytes key = real_group_key(world, number);
    return key.size == 0 ? "(no key)" : (const char *)key.data;
}

struct digest real_group_hash(const struct world *world, int number)
{
    return digest_of(real_group_key(world, number));
}

struct identity real_identity(const struct identity *identity)
{
    struct identity real;
    struct digest digest = digest_of((struct bytes){identity->bytes, sizeof identity->bytes});
    memcpy(real.bytes, digest.bytes, sizeof real.bytes);
    return real;
}

struct message *real_message_take(const struct world *world, struct message *simulated)
{
    struct message draft = *simulated;
    int number = traffic_group(&simulated->group_hash);
    draft.group = real_group_key(world, number);
    draft.group_hash = real_group_hash(world, number);
    draft.identity = real_identity(&simulated->identity);
    draft.topic = draft.headers = bytes_of_string("");
    struct message *message = message_new(&draft);
    free(simulated);
    return message;
}

const char *hex_of(struct world *world, const uint8_t *data, size_t size)
{
    struct buffer hex = {0};
    text_append_hex(&hex, (struct bytes){data, size});
    const char *text = world_copy(world, buffer_string(&hex), hex.size + 1);
    buffer_deinit(&hex);
    return text;
}
