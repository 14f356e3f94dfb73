#include "stages/admission.h"

#include "base/base64.h"
#include "base/system.h"
#include "base/text.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "message/parts.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

void admission_deinit(struct admission *admission)
{
    buffer_deinit(&admission->group);
    buffer_deinit(&admission->apparent_group);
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

/* A message that the filter cannot read is kept for a person. siding._is_unjudged knows it by these words. */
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
    if (admission->route->split.compiled.kind != SPLIT_NONE &&
        group_is_unsplit(buffer_bytes(&admission->group))) {
        buffer_append_string(&reason, "a key cannot start with " UNSPLIT_GROUP);
        result = GROUPING_UNREADABLE;
    }
    if (result != GROUPING_FOUND)
        buffer_clear(&admission->group);
    bool is_allowed = result == GROUPING_MISSING && grouping->missing_key == MISSING_KEY_UNORDERED;
    if (admission->refusal.size == 0 && !is_allowed)
        buffer_append_bytes(&admission->refusal, buffer_bytes(&reason));
    buffer_deinit(&reason);
    return result;
}

/* Whom a keyless message holds back, where no Kafka key says so. */
static struct bytes find_apparent_group(struct admission *admission, const struct message *draft)
{
    bool has_kafka_key = draft->partition >= 0 && draft->key.size > 0;
    if (draft->group.size > 0 || draft->is_unwanted || has_kafka_key)
        return BYTES_ABSENT;
    buffer_clear(&admission->apparent_group);
    grouping_glimpse(&admission->route->grouping, draft, &admission->apparent_group);
    return buffer_bytes(&admission->apparent_group);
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

/* Decides whether the message is wanted and which group it has. If either cannot be told, the admission's
 * refusal says why. The caller holds the selectors' lock. */
static enum grouping_result sort_out(struct admission *admission, struct message *draft)
{
    buffer_clear(&admission->group);
    buffer_clear(&admission->refusal);
    if (draft->refusal != NULL)
        buffer_append_string(&admission->refusal, draft->refusal);
    draft->is_unwanted = draft->refusal == NULL && !is_wanted(admission->route, draft, &admission->refusal);
    enum grouping_result result = draft->is_unwanted ? GROUPING_UNREADABLE : find_group(admission, draft);
    admission->is_misfit = admission->refusal.size > 0;
    return result;
}

/* The result points into the admission. */
static struct message examine(struct admission *admission, struct message draft, struct bytes id)
{
    const struct route_settings *route = admission->route;
    struct buffer *group = &admission->group;
    struct buffer *refusal = &admission->refusal;

    /* The drain reads messages too, on its own thread, with the same selectors. */
    pthread_mutex_lock(route->selectors_lock);
    enum grouping_result result = sort_out(admission, &draft);
    draft.identity = identify(route->identity_name, &draft, id, buffer_bytes(group));
    if (result == GROUPING_MISSING && route->grouping.missing_key == MISSING_KEY_UNORDERED) {
        buffer_append_string(group, "(no key) ");
        text_append_hex(group, (struct bytes){draft.identity.bytes, sizeof draft.identity.bytes});
    }
    draft.group = buffer_bytes(group);
    draft.group_hash = digest_of(draft.group);
    draft.apparent_group = find_apparent_group(admission, &draft);
    draft.reading = read_for_policy(admission, &draft);
    pthread_mutex_unlock(route->selectors_lock);

    int64_t bytes_max = route->policy.limits.message_bytes;
    if (refusal->size == 0 && bytes_max > 0 && message_stored_size(&draft) > (size_t)bytes_max)
        buffer_append_format(refusal, "the message has %zu bytes, over limits.message_bytes (%" PRId64 ")",
                             message_stored_size(&draft), bytes_max);

