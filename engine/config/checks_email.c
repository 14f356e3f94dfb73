#include "config/checks.h"

#include "base/memory.h"

#include <curl/curl.h>
#include <string.h>

enum {
    ADDRESS_BYTES_MAX = 254
};

/* NULL if the text is not a URL. Release with curl_free. */
static char *host_of(const char *text)
{
    char *host = NULL;
    CURLU *url = curl_url();
    REQUIRE(url != NULL);
    if (curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK)
        curl_url_get(url, CURLUPART_HOST, &host, 0);
    curl_url_cleanup(url);
    return host;
}

bool check_smtp_url(const struct value *value, struct error *error)
{
    bool has_scheme =
        strncasecmp(value->text, "smtp://", 7) == 0 || strncasecmp(value->text, "smtps://", 8) == 0;
    char *host = has_scheme ? host_of(value->text) : NULL;
    bool is_url = host != NULL;
    curl_free(host);
    return is_url ||
           check_fails(error, "is not the URL of a mail server",
                       "write smtp://HOST:587 for STARTTLS, or smtps://HOST:465 for TLS from the start");
}

bool smtp_url_is_loopback(const char *url)
{
    char *host = host_of(url);
    bool loopback = host != NULL && host_is_loopback(host);
    curl_free(host);
    return loopback;
}

bool check_email_address(const struct value *value, struct error *error)
{
    const char *at = strchr(value->text, '@');
    char *mailbox = string_format("%.*s", at == NULL ? 0 : (int)(at - value->text), value->text);
    bool ok = at != NULL && strlen(value->text) <= ADDRESS_BYTES_MAX &&
              is_word(mailbox, ".!#$%&'*+/=?^_`{|}~-") && is_word(at + 1, ".-");
    free(mailbox);
    return ok ||
           check_fails(
               error, "is not an e-mail address",
               "write one address in ASCII and no name, such as orders@example.com; several go in a list");
}
