#include "connectors/kafka/source/spring.h"

#include "message/headers.h"

#include <stdio.h>
#include <string.h>

static const char *const FAMILIES[] = {"kafka_dlt-", "kafka_"};

/* A key's exception counts only where the value had none. */
static const char *const EXCEPTION_KINDS[] = {"exception-", "key-exception-"};

static const char *const ADDED_PREFIXES[] = {"kafka_dlt-",       "kafka_original-",
                                             "kafka_exception-", "kafka_key-exception-",
                                             "retry_topic-",     "springDeserializerException"};

struct name {
    char text[64];
};

static struct name name_of(const char *family, const char *kind, const char *field)
{
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "%s%s%s", family, kind, field);
    return name;
}

static bool starts_with(struct bytes value, struct bytes prefix)
{
    return bytes_equal(bytes_prefix(value, prefix.size), prefix);
}

/* Leaves `value` as it is if `marker` does not occur in it. */
static bool skip_past(struct bytes *value, const char *marker)
{
    const uint8_t *found = value->size == 0 ? NULL : memmem(value->data, value->size, marker, strlen(marker));
    if (found == NULL)
        return false;
    size_t skipped = (size_t)(found - value->data) + strlen(marker);
    *value = (struct bytes){value->data + skipped, value->size - skipped};
    return true;
}

/* The index of the family in which this is that field, or -1. */
static int family_of(const struct header *header, const char *kind, const char *field)
{
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        if (bytes_equal(header->name, bytes_of_string(name_of(FAMILIES[i], kind, field).text)))
            return (int)i;
    }
    return -1;
}

static struct bytes nth_value(struct bytes headers, const char *name, size_t index)
{
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        if (bytes_equal(header.name, bytes_of_string(name)) && index-- == 0)
            return header.value;
    }
    return BYTES_ABSENT;
}

struct hop {
    const char *family; /* NULL: none */
    size_t index;       /* within its family */
    struct bytes topic;
};

static struct hop choose_hop(struct bytes headers, const struct names *topics)
{
    struct hop first = {0};
    size_t seen[COUNT_OF(FAMILIES)] = {0};
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        int family = family_of(&header, "original-", "topic");
        if (family < 0)
            continue;
        struct hop hop = {FAMILIES[family], seen[family]++, header.value};
        for (size_t i = 0; i < topics->count; i++) {
            if (bytes_equal(hop.topic, bytes_of_string(topics->items[i])))
                return hop;
        }
        if (first.family == NULL)
            first = hop;
    }
    return first;
}

/* Big-endian, of exactly `size` bytes. Anything else, and anything negative, is -1. */
static int64_t number_of(struct bytes headers, struct hop hop, const char *field, size_t size)
{
    struct reader value = {.rest =
                               nth_value(headers, name_of(hop.family, "original-", field).text, hop.index)};
    if (value.rest.size != size || value.rest.data[0] >= 0x80)
        return -1;
    return size == sizeof(int32_t) ? (int64_t)reader_u32(&value) : (int64_t)reader_u64(&value);
}

/* Leaves the draft as it is if the origin is missing, incomplete or malformed. */
static bool restore_origin(struct bytes headers, const struct names *topics, struct message *draft)
{
    struct hop hop = choose_hop(headers, topics);
    if (hop.topic.size == 0)
        return false;
    int64_t partition = number_of(headers, hop, "partition", sizeof(int32_t));
    int64_t offset = number_of(headers, hop, "offset", sizeof(int64_t));
    if (partition < 0 || offset < 0)
        return false;
    draft->topic = hop.topic;
    draft->partition = (int32_t)partition;
    draft->offset = offset;
    draft->timestamp_ms = number_of(headers, hop, "timestamp", sizeof(int64_t));
    return true;
}

struct exception {
    struct bytes class;
    struct bytes cause; /* the class below Spring's wrappers */
    struct bytes message;
    struct bytes stack_trace;
};

static bool find_exception(struct bytes headers, const char *kind, struct exception *exception)
{
    int last = -1;
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        int family = family_of(&header, kind, "fqcn");
        family = family >= 0 ? family : family_of(&header, kind, "message");
        last = family >= 0 ? family : last;
    }
    if (last < 0)
        return false;
    const char *family = FAMILIES[last];
    *exception = (struct exception){
        headers_find(headers, HEADER_KIND_HEADER, name_of(family, kind, "fqcn").text),
        headers_find(headers, HEADER_KIND_HEADER, name_of(family, "exception-", "cause-fqcn").text),
        headers_find(headers, HEADER_KIND_HEADER, name_of(family, kind, "message").text),
        headers_find(headers, HEADER_KIND_HEADER, name_of(family, kind, "stacktrace").text),
    };
    return true;
}

/* The wrapper's own message names the listener's method, and would be all that fits into a reason. */
static void unwrap(struct exception *exception)
{
    static const char wrapper[] = "org.springframework.kafka.listener.ListenerExecutionFailedException";
    static const char nested[] = "nested exception is "; /* before Spring 6; a class and a message follow */
    if (!bytes_equal(exception->class, bytes_of_string(wrapper)))
        return;
    if (exception->cause.size > 0)
        exception->class = exception->cause;
    if (skip_past(&exception->message, "; ") && starts_with(exception->message, bytes_of_string(nested))) {
        skip_past(&exception->message, nested);
        exception->class = BYTES_ABSENT;
    }
}

/* Appends the last failure as "CLASS: MESSAGE", or nothing if none is named. Returns its stack trace. */
static struct bytes append_failure(struct bytes headers, struct buffer *out)
{
    struct exception exception = {0};
    for (size_t i = 0; i < COUNT_OF(EXCEPTION_KINDS); i++) {
        if (find_exception(headers, EXCEPTION_KINDS[i], &exception))
            break;
    }
    unwrap(&exception);
    while (skip_past(&exception.class, "."))
        continue;
    buffer_append_bytes(out, exception.class);
    if (exception.class.size > 0 && exception.message.size > 0)
        buffer_append_string(out, ": ");
    buffer_append_bytes(out, exception.message);
    return exception.stack_trace;
}

/* Appends the headers that the record had before Spring added its own. */
static void append_own_headers(struct bytes headers, struct buffer *out)
{
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        bool was_added = false;
        for (size_t i = 0; i < COUNT_OF(ADDED_PREFIXES); i++)
            was_added |= starts_with(header.name, bytes_of_string(ADDED_PREFIXES[i]));
        if (!was_added)
            headers_append(out, header);
    }
}

bool spring_pass_on(const struct message *record, const struct names *topics, scan_fn *take, void *context,
                    struct error *error)
{
    struct buffer headers = {0};
    struct buffer failure = {0};
    /* Retry topics give the consumer group this name too. */
    struct dead_letter letter = {
        *record, .consumer_group = nth_value(record->headers, "kafka_dlt-original-consumer-group", 0)};
    letter.has_origin = restore_origin(record->headers, topics, &letter.draft);
    append_own_headers(record->headers, &headers);
    letter.draft.headers = buffer_bytes(&headers);
    letter.stack_trace = append_failure(record->headers, &failure);
    letter.failure = buffer_bytes(&failure);
    bool ok = take(context, &letter, error);
    buffer_deinit(&headers);
    buffer_deinit(&failure);
    return ok;
}
