#include "world.h"

#include <string.h>

enum {
    NUMBER_BYTE = 0, /* within the part of an identity that a checkpoint takes as a fingerprint */
    VARIANT_BYTE = 8,
    TWIN_BYTE = 10, /* the first of those that a delivery's nonce changes, past its lowest byte */
    FIXED_BYTE = 15
};

bool traffic_is_readable(const struct world *world, const struct message *message)
{
    enum poison poison = world->traffic.records[traffic_number(&message->identity)].poison;
    return (poison != POISON_REFUSED && poison != POISON_KEYLESS) || traffic_is_fixed(&message->identity);
}

static void publish_late(struct world *world, const struct event *event)
{
    TRACE(world, NULL, "m%d reaches the broker", (int)event->value);
    broker_publish(world, (int)event->value);
}

/* Dedupe alone keeps the source's order, so there only the copies are late. */
static void publish_in_disorder(struct world *world, int number)
{
    enum arrangement arrangement = world->scenario.arrangement;
    struct event late = {.fire = publish_late, .value = number};
    if (arrangement == ARRANGE_DEDUPE) {
        broker_publish(world, number);
    } else {
        world->traffic.records[number].stream = world_between(world, 0, world->scenario.streams - 1);
        world_after(world, RANDOM_ONE_OF(&world->random, 0, 0, 50, 400, 2000), late);
    }
    if (random_percent(&world->random, 25))
        world_after(world, world_between(world, 0, 2000), late);
}

/* A group's id is the same in all its messages, and its bodies alternate between two states. */
static int first_with_its_bytes(const struct world *world, int number)
{
    const struct record *records = world->traffic.records;
    int firsts[2] = {number, number};
    int count = 0;
    for (int earlier = 0; earlier < number; earlier++) {
        if (records[earlier].group != records[number].group || records[earlier].is_unwanted)
            continue;
        if (count < 2)
            firsts[count] = earlier;
        count++;
    }
    return world->traffic.ids_repeat && !records[number].is_unwanted ? firsts[count % 2] : number;
}

static void publish(struct world *world, const struct event *event)
{
    const struct scenario *scenario = &world->scenario;
    struct random *random = &world->random;
    for (int64_t i = 0; i < event->value; i++) {
        int number = world->traffic.published++;
        struct record *record = &world->traffic.records[number];
        bool hot = random_percent(random, scenario->hot_percent);
        record->group = hot ? 0 : random_between(random, 0, scenario->keyed_groups - 1);
        record->stream = record->group % scenario->streams;
        if (record->group < scenario->spread_groups && random_percent(random, scenario->spread_percent))
            record->stream = 1 - record->stream;
        record->size = random_percent(random, 5) ? BODY_BYTES_MAX : random_between(random, 0, 100);
        if (random_percent(random, scenario->poison_percent))
            record->poison = (enum poison)random_between(random, POISON_REFUSED, POISON_TIMES_OUT);
        if (random_percent(random, scenario->keyless_percent))
            record->poison = POISON_KEYLESS;
        record->is_unwanted = random_percent(random, scenario->unwanted_percent);
        world->judge.fates[number].removed = record->is_unwanted;
        TRACE(world, NULL, "publish m%d of g%d to s%d%s", number, record->group, record->stream,
              record->poison == POISON_KEYLESS ? ", keyless"
              : record->poison == POISON_NONE  ? ""
                                               : ", poison");
        if (scenario->arrangement == ARRANGE_NONE)
            broker_publish(world, number);
        else
            publish_in_disorder(world, number);
    }
}

void traffic_start(struct world *world)
{
    const struct scenario *scenario = &world->scenario;
    for (int stream = 0; stream < scenario->streams; stream++)
        world->broker.streams[stream].counts_returns =
            random_percent(&world->random, 50) || scenario->unrest.count > 0;
    /* A reset tells Siding to trust the ids again, which would be wrong here. A rewind can do the same. */
    world->traffic.ids_repeat =
        scenario->traits.kind == STREAM_QUEUE && scenario->has_ids && scenario->arrangement == ARRANGE_NONE &&
        scenario->fault_weights[FAULT_ROUTE_RESET] == 0 && scenario->fault_weights[FAULT_FAILOVER] == 0 &&
        scenario->keyless_percent == 0 && random_percent(&world->random, 20);
    for (int group = 0; group < scenario->groups; group++)
        world->traffic.group_hashes[group].bytes[0] = (uint8_t)group;
    if (scenario->keyless_percent > 0)
        world->traffic.group_hashes[NO_KEY_GROUP] = digest_of(BYTES_ABSENT);
    for (int left = scenario->messages, count; left > 0; left -= count) {
        count = random_between(&world->random, 1, min_i64(scenario->burst, left));
        world_after(world, random_between(&world->random, 0, scenario->publish_ms - 1),
                    (struct event){.fire = publish, .value = count});
    }
}

