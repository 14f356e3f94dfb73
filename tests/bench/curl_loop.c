/* The benchmark's baseline: libcurl's multi interface posting as fast as it can, with no broker, database or
 * order to keep. Usage: curl_loop URL REQUESTS BODY_BYTES */
#include <curl/curl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    IN_FLIGHT = 64
};

static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data;
    (void)context;
    return size * count;
}

static CURL *request_new(const char *url, const char *body, const struct curl_slist *headers)
{
    CURL *request = curl_easy_init();
    curl_easy_setopt(request, CURLOPT_URL, url);
    curl_easy_setopt(request, CURLOPT_PROXY, "");
    curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(request, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(request, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, discard);
    return request;
}

static bool was_accepted(const CURLMsg *outcome)
{
    long status = 0;
    curl_easy_getinfo(outcome->easy_handle, CURLINFO_RESPONSE_CODE, &status);
    if (outcome->data.result == CURLE_OK && status == 200)
        return true;
    fprintf(stderr, "error: status %ld: %s\n", status, curl_easy_strerror(outcome->data.result));
    return false;
}

/* Sends each of the `started` requests again as it ends, until `total` were accepted. */
static bool run(CURLM *multi, long started, long total)
{
    for (long accepted = 0; accepted < total;) {
        int running = 0;
        int queued = 0;
        if (curl_multi_poll(multi, NULL, 0, 1000, NULL) != CURLM_OK ||
            curl_multi_perform(multi, &running) != CURLM_OK)
            return false;
        for (CURLMsg *outcome; (outcome = curl_multi_info_read(multi, &queued));) {
            CURL *request = outcome->easy_handle;
            if (!was_accepted(outcome))
                return false;
            accepted++;
            curl_multi_remove_handle(multi, request);
            if (started < total) {
                started++;
                curl_multi_add_handle(multi, request);
            }
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    long total = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (total < IN_FLIGHT) {
        fprintf(stderr, "usage: curl_loop URL REQUESTS BODY_BYTES, with at least %d requests\n", IN_FLIGHT);
        return 2;
    }
    size_t body_bytes = strtoul(argv[3], NULL, 10);
    char *body = calloc(body_bytes + 1, 1);
    if (!body || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(body);
        return 1;
    }
    memset(body, 'x', body_bytes);

    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    CURLM *multi = curl_multi_init();
    CURL *requests[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++) {
        requests[i] = request_new(argv[1], body, headers);
        curl_multi_add_handle(multi, requests[i]);
    }
    bool succeeded = run(multi, IN_FLIGHT, total);

    for (int i = 0; i < IN_FLIGHT; i++)
        curl_easy_cleanup(requests[i]);
    curl_multi_cleanup(multi);
    curl_slist_free_all(headers);
    curl_global_cleanup();
    free(body);
    return succeeded ? 0 : 1;
}
