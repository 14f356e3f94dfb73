#include "stages/admission.h"

#include "base/base64.h"
#include "base/json.h"
#include "base/system.h"
#include "base/text.h"
#include "message/parts.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

void admission_deinit(struct admission *admission)
{
    chain_deinit(&admission->chain);
    passage_deinit(&admission->passage);
    buffer_deinit(&admission->own_group);
    buffer_deinit(&admission->size_refusal);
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

static void run_stages(struct admission *admission, struct message draft, enum stage_id first,
                       enum stage_id end)
{
    admission->passage.message = draft;
    REQUIRE(chain_run(&admission->chain, &admission->passage, first, end));
}

static const char *check_size(struct admission *admission, const struct message *message)
{
    int64_t bytes_max = admission->chain.route->policy.limits.message_bytes;
    if (bytes_max <= 0 || message_stored_size(message) <= (size_t)bytes_max)
        return NULL;
    buffer_clear(&admission->size_refusal);
    buffer_append_format(&admission->size_refusal,
                         "the message has %zu bytes, over limits.message_bytes (%" PRId64 ")",
                         message_stored_size(message), bytes_max);
    return buffer_string(&admission->size_refusal);
}

const struct message *admission_read(struct admission *admission, struct message draft, struct bytes id)
{
    struct stage_result *results = admission->passage.results;
    struct message *message = &admission->passage.message;
    const struct route_settings *route = admission->chain.route;
    draft.group = bytes_of_string("");
    /* On such a route a message is a group of its own, unless the stages find its key. */
    if (route->grouping.missing_key == MISSING_KEY_UNORDERED) {
        draft.identity = identify(route->identity_name, &draft, id, draft.group);
        buffer_clear(&admission->own_group);
        buffer_append_string(&admission->own_group, "(no key) ");
        text_append_hex(&admission->own_group,
                        (struct bytes){draft.identity.bytes, sizeof draft.identity.bytes});
        draft.group = buffer_bytes(&admission->own_group);
    }
    run_stages(admission, draft, STAGES_IN, STAGES_OUT);

    message->is_unwanted = passage_is_dropped(&admission->passage);
    if (message->is_unwanted)
        message->group = bytes_of_string("");
    if (message->is_unwanted || results[STAGE_GROUP].answer != STAGE_PASS ||
        results[STAGE_GROUP].value.size > 0)
        message->identity = identify(route->identity_name, message, id, message->group);
    message->group_hash = digest_of(message->group);
    if (message->refusal == NULL)
        message->refusal = passage_refusal(&admission->passage);
    if (message->refusal == NULL && results[STAGE_ORDER].answer == STAGE_PASS)
        message->reading = buffer_string(&results[STAGE_ORDER].value);
    if (message->refusal == NULL)
        message->refusal = check_size(admission, message);
    return message;
}

struct message *admit_record(struct admission *admission, struct message draft, struct bytes id)
{
    return message_new(admission_read(admission, draft, id));
}

struct message *admit(struct admission *admission, struct message draft, struct bytes id)
{
    const struct route_settings *route = admission->chain.route;
    if (route->split.compiled.kind == SPLIT_NONE || draft.body.data == NULL)
        return admit_record(admission, draft, id);
    draft.group = bytes_of_string(UNSPLIT_GROUP);
    draft.group_hash = digest_of(draft.group);
    draft.identity = identify(route->identity_name, &draft, id, BYTES_ABSENT);
    if (admission->leaves_unsplit)
        return message_new(&draft);
    run_stages(admission, draft, STAGE_SPLIT, STAGES_OUT);
    admission->passage.message.refusal = passage_refusal(&admission->passage);
    struct message *message = message_new(&admission->passage.message);
    buffer_clear(&admission->passage.results[STAGE_SPLIT].value); /* The parts may be large. */
    return message;
}

/* A record that is parked outside its true group would be overtaken by that group's next. */
bool admission_check_fit(const struct admission *admission, struct split_record record, struct error *error)
{
    const struct passage *passage = &admission->passage;
    bool is_misfit = record.fault != NULL || passage->results[STAGE_FILTER].answer == STAGE_REFUSE ||
                     passage->results[STAGE_GROUP].answer == STAGE_REFUSE;
    if (!is_misfit || admission->chain.route->split.compiled.parks_bad_records)
        return true;
    error_set(error,
              "it has a bad record on line %" PRId64 " (record %" PRId64
              "): %s; correct it, or set split.on_bad_record: park",
              record.line, record.number, record.fault != NULL ? record.fault : passage_refusal(passage));
    error->is_users_input = true;
    return false;
}

bool admission_check_record(struct admission *admission, struct message batch, struct split_record record,
                            struct error *error)
{
    batch.body = record.body;
    batch.refusal = record.fault;
    run_stages(admission, batch, STAGES_IN, STAGE_GROUP + 1);
    return admission_check_fit(admission, record, error);
}

bool admission_check_filter(struct admission *admission, const struct message *draft, struct error *error)
{
    run_stages(admission, *draft, STAGES_IN, STAGE_GROUP);
    const char *refusal = passage_refusal(&admission->passage);
    if (refusal == NULL)
        return true;
    error_set(error, "%s", refusal);
    error->is_users_input = true;
    return false;
}

bool admission_reread(struct chain *chain, struct passage *passage, const struct message *parked)
{
    passage->message = *parked;
    passage->is_parked = true;
    return chain_run(chain, passage, group_is_unsplit(parked->group) ? STAGE_SPLIT : STAGES_IN, STAGES_OUT);
}

void admission_append_answers(const struct passage *passage, struct buffer *out)
{
    /* The database has rules of its own for the refusals of these three. Any other blocks the message. */
    static const char *const error_names[STAGES_OUT] = {
        [STAGE_FILTER] = "filter_error", [STAGE_GROUP] = "key_error", [STAGE_ORDER] = "reading_error"};
    const struct stage_result *results = passage->results;
    struct json json = json_open_object(out);
    json_boolean(&json, "is_unwanted", passage_is_dropped(passage));
    for (enum stage_id id = STAGES_IN; id < STAGES_OUT; id++) {
        if (results[id].answer == STAGE_REFUSE)
            json_text(&json, error_names[id] != NULL ? error_names[id] : "error",
                      buffer_bytes(&results[id].reason));
    }
    if (results[STAGE_GROUP].answer == STAGE_PASS && results[STAGE_GROUP].value.size > 0)
        json_hex(&json, "group_key", buffer_bytes(&results[STAGE_GROUP].value));
    if (results[STAGE_ORDER].answer == STAGE_PASS)
        json_verbatim(&json, "reading", buffer_bytes(&results[STAGE_ORDER].value));
    json_close(&json);
}
