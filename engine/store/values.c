#include "store/values.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void put_keyless_failure(struct param *param, const struct failure *failure, struct bytes apparent_group)
{
    static const char *const verdicts[] = {[VERDICT_TRANSIENT] = "transient",
                                           [VERDICT_OUTAGE] = "outage",
                                           [VERDICT_BLOCKED] = "blocked",
                                           [VERDICT_SKIP] = "skip"};
    if (failure == NULL) {
        put_json(param, NULL);
        return;
    }
    struct buffer json = {0};
    buffer_append_format(
        &json, "{\"verdict\":\"%s\",\"tries\":%" PRId32 ",\"attempts\":%" PRId32 ",\"retry_ms\":%" PRId64,
        verdicts[failure->verdict], failure->tally.tries, failure->tally.attempts, failure->retry_ms);
    if (failure->doubt_ms > 0)
        buffer_append_format(&json, ",\"doubt_ms\":%" PRId64, failure->doubt_ms);
    if (apparent_group.size > 0) {
        struct digest hash = digest_of(apparent_group);
        buffer_append_string(&json, ",\"apparent_group\":\"");
        text_append_hex(&json, digest_bytes(&hash));
        buffer_append_byte(&json, '"');
    }
    buffer_append_string(&json, ",\"error\":");
    text_append_json(&json, bytes_of_string(failure->error));
    if (failure->response != NULL) {
        buffer_append_string(&json, ",\"response\":");
        text_append_json(&json, bytes_of_string(failure->response));
    }
    buffer_append_byte(&json, '}');
    put_json(param, buffer_string(&json));
    buffer_deinit(&json);
}

void put_failure(struct param *param, const struct failure *failure)
{
    put_keyless_failure(param, failure, BYTES_ABSENT);
}

void put_identity(struct param *param, const struct identity *identity)
{
    put_bytes(param, (struct bytes){identity->bytes, sizeof identity->bytes});
}

enum suspension get_suspension(struct row *row)
{
    const char *suspension = get_text(row);
    if (suspension == NULL)
        return SUSPENSION_NONE;
    return strcmp(suspension, "maintenance") == 0 ? SUSPENSION_MAINTENANCE : SUSPENSION_PAUSED;
}
