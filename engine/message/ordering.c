#include "message/ordering.h"

#include "base/json.h"
#include "base/system.h"
#include "message/encoding.h"
#include "message/selector.h"
#include "message/unicode.h"

#include <stdlib.h>
#include <string.h>

enum {
    PART_ID_BYTES_MAX = 256,
    PARTS_MAX = 10000,
};

struct reader_state {
    const struct message *message;
    struct buffer value;
    struct json out;
    struct buffer *reason;
};

static bool select_value(struct reader_state *state, struct selector *selector)
{
    struct grouping alone = {.selectors = &selector, .selector_count = 1};
    buffer_clear(&state->value);
    return grouping_key(&alone, state->message, &state->value, state->reason) == GROUPING_FOUND;
}

static bool refuse(struct reader_state *state, const struct selector *selector, const char *expected)
{
    buffer_append_format(state->reason, "%s is not %s", selector_spelling(selector), expected);
    return false;
}

static bool append_value(struct buffer *out, const struct ordering *ordering, struct bytes value)
{
    if (ordering->kind == ORDERING_SEQUENCE)
        return number_append(out, value);
    return ordering->kind == ORDERING_LATEST
               ? number_append_version(out, value, ordering->format)
               : number_append_time(out, value, ordering->format, system_wall_ms());
}

static const char *expected_value(const struct ordering *ordering, struct bytes value)
{
    struct buffer number = {0};
    bool is_number = number_append(&number, value);
    buffer_deinit(&number);
    if (ordering->kind == ORDERING_SEQUENCE)
        return "a number";
    if (ordering->format == TIME_COMPACT)
        return "a time such as 20260304100000, nor an ISO 8601 time with an offset";
    if (is_number)
        return "plainly a time since 1970, and may be a date or in another unit; set order.event_time.format";
    return "a number, nor an ISO 8601 time with an offset";
}

static bool read_value(struct reader_state *state, const struct ordering *ordering, const char *field)
{
    if (!select_value(state, ordering->by))
        return false;
    struct bytes value = buffer_bytes(&state->value);
    struct buffer number = {0};
    bool ok = append_value(&number, ordering, value);
    json_text(&state->out, field, buffer_bytes(&number));
    buffer_deinit(&number);
    return ok || refuse(state, ordering->by, expected_value(ordering, value));
}

static bool read_part_id(struct reader_state *state, struct selector *selector)
{
    if (!select_value(state, selector))
        return false;
    struct bytes id = buffer_bytes(&state->value);
    if (id.size > PART_ID_BYTES_MAX || !unicode_is_text(id))
        return refuse(state, selector, "text of at most 256 bytes");
    json_text(&state->out, "part", id);
    return true;
}

static bool read_count(struct reader_state *state, struct selector *selector, int least)
{
    if (!select_value(state, selector))
        return false;
    struct buffer number = {0};
    double count =
        number_append(&number, buffer_bytes(&state->value)) ? strtod(buffer_string(&number), NULL) : -1;
    buffer_deinit(&number);
    if (count < least || count > PARTS_MAX || count != (int)count)
        return refuse(state, selector, least == 0 ? "a count from 0 to 10,000" : "a count from 1 to 10,000");
    json_integer(&state->out, "part_count", (int)count);
    return true;
}

static bool is_missing(struct reader_state *state, const struct selector *selector)
{
    struct buffer ignored = {0};
    enum selection selection = selector_evaluate(selector, state->message, &state->value, &ignored);
    buffer_deinit(&ignored);
    return selection == SELECTION_MISSING || (selection == SELECTION_VALUE && state->value.size == 0);
}

static bool read_role(struct reader_state *state, const struct ordering *ordering, enum role *role)
{
    if (!select_value(state, ordering->role_by))
        return false;
    for (*role = 0; *role < ROLE_COUNT; ++*role) {
        if (bytes_equal(buffer_bytes(&state->value), bytes_of_string(ordering->role_values[*role])))
            return true;
    }
    return refuse(state, ordering->role_by, "that of a parent, a child or a link");
}

static bool read_set_member(struct reader_state *state, const struct ordering *ordering)
{
    if (ordering->role_by == NULL) {
        json_string(&state->out, "role", "part");
        return read_part_id(state, ordering->by) &&
               (is_missing(state, ordering->count) || read_count(state, ordering->count, 1));
    }
    enum role role = ROLE_PARENT;
    if (!read_role(state, ordering, &role))
        return false;
    if (role == ROLE_PARENT) {
        json_string(&state->out, "role", "parent");
        json_string(&state->out, "part", "");
        return read_count(state, ordering->count, 0);
    }
    json_string(&state->out, "role", role == ROLE_CHILD ? "child" : "link");
    return read_part_id(state, ordering->child_id[role]);
}

/* The body will become a part of a document in UTF-8. */
static bool check_is_text(struct reader_state *state, const char *setting)
{
    struct bytes text = state->message->body;
    struct error error;
    bool is_text =
        encoding_decode(&text, encoding_label(state->message->headers, setting).name, &state->value, &error);
    if (!is_text)
        buffer_append_format(state->reason, "the body %s; " ENCODING_ADVICE, error.message);
    return is_text;
}

static bool read_place(struct reader_state *state, const struct ordering *ordering)
{
    if (ordering->kind == ORDERING_SEQUENCE || ordering->kind == ORDERING_EVENT_TIME)
        return read_value(state, ordering, "rank");
    json_integer(&state->out, "rank", 0);
    if (ordering->kind == ORDERING_LATEST)
        return read_value(state, ordering, "version");
    return ordering->kind != ORDERING_ASSEMBLE ||
           (read_set_member(state, ordering) && check_is_text(state, ordering->encoding));
}

/* The table remembers these across upgrades, so what goes into the digest must never change. */
static bool read_dedupe_id(struct reader_state *state, struct selector *selector)
{
    if (selector == NULL)
        return true;
    if (!select_value(state, selector))
        return false;
    struct digest digest = digest_of(buffer_bytes(&state->value));
    json_hex(&state->out, "dedupe_id", (struct bytes){digest.bytes, sizeof(struct identity)});
    return true;
}

bool ordering_applies(const struct ordering *ordering)
{
    return ordering->kind != ORDERING_NONE || ordering->dedupe_by != NULL;
}

bool ordering_read(const struct ordering *ordering, const struct message *message, struct buffer *reading,
                   struct buffer *reason)
{
    struct buffer fields = {0};
    struct reader_state state = {.message = message, .out = json_open_object(&fields), .reason = reason};
    bool ok = read_place(&state, ordering) && read_dedupe_id(&state, ordering->dedupe_by);
    json_close(&state.out);
    if (ok)
        buffer_append_bytes(reading, buffer_bytes(&fields));
    buffer_deinit(&fields);
    buffer_deinit(&state.value);
    return ok;
}

enum grouping_result ordering_group(const struct ordering *ordering, const struct message *message,
                                    struct buffer *key, struct buffer *reason)
{
    struct reader_state state = {.message = message, .reason = reason};
    enum role role = ROLE_PARENT;
    bool found =
        read_role(&state, ordering, &role) &&
        select_value(&state, role == ROLE_CHILD ? ordering->child_id[role] : ordering->parent_id[role]);
    if (found) {
        buffer_append_string(key, role == ROLE_CHILD ? "(unlinked) " : "");
        buffer_append_bytes(key, buffer_bytes(&state.value));
    }
    buffer_deinit(&state.value);
    return found ? GROUPING_FOUND : GROUPING_UNREADABLE;
}
