#include "connectors/http/target/signature.h"

#include "base/base64.h"
#include "base/hmac.h"
#include "connectors/http/target/request_headers.h"

#include <inttypes.h>

static void append_hmac(struct buffer *out, struct bytes secret, struct bytes start, struct bytes body)
{
    struct buffer mac = {0};
    hmac_append(&mac, HMAC_SHA256, secret, start, body);
    base64_append(out, buffer_bytes(&mac));
    buffer_deinit(&mac);
}

void signature_append(struct buffer *lines, const struct signing_settings *signing,
                      const struct identity *identity, int64_t now_s, struct bytes body)
{
    if (signing->secrets.count == 0)
        return;
    struct buffer start = {0};
    identity_append_uuid(identity, &start);
    line_append(lines, "webhook-id: ", buffer_bytes(&start));
    buffer_append_format(&start, ".%" PRId64 ".", now_s);
    buffer_append_format(lines, "webhook-timestamp: %" PRId64, now_s);
    line_end(lines);
    buffer_append_string(lines, "webhook-signature:");
    for (size_t i = 0; i < signing->secrets.count; i++) {
        buffer_append_string(lines, " v1,");
        append_hmac(lines, buffer_bytes(&signing->keys[i]), buffer_bytes(&start), body);
    }
    line_end(lines);
    buffer_deinit(&start);
}
