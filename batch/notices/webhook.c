#include "base/text.h"
#include "batch/notices/channels.h"
#include "net/multi.h"

static struct curl_slist *add_header(struct curl_slist *headers, const char *name, const char *value)
{
    struct buffer line = {0};
    header_line_append(&line, name, value);
    headers = curl_slist_append(headers, buffer_string(&line));
    buffer_deinit(&line);
    REQUIRE(headers != NULL);
    return headers;
}

bool webhook_send(const struct route_settings *route, const struct notice *notice, struct error *error)
{
    const struct webhook_settings *webhook = &route->notify.webhook;
    /* Only `text`, because some chat tools refuse a field that they do not know. Programs get headers. */
    struct buffer body = {0};
    buffer_append_string(&body, "{\"text\": ");
    text_append_json(&body, bytes_of_string(notice->body));
    buffer_append_byte(&body, '}');

    struct curl_slist *headers = add_header(NULL, "Content-Type", "application/json");
    headers = add_header(headers, "Idempotency-Key", notice->identity);
    headers = add_header(headers, "Siding-Route", route->name);
    headers = add_header(headers, "Siding-Notice", notice->kind);
    for (size_t i = 0; i < webhook->headers.count; i++)
        headers = add_header(headers, webhook->headers.items[i].name, webhook->headers.items[i].value);

    CURL *transfer = transfer_new();
    curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, buffer_string(&body));
    bool ok = channel_perform(transfer, webhook->url, &webhook->tls, error);
    long status = 0;
    curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(transfer);
    curl_slist_free_all(headers);
    buffer_deinit(&body);
    return ok && ((status >= 200 && status < 300) || error_set(error, "HTTP %ld", status));
}