    draft.refusal = refusal->size > 0 ? buffer_string(refusal) : NULL;
    return draft;
}

struct message *admit_record(struct admission *admission, struct message draft, struct bytes id)
{
    draft = examine(admission, draft, id);
    return message_new(&draft);
}

/* Call after sort_out. A record that is parked outside its true group would be overtaken by that group's
 * next. */
static bool check_fits(const struct admission *admission, struct split_record record, struct error *error)
{
    if (!admission->is_misfit || admission->route->split.compiled.parks_bad_records)
        return true;
    error_set(error,
              "it has a bad record on line %" PRId64 " (record %" PRId64
              "): %s; correct it, or set split.on_bad_record: park",
              record.line, record.number, buffer_string(&admission->refusal));
    error->is_users_input = true;
    return false;
}

bool admission_check_record(struct admission *admission, struct message batch, struct split_record record,
                            struct error *error)
{
    const struct route_settings *route = admission->route;
    batch.body = record.body;
    batch.refusal = record.fault;
    pthread_mutex_lock(route->selectors_lock);
    sort_out(admission, &batch);
    pthread_mutex_unlock(route->selectors_lock);
    return check_fits(admission, record, error);
}

bool admission_check_filter(struct admission *admission, const struct message *draft, struct error *error)
{
    buffer_clear(&admission->refusal);
    pthread_mutex_lock(admission->route->selectors_lock);
    is_wanted(admission->route, draft, &admission->refusal);
    pthread_mutex_unlock(admission->route->selectors_lock);
    if (admission->refusal.size == 0)
        return true;
    error_set(error, "%s", buffer_string(&admission->refusal));
    error->is_users_input = true;
    return false;
}

struct gathering {
    struct admission *admission;
    struct message whole;
    struct buffer parts;
    size_t stored_bytes;
};

static bool take_part(void *context, struct split_record record, struct error *error)
{
    struct gathering *gathering = context;
    struct message *whole = &gathering->whole;
    struct {
        struct identity of_whole;
        uint32_t number;
    } id = {whole->identity, htobe32((uint32_t)(whole->part_count + whole->unwanted_count))};
    struct message part = *whole;
    part.body = record.body;
    part.refusal = record.fault;
    part = examine(gathering->admission, part, (struct bytes){(const uint8_t *)&id, sizeof id});
    if (!check_fits(gathering->admission, record, error))
        return false;
    whole->unwanted_count += part.is_unwanted;
    if (part.is_unwanted)
        return true;
    parts_append(&gathering->parts, &part);
    gathering->stored_bytes += message_stored_size(&part);
    return (++whole->part_count <= PARTS_COUNT_MAX && gathering->stored_bytes <= PARTS_BYTES_MAX) ||
           error_set(error, "it has over 100,000 records, or over 256 MiB with their headers");
}

/* Returns NULL, and appends to `reason`, if it cannot be split. */
static struct message *split_up(struct admission *admission, const struct message *unsplit,
                                struct buffer *reason)
{
    struct split split = admission->route->split.compiled;
    struct encoding label = encoding_label(unsplit->headers, admission->route->source_encoding);
    split.encoding = label.name;
    struct buffer headers = {0};
    headers_append_for_new_body(&headers, unsplit->headers, bytes_of_string(split_content_type(&split)));
    struct gathering gathering = {admission, .whole = *unsplit};
    gathering.whole.headers = buffer_bytes(&headers);
    gathering.whole.body = BYTES_ABSENT;