void traffic_nudge(struct world *world)
{
    if (!world_is_kafka(world))
        return;
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        const struct broker_stream *log = &world->broker.streams[stream];
        struct offsets checkpoint = {0};
        REQUIRE(offsets_load(&checkpoint, world->database.streams[stream].checkpoint));
        if (log->generation > 0 && log->end == checkpoint.anchor.offset) {
            int number = world->traffic.published++;
            REQUIRE(number < MESSAGES_MAX);
            world->scenario.messages++;
            world->traffic.records[number] = (struct record){.group = stream, .stream = stream};
            TRACE(world, NULL, "publish m%d of g%d to s%d", number, stream, stream);
            broker_publish(world, number);
        }
        offsets_deinit(&checkpoint);
    }
}

struct identity traffic_identity(int number, uint16_t variant, bool fixed)
{
    struct identity identity = {.bytes = {[NUMBER_BYTE] = (uint8_t)number, [FIXED_BYTE] = fixed}};
    memcpy(&identity.bytes[VARIANT_BYTE], &variant, sizeof variant);
    return identity;
}

int traffic_number(const struct identity *identity)
{
    return identity->bytes[TWIN_BYTE] != 0 ? identity->bytes[TWIN_BYTE] - 1 : identity->bytes[NUMBER_BYTE];
}

uint64_t traffic_nonce(struct world *world, int number)
{
    return (uint64_t)(number + 1) << 8 | (uint64_t)(uint32_t)world_serial(world) << 16;
}

uint64_t traffic_id_hash(const struct world *world, int number)
{
    bool repeats = world->traffic.ids_repeat && world->plant != PLANT_UNSEEN_REPEATS;
    return 1 + (uint64_t)(repeats ? world->traffic.records[number].group : number);
}

bool traffic_is_fixed(const struct identity *identity)
{
    return identity->bytes[FIXED_BYTE] != 0;
}

bool traffic_is_keyless(const struct world *world, const struct identity *identity)
{
    return world->traffic.records[traffic_number(identity)].poison == POISON_KEYLESS &&
           !traffic_is_fixed(identity);
}

/* The hash of (no key) is a real one, and starts with a byte that is no group's number. */
int traffic_group(const struct digest *group_hash)
{
    return (int)min_i64(group_hash->bytes[0], NO_KEY_GROUP);
}

struct bytes traffic_key(int group)
{
    static const char *const keys[GROUPS_MAX] = {"k.A", "k.B", "k.C", "k.D", "k.E", "k.F", "k.G", "k.H",
                                                 "k.I", "k.J", "k.K", "k.L", "k.M", "k.N", "k.O", "k.P"};
    return bytes_of_string(keys[group]);
}

struct bytes traffic_group_key(int number)
{
    return (struct bytes){traffic_key(number).data + KEY_BYTES - 1, 1};
}

static struct message draft_of(const struct world *world, struct identity identity, int size)
{
    static const uint8_t body[BODY_BYTES_MAX];
    const struct record *record = &world->traffic.records[traffic_number(&identity)];
    bool is_keyless = traffic_is_keyless(world, &identity);
    struct message draft = {
        .body = {body, (size_t)size},
        .partition = world_is_kafka(world) ? record->stream : NO_PARTITION,
        .group_hash = world->traffic.group_hashes[is_keyless ? NO_KEY_GROUP : record->group],
        .identity = identity,
    };
    if (world->plant == PLANT_UNSEEN_PARTITION)
        draft.partition = 0;
    if (world->scenario.keyless_percent > 0 && world->plant != PLANT_UNSEEN_KEY) {
        draft.key = traffic_key(record->group);
        draft.group = is_keyless ? BYTES_ABSENT : traffic_group_key(record->group);
    }
    return draft;
}

struct message *traffic_message(const struct world *world, struct identity identity, int size)
{
    struct message draft = draft_of(world, identity, size);
    return message_new(&draft);
}

struct message *traffic_read(struct world *world, int number, int64_t offset)
{
    const struct record *record = &world->traffic.records[number];
    uint16_t variant = world->scenario.has_ids ? 0 : (uint16_t)world_serial(world);
    struct message draft = draft_of(world, traffic_identity(number, variant, false), record->size);
    int64_t size_max = world->scenario.policy.limits.message_bytes;
    draft.identity = traffic_identity(first_with_its_bytes(world, number), variant, false);
    draft.offset = offset;
    draft.is_unwanted = record->is_unwanted;
    if (draft.is_unwanted)
        world_count(world, PATH_UNWANTED);
    if (record->poison == POISON_REFUSED || record->poison == POISON_KEYLESS ||
        (size_max > 0 && record->size > size_max))
        draft.refusal = "refused";
    draft.reading =
        world->scenario.arrangement != ARRANGE_NONE && record->poison != POISON_REFUSED ? "{}" : NULL;
    return message_new(&draft);
}
