#include "cli/import_reader.h"

#include "base/memory.h"
#include "base/text.h"
#include "source/adapter.h"
#include "stages/admission.h"

struct import_reader {
    struct import_choice choice;
    struct import_store *store;
    struct import_counts *counts;
    struct admission admission;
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
static struct failure *failure_of(const struct message *message, const struct dead_letter *letter)
{
    struct bytes exception =
        letter->failure.size > 0 ? letter->failure : bytes_of_string("a dead letter that names no exception");
    struct buffer error = {0};
    if (message->refusal != NULL)
        buffer_append_format(&error, "%s; ", message->refusal);
    text_append_line(&error, text_prefix(exception, OUTCOME_FAULT_BYTES_MAX));
    struct failure *failure = failure_new_refusal(buffer_string(&error));
    struct buffer response = {0};
    text_append_lines(&response, text_prefix(letter->stack_trace, OUTCOME_RESPONSE_BYTES_MAX));
    failure->response = (char *)response.data;
    buffer_deinit(&error);
    return failure;
}

static bool is_chosen(const struct import_reader *reader, const struct dead_letter *letter)
{
    struct bytes group = letter->consumer_group;
    const char *wanted = reader->choice.consumer_group;
    return (!letter->has_origin || reader->choice.any_topic ||
            route_reads_topic(reader->admission.chain.route, letter->draft.topic)) &&
           (wanted == NULL || group.data == NULL || bytes_equal(group, bytes_of_string(wanted)));
}

static bool take_record(void *context, const struct dead_letter *letter, struct error *error)
{
    struct import_reader *reader = context;
    reader->counts->read++;
    if (!is_chosen(reader, letter)) {
        reader->counts->left_out++;
        return true;
    }
    struct message *message = admit(&reader->admission, letter->draft, BYTES_ABSENT);
    reader->counts->without_origin += !letter->has_origin;
    struct failure *failure = failure_of(message, letter);
    bool ok = import_store_stage(reader->store, message, failure, error);
    failure_free(failure);
    free(message);
    return ok;
}

bool import_read(const struct route_settings *route, struct import_choice choice, struct import_store *store,
                 struct import_counts *counts, struct error *error)
{
    struct import_reader reader = {choice, store, counts,
                                   .admission = {.chain.route = route, .leaves_unsplit = true}};
    bool ok = route->source.kind->adapter->scan(route, choice.topic, take_record, &reader, error);
    admission_deinit(&reader.admission);
    return ok;
}
