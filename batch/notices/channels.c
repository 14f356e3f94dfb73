#include "batch/notices/channels.h"

#include "net/multi.h"

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature
static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data, (void)context;
    return size * count;
}

bool channel_perform(CURL *transfer, const char *url, const struct tls_settings *tls, struct error *error)
{
    char reason[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(transfer, CURLOPT_URL, url);
    curl_easy_setopt(transfer, CURLOPT_TIMEOUT_MS, (long)NOTICE_TIMEOUT_MS);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, reason);
    transfer_set_tls(transfer, tls);
    CURLcode code = curl_easy_perform(transfer);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, NULL);
    return code == CURLE_OK || error_set(error, "%s", reason[0] != '\0' ? reason : curl_easy_strerror(code));
}
