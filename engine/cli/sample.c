#include "cli/sample.h"

#include "base/system.h"
#include "base/text.h"
#include "cli/editor.h"
#include "config/connector.h"
#include "message/headers.h"
#include "message/parts.h"
#include "stages/admission.h"
#include "target/adapter.h"
#include "target/preview.h"

#include <string.h>

enum {
    PARTS_SHOWN_MAX = 20
};

static bool append_entries(struct buffer *headers, enum header_kind kind, const option_values *entries,
                           struct error *error)
{
    for (size_t i = 0; i < entries->count; i++) {
        const char *equals = strchr(entries->items[i], '=');
        if (equals == NULL)
            return error_set(error, "\"%s\" is not NAME=VALUE", entries->items[i]);
        struct bytes name =
            bytes_prefix(bytes_of_string(entries->items[i]), (size_t)(equals - entries->items[i]));
        headers_append(headers,
                       (struct header){.kind = kind, .name = name, .value = bytes_of_string(equals + 1)});
    }
    return true;
}

static void append_stages(const struct passage *passage, struct buffer *out)
{
    static const char *const answers[] = {
        [STAGE_PASS] = "pass", [STAGE_DROP] = "drop", [STAGE_REFUSE] = "refuse", [STAGE_LATER] = "later"};
    for (enum stage_id id = 0; id < STAGE_COUNT; id++) {
        const struct stage_result *result = &passage->results[id];
        if (result->answer == STAGE_UNASKED)
            continue;
        const struct buffer *detail = result->answer == STAGE_REFUSE ? &result->reason : &result->value;
        buffer_append_format(out, "stage %s: %s", stage_name(id), answers[result->answer]);
        if (detail->size > 0) {
            buffer_append_string(out, ", ");
            text_append_line(out, buffer_bytes(detail));
        }
        buffer_append_byte(out, '\n');
    }
}

/* Adds a finding, and appends the same for a person to `out`. Returns whether the message would pass. */
static bool describe(struct admission *admission, const struct message *message, size_t part,
                     struct findings *findings, struct buffer *out)
{
    const struct route_settings *route = admission->chain.route;
    append_stages(&admission->passage, out);
    if (message->refusal == NULL) {
        admission->passage.message = *message;
        (void)chain_run(&admission->chain, &admission->passage, STAGES_OUT, STAGE_COUNT);
        append_stages(&admission->passage, out);
    }
    struct buffer request = {0};
    struct buffer reason = {0};
    if (message->refusal != NULL)
        buffer_append_string(&reason, message->refusal);
    bool passes = message->refusal == NULL &&
                  route->target.kind->adapter->preview(route, &route->target,
                                                       &(struct send){.message = message}, &request, &reason);
    struct buffer group = {0};
    text_append_lines(&group, message->group.size == 0 ? bytes_of_string("(no key)") : message->group);
    findings_add(findings,
                 (struct finding){"sample", route->name, part, buffer_string(&group),
                                  passes ? "passes" : "blocked", buffer_string(passes ? &request : &reason)});
    preview_field(out, "group", buffer_bytes(&group));
    if (passes)
        buffer_append_bytes(out, buffer_bytes(&request));
    else
        preview_field(out, "blocked", buffer_bytes(&reason));
    buffer_deinit(&group);
    buffer_deinit(&request);
    buffer_deinit(&reason);
    return passes;
}

/* Returns how many would be blocked. Those are shown even past the first few parts. */
static size_t print_parts(struct admission *admission, const struct message *whole, struct findings *findings)
{
    findings_tell(findings, "stage split: pass\nsplit into %d, and %d more that the filter drops\n",
                  whole->part_count, whole->unwanted_count);
    struct buffer text = {0};
    struct message part;
    size_t number = 0;
    size_t blocked_count = 0;
    for (struct reader rest = {.rest = whole->parts}; parts_next(&rest, whole, &part); buffer_clear(&text)) {
        /* A part does not remember what each stage has answered, so they are asked again. */
        struct message draft = part;
        draft.refusal = NULL;
        (void)admission_read(admission, draft, BYTES_ABSENT);
        bool passes = describe(admission, &part, ++number, findings, &text);
        blocked_count += !passes;
        if (number <= PARTS_SHOWN_MAX || (!passes && blocked_count <= PARTS_SHOWN_MAX))
            findings_tell(findings, "\n-- part %zu\n%s", number, buffer_string(&text));
    }
    buffer_deinit(&text);
    return blocked_count;
}

static size_t print_for_route(const struct route_settings *route, struct message draft,
                              struct findings *findings)
{
    struct admission admission = {.chain.route = route};
    const struct names *streams = route->source.streams;
    draft.topic = bytes_of_string(streams != NULL ? streams->items[0] : "sample");
    draft.partition = route->source.kind->has_offsets ? 0 : -1;
    draft.offset = draft.partition;
    struct message *message = admit(&admission, draft, bytes_of_string("sample"));
    struct buffer text = {0};
    size_t blocked_count = 0;
    findings_tell(findings, "\nroute: %s\n", route->name);
    if (route->enrich.kind != NULL)
        findings_tell(findings,
                      "note: enrich is not asked here, so this is the request without its answer\n");
    if (message->is_unwanted) {
        findings_add(findings,
                     (struct finding){.subject = "sample", .route = route->name, .outcome = "dropped"});
        append_stages(&admission.passage, &text);
        findings_tell(findings, "%sdropped: the filter does not want it\n", buffer_string(&text));
    } else if (message->parts.data != NULL) {
        blocked_count = print_parts(&admission, message, findings);
    } else {
        blocked_count = !describe(&admission, message, 0, findings, &text);
        findings_tell(findings, "%s", buffer_string(&text));
    }
    buffer_deinit(&text);
    free(message);
    admission_deinit(&admission);
    return blocked_count;
}

bool show_sample(const struct invocation *invocation, struct findings *findings, struct error *error)
{
    struct buffer body = {0};
    struct buffer headers = {0};
    bool ok = (append_entries(&headers, HEADER_KIND_HEADER, &invocation->headers, error) &&
               append_entries(&headers, HEADER_KIND_PROPERTY, &invocation->properties, error) &&
               read_body_file(invocation->options[OPTION_SAMPLE], &body, error)) ||
              usage_error(invocation, error);
    const struct message draft = {.key = bytes_of_string(invocation->options[OPTION_KEY]),
                                  .body = buffer_bytes(&body),
                                  .headers = buffer_bytes(&headers),
                                  .timestamp_ms = system_wall_ms()};
    size_t blocked_count = 0;
    for (size_t i = 0; ok && i < invocation->settings->route_count; i++) {
        const struct route_settings *route = &invocation->settings->routes[i];
        if (route->owner == NULL && route_is_chosen(invocation, route))
            blocked_count += print_for_route(route, draft, findings);
    }
    buffer_deinit(&body);
    buffer_deinit(&headers);
    if (blocked_count > 0) {
        error_set(error, "%zu message%s would be blocked", blocked_count, blocked_count == 1 ? "" : "s");
        return error_hint(error, "the file is only the body; --key, --header and --property give the rest");
    }
    return ok;
}
