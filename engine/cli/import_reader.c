#include "cli/import_reader.h"

#include "base/memory.h"
#include "base/text.h"
#include "connectors/kafka/source/spring.h"
#include "source/adapter.h"
#include "stages/admission.h"

struct import_reader {
    struct import_choice choice;
    struct import_store *store;
    struct import_counts *counts;
    struct admission admission;
    struct buffer headers;
};

bool route_reads_topic(const struct route_settings *route, struct bytes topic)
{
    const struct names *topics = route->source.streams;
    for (size_t i = 0; i < topics->count; i++) {
        if (bytes_equal(topic, bytes_of_string(topics->items[i])))
            return true;
    }
    return false;
}

/* Siding's own reason to block a message goes first, so that no release of Spring's reason takes it along. */
static struct failure *failure_of(const struct message *message, struct bytes spring_headers)
{
    struct buffer exception = {0};
    struct bytes stack_trace = spring_append_failure(spring_headers, &exception);
    if (exception.size == 0)
        buffer_append_string(&exception, "a dead letter that names no exception");
    struct buffer error = {0};
    if (message->refusal != NULL)
        buffer_append_format(&error, "%s; ", message->refusal);
    text_append_line(&error, text_prefix(buffer_bytes(&exception), OUTCOME_FAULT_BYTES_MAX));
    struct failure *failure = failure_new_refusal(buffer_string(&error));
    struct buffer response = {0};
    text_append_lines(&response, text_prefix(stack_trace, OUTCOME_RESPONSE_BYTES_MAX));
    failure->response = (char *)response.data;
    buffer_deinit(&exception);
    buffer_deinit(&error);
    return failure;
}

static bool is_chosen(const struct import_reader *reader, struct bytes headers,
                      const struct spring_origin *origin)
{
    struct bytes group = spring_consumer_group(headers);
    const char *wanted = reader->choice.consumer_group;
    return (origin == NULL || reader->choice.any_topic ||
            route_reads_topic(reader->admission.route, origin->topic)) &&
           (wanted == NULL || group.data == NULL || bytes_equal(group, bytes_of_string(wanted)));
}

static bool take_record(void *context, const struct message *record, struct error *error)
{
    struct import_reader *reader = context;
    const struct names *topics = reader->admission.route->source.streams;
    struct spring_origin origin;
    bool has_origin = spring_find_origin(record->headers, topics->items, topics->count, &origin);
    reader->counts->read++;
    if (!is_chosen(reader, record->headers, has_origin ? &origin : NULL)) {
        reader->counts->left_out++;
        return true;
    }

    struct message draft = *record;
    buffer_clear(&reader->headers);
    spring_append_own_headers(record->headers, &reader->headers);
    draft.headers = buffer_bytes(&reader->headers);
    if (has_origin) {
        draft.topic = origin.topic;
        draft.partition = origin.partition;
        draft.offset = origin.offset;
        draft.timestamp_ms = origin.timestamp_ms;
    }
    struct message *message = admit(&reader->admission, draft, BYTES_ABSENT);
    reader->counts->without_origin += !has_origin;
    struct failure *failure = failure_of(message, record->headers);
    bool ok = import_store_stage(reader->store, message, failure, error);
    failure_free(failure);
    free(message);
    return ok;
}

bool import_read(const struct route_settings *route, struct import_choice choice, struct import_store *store,
                 struct import_counts *counts, struct error *error)
{
    struct import_reader reader = {choice, store, counts,
                                   .admission = {.route = route, .leaves_unsplit = true}};
    bool ok = route->source.kind->adapter->scan(route, choice.topic, take_record, &reader, error);
    admission_deinit(&reader.admission);
    buffer_deinit(&reader.headers);
    return ok;
}
