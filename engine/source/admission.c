#include "source/admission.h"

#include "base/system.h"
#include "base/text.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

void admission_deinit(struct admission *admission)
{
    buffer_deinit(&admission->group);
    buffer_deinit(&admission->refusal);
    buffer_deinit(&admission->reading);
}

/* Targets remember these across upgrades, so what goes into the digest must never change. */
static struct identity identify(const char *route, const struct message *message, struct bytes id,
                                struct bytes group)
{
    struct identity identity;
    if (message->offset < 0 && id.size == 0) {
        system_random(&identity, sizeof identity);
    } else {
        const uint64_t numbers[] = {htobe64((uint64_t)message->partition), htobe64((uint64_t)message->offset),
                                    htobe64((uint64_t)message->timestamp_ms)};
        /* Producers reuse an id across groups. An offset needs no such help, and must outlast a new group_by.
         */
        const struct bytes parts[] = {bytes_of_string(route),
                                      message->topic,
                                      {(const uint8_t *)numbers, sizeof numbers},
                                      id,
                                      message->offset < 0 ? group : BYTES_ABSENT,
                                      message->key,
                                      message->body};
        struct digest digest = digest_of_parts(parts, COUNT_OF(parts));
        memcpy(identity.bytes, digest.bytes, sizeof identity.bytes);
    }
    /* Shaped as a version 4 UUID, which is what targets that check the key expect. */
    identity.bytes[6] = (uint8_t)((identity.bytes[6] & 0x0f) | 0x40);
    identity.bytes[8] = (uint8_t)((identity.bytes[8] & 0x3f) | 0x80);
    return identity;
}

/* A message that the filter cannot read is kept for a person. */
static bool is_wanted(const struct route_settings *route, const struct message *draft, struct buffer *refusal)
{
    if (draft->body.data == NULL && route->tombstones != TOMBSTONES_FILTER)
        return route->tombstones == TOMBSTONES_DELIVER;
    if (route->filter.by == NULL)
        return true;
    struct buffer reason = {0};
    enum truth truth = condition_test(&route->filter.compiled, draft, &reason);
    if (truth == TRUTH_UNKNOWN)
        buffer_append_format(refusal, "the filter cannot decide: %s", buffer_string(&reason));
    buffer_deinit(&reason);
    return truth != TRUTH_NO;
}

static enum grouping_result find_group(struct admission *admission, const struct message *draft)
{
    struct buffer reason = {0};
    const struct grouping *grouping = &admission->route->grouping;
    const struct ordering *ordering = &admission->route->ordering;
    enum grouping_result result = ordering->role_by != NULL
                                      ? ordering_group(ordering, draft, &admission->group, &reason)
                                      : grouping_key(grouping, draft, &admission->group, &reason);
    if (result != GROUPING_FOUND)
        buffer_clear(&admission->group);
    bool is_allowed = result == GROUPING_MISSING && grouping->missing_key == MISSING_KEY_UNORDERED;
    if (admission->refusal.size == 0 && !is_allowed)
        buffer_append_bytes(&admission->refusal, buffer_bytes(&reason));
    buffer_deinit(&reason);
    return result;
}

/* A message without a key has no place in any order. */
static const char *read_for_policy(struct admission *admission, const struct message *draft)
{
    const struct ordering *ordering = &admission->route->ordering;
    if (!ordering_applies(ordering) || draft->group.size == 0 || admission->refusal.size > 0)
        return NULL;
    buffer_clear(&admission->reading);
    return ordering_read(ordering, draft, &admission->reading, &admission->refusal)
               ? buffer_string(&admission->reading)
               : NULL;
}

struct message *admit(struct admission *admission, struct message draft, struct bytes id)
{
    const struct route_settings *route = admission->route;
    struct buffer *group = &admission->group;
    struct buffer *refusal = &admission->refusal;
    buffer_clear(group);
    buffer_clear(refusal);

    draft.is_unwanted = !is_wanted(route, &draft, refusal);
    enum grouping_result result = draft.is_unwanted ? GROUPING_UNREADABLE : find_group(admission, &draft);
    draft.identity = identify(route->name, &draft, id, buffer_bytes(group));
    if (result == GROUPING_MISSING && route->grouping.missing_key == MISSING_KEY_UNORDERED) {
        buffer_append_string(group, "(no key) ");
        text_append_hex(group, (struct bytes){draft.identity.bytes, sizeof draft.identity.bytes});
    }
    draft.group = buffer_bytes(group);
    draft.group_hash = digest_of(draft.group);
    draft.reading = read_for_policy(admission, &draft);

    int64_t bytes_max = route->policy.limits.message_bytes;
    if (refusal->size == 0 && bytes_max > 0 && message_stored_size(&draft) > (size_t)bytes_max)
        buffer_append_format(refusal, "the message has %zu bytes, over limits.message_bytes (%" PRId64 ")",
                             message_stored_size(&draft), bytes_max);

    draft.refusal = refusal->size > 0 ? buffer_string(refusal) : NULL;
    return message_new(&draft);
}
