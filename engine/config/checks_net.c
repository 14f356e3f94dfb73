#include "config/checks.h"

#include "base/memory.h"
#include "message/template.h"

#include <curl/curl.h>
#include <string.h>

enum {
    EMAIL_ADDRESS_BYTES_MAX = 254
};

bool is_http_token(const char *text)
{
    return is_word(text, "!#$%&'*+-.^_`|~");
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

bool check_http_url(const struct value *value, struct error *error)
{
    if (!has_prefix(value->text, "http://") && !has_prefix(value->text, "https://"))
        return check_fails(error, "does not start with http:// or https://",
                           "write it as in https://erp.example.com/orders");
    if (strpbrk(value->text, "{}") != NULL)
        return check_fails(error, "holds { or }, and templates are not supported",
                           "write %7B and %7D for literal braces");
    CURLU *url = curl_url();
    REQUIRE(url != NULL);
    CURLUcode status = curl_url_set(url, CURLUPART_URL, value->text, 0);
    curl_url_cleanup(url);
    /* curl would take the path of http:///orders for the host. */
    if (status == CURLUE_OK && strchr(value->text, ':')[3] == '/')
        status = CURLUE_NO_HOST;
    if (status == CURLUE_OK)
        return true;
    error_set(error, "is not a URL: %s", curl_url_strerror(status));
    return error_hint(error,
                      "write https://HOST:PORT/PATH, with spaces and special characters percent-encoded");
}

bool check_method(const struct value *value, struct error *error)
{
    const char *method = value->text;
    if (!is_http_token(method) || strpbrk(method, "abcdefghijklmnopqrstuvwxyz") != NULL)
        return check_fails(error, "is not an HTTP method", "write one word in capitals, such as POST or PUT");
    if (strcmp(method, "HEAD") == 0 || strcmp(method, "CONNECT") == 0)
        return check_fails(error, "cannot carry a message", "use a method such as POST or PUT");
    return true;
}

bool check_header_name(const char *name, struct error *error)
{
    if (!is_http_token(name))
        return check_fails(error, "this cannot be a header's name",
                           "use letters, digits and -, and put a space after the colon");
    if (strcasecmp(name, "Idempotency-Key") == 0 || has_prefix(name, "Siding-"))
        return check_fails(error, "Idempotency-Key and the Siding- headers are Siding's own", "remove it");
    if (strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0)
        return check_fails(error, "this header follows from each message's body", "remove it");
    return true;
}

bool check_header_template(const struct value *value, struct error *error)
{
    return !has_control_character(value->text) ||
           check_fails(error, "holds a line break or another control character",
                       "a header's value is one line; check any variable or file that it names");
}

bool check_header_value(const struct value *value, struct error *error)
{
    if (!check_header_template(value, error))
        return false;
    return !template_is_meant(value->text) ||
           check_fails(error, "holds a {selector}, and templates are not supported", "give a fixed value");
}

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
    bool has_scheme = has_prefix(value->text, "smtp://") || has_prefix(value->text, "smtps://");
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
    bool ok = at != NULL && strlen(value->text) <= EMAIL_ADDRESS_BYTES_MAX &&
              is_word(mailbox, ".!#$%&'*+/=?^_`{|}~-") && is_word(at + 1, ".-");
    free(mailbox);
    return ok ||
           check_fails(
               error, "is not an e-mail address",
               "write one address in ASCII and no name, such as orders@example.com; several go in a list");
}