    struct bytes body = unsplit->body;
    struct error error;
    struct message *whole = NULL;
    if (split_run(&split, input_of_bytes(&body), take_part, &gathering, &error)) {
        gathering.whole.parts = buffer_bytes(&gathering.parts);
        whole = message_new(&gathering.whole);
    } else {
        const struct route_settings *route = admission->route;
        buffer_append_format(
            reason, "the body cannot be split: %s%s", error.message,
            route->waits_for_refused && !route->source.parks_no_refused_batch
                ? "; later batches wait until this one is fixed or skipped, and its group released"
                : "");
    }
    buffer_deinit(&gathering.parts);
    buffer_deinit(&headers);
    return whole;
}

struct message *admit(struct admission *admission, struct message draft, struct bytes id)
{
    if (admission->route->split.compiled.kind == SPLIT_NONE || draft.body.data == NULL)
        return admit_record(admission, draft, id);
    draft.group = bytes_of_string(UNSPLIT_GROUP);
    draft.group_hash = digest_of(draft.group);
    draft.identity = identify(admission->route->identity_name, &draft, id, BYTES_ABSENT);
    struct buffer reason = {0};
    struct message *message =
        admission->leaves_unsplit ? message_new(&draft) : split_up(admission, &draft, &reason);
    draft.refusal = buffer_string(&reason);
    if (message == NULL)
        message = message_new(&draft);
    buffer_deinit(&reason);
    return message;
}

/* As siding._record_readings takes them. */
static void append_parts(struct buffer *json, const struct message *whole)
{
    buffer_append_format(json, "{\"unwanted\":%" PRId32 ",\"headers\":\"", whole->unwanted_count);
    base64_append(json, whole->headers);
    buffer_append_string(json, "\",\"parts\":[");
    struct message part;
    const char *separator = "";
    for (struct reader rest = {.rest = whole->parts}; parts_next(&rest, whole, &part); separator = ",") {
        buffer_append_format(json, "%s{\"identity\":\"", separator);
        identity_append_uuid(&part.identity, json);
        buffer_append_string(json, "\",\"group_key\":\"");
        base64_append(json, part.group);
        buffer_append_string(json, "\",\"body\":\"");
        base64_append(json, part.body);
        buffer_append_format(json, "\",\"reading\":%s", part.reading == NULL ? "null" : part.reading);
        if (part.refusal != NULL) {
            buffer_append_string(json, ",\"error\":");
            text_append_json(json, bytes_of_string(part.refusal));
        }
        buffer_append_byte(json, '}');
    }
    buffer_append_string(json, "]}");
}

static void append_reason(struct buffer *json, const char *field, struct buffer *reason)
{
    if (reason->size > 0) {
        buffer_append_format(json, ",\"%s\":", field);
        text_append_json(json, buffer_bytes(reason));
    }
    buffer_clear(reason);
}

/* Reads all that a message says of its place, and leaves it to siding._record_readings which of that counts.
 */
static void append_place(struct buffer *json, struct admission *admission, struct message message)
{
    const struct route_settings *route = admission->route;
    struct buffer *reason = &admission->refusal;
    buffer_clear(&admission->group);
    buffer_clear(&admission->reading);
    buffer_clear(reason);
    buffer_append_format(json, "{\"is_unwanted\":%s", is_wanted(route, &message, reason) ? "false" : "true");
    append_reason(json, "filter_error", reason);

    enum grouping_result result = find_group(admission, &message);
    append_reason(json, "key_error", reason);
    if (result == GROUPING_FOUND) {
        buffer_append_string(json, ",\"group_key\":\"");
        base64_append(json, buffer_bytes(&admission->group));
        buffer_append_byte(json, '"');
    }

    if (ordering_applies(&route->ordering) &&
        ordering_read(&route->ordering, &message, &admission->reading, reason))
        buffer_append_format(json, ",\"reading\":%s", buffer_string(&admission->reading));
    append_reason(json, "reading_error", reason);
    buffer_append_byte(json, '}');
}

char *admit_parked(void *context, const struct message *message, struct buffer *reason)
{
    struct admission *admission = context;
    const struct route_settings *route = admission->route;
    struct buffer json = {0};
    if (route->split.compiled.kind != SPLIT_NONE && group_is_unsplit(message->group)) {
        struct message *whole = split_up(admission, message, reason);
        if (whole != NULL && whole->parts.size > PARTS_BYTES_MAX / 2)
            buffer_append_string(reason, "the body cannot be split here: its records have over 128 MiB");
        else if (whole != NULL)
            append_parts(&json, whole);
        free(whole);
    } else {
        pthread_mutex_lock(route->selectors_lock);
        append_place(&json, admission, *message);
        pthread_mutex_unlock(route->selectors_lock);
    }
    return (char *)json.data;
}
