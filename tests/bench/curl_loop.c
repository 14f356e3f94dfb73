/* The benchmark's baseline: libcurl's multi interface posting as fast as it can, with no broker, database or
 * order to keep. It runs until it is killed. Usage: curl_loop URL BODY_BYTES */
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

/* Sends each request again as it ends. Returns only if one fails. */
static void run(CURLM *multi)
{
    int running = 0;
    int queued = 0;
    while (curl_multi_poll(multi, NULL, 0, 1000, NULL) == CURLM_OK &&
           curl_multi_perform(multi, &running) == CURLM_OK) {
        for (CURLMsg *outcome; (outcome = curl_multi_info_read(multi, &queued));) {
            CURL *request = outcome->easy_handle;
            if (!was_accepted(outcome))
                return;
            curl_multi_remove_handle(multi, request);
            curl_multi_add_handle(multi, request);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: curl_loop URL BODY_BYTES\n");
        return 2;
    }
    size_t body_bytes = strtoul(argv[2], NULL, 10);
    char *body = calloc(body_bytes + 1, 1);
    if (!body || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        exit(1);
    memset(body, 'x', body_bytes);

    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    CURLM *multi = curl_multi_init();
    for (int i = 0; i < IN_FLIGHT; i++)
        curl_multi_add_handle(multi, request_new(argv[1], body, headers));
    run(multi);
    return 1;
}
