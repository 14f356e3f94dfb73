#include "replay.h"

#include <string.h>

static bool is_no_key(const struct world *world, int number)
{
    return database_is_no_key(world, &world->database.groups[number]);
}

struct bytes real_group_key(const struct world *world, int number)
{
    return is_no_key(world, number) ? bytes_of_string("") : traffic_group_key(number);
}

const char *real_group_spelling(const struct world *world, int number)
{
    return is_no_key(world, number) ? "(no key)" : (const char *)traffic_group_key(number).data;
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
