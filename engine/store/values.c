#include "store/values.h"

#include "base/json.h"

#include <string.h>

void put_failure(struct param *param, const struct failure *failure, struct bytes apparent_group)
{
    static const char *const verdicts[] = {[VERDICT_TRANSIENT] = "transient",
                                           [VERDICT_OUTAGE] = "outage",
                                           [VERDICT_BLOCKED] = "blocked",
                                           [VERDICT_SKIP] = "skip"};
    if (failure == NULL) {
        put_json(param, NULL);
        return;
    }
    struct buffer text = {0};
    struct json json = json_open_object(&text);
    json_string(&json, "verdict", verdicts[failure->verdict]);
    json_integer(&json, "tries", failure->tally.tries);
    json_integer(&json, "attempts", failure->tally.attempts);
    json_integer(&json, "retry_ms", failure->retry_ms);
    if (failure->doubt_ms > 0)
        json_integer(&json, "doubt_ms", failure->doubt_ms);
    if (apparent_group.size > 0) {
        struct digest hash = digest_of(apparent_group);
        json_hex(&json, "apparent_group", digest_bytes(&hash));
    }
    json_string(&json, "error", failure->error);
    if (failure->response != NULL)
        json_string(&json, "response", failure->response);
    json_close(&json);
    put_json(param, buffer_string(&text));
    buffer_deinit(&text);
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
