#include "config/http_access.h"

#include "config/checks.h"
#include "config/completion.h"

#include <string.h>

#define OAUTH2(member) MEMBER(struct oauth2_settings, member)

static const cyaml_strval_t AUTHENTICATIONS[] = {{"basic", OAUTH2_BASIC}, {"form", OAUTH2_FORM}, {0}};

static bool check_parameter_name(const char *name, struct error *error)
{
    static const char *const own[] = {"grant_type", "client_id", "client_secret", "scope"};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (strcmp(name, own[i]) == 0)
            return check_fails(error, "Siding sets this parameter itself",
                               "remove it; client_id, client_secret and scope are keys of oauth2");
    }
    return is_word(name, "_-.") ||
           check_fails(error, "this cannot be a parameter's name", "write a word such as audience");
}

const struct key OAUTH2_KEYS[] = {
    {"token_url", KEY_TEXT, OAUTH2(token_url), .check = check_http_url, .is_secret = true,
     .example = "https://login.example.com/oauth2/token"},
    {"client_id", KEY_TEXT, OAUTH2(client_id), .is_secret = true, .example = "siding"},
    {"client_secret", KEY_TEXT, OAUTH2(client_secret), .is_secret = true, .example = "\"${CLIENT_SECRET}\""},
    {"scope", KEY_TEXT, OAUTH2(scope)},
    {"authentication", KEY_CHOICE, OAUTH2(authentication), .preset = "basic", .choices = AUTHENTICATIONS},
    {"parameters", KEY_MAP, OAUTH2(parameters), .check_name = check_parameter_name, .is_secret = true},
    {"tls", KEY_SECTION, OAUTH2(tls), .keys = TLS_KEYS},
    {0},
};

struct bytes http_url_login(const char *url)
{
    const char *authority = strstr(url, "://") + strlen("://");
    const char *at = memrchr(authority, '@', strcspn(authority, "/?#"));
    return (struct bytes){(const uint8_t *)authority, at == NULL ? 0 : (size_t)(at + 1 - authority)};
}

bool check_proxy(const struct value *value, struct error *error)
{
    static const char scheme[] = "http://";
    if (strncasecmp(value->text, scheme, strlen(scheme)) == 0 && check_http_url(value, error)) {
        const char *host = value->text + strlen(scheme) + http_url_login(value->text).size;
        const char *end = host + strcspn(host, "/?#");
        const char *colon = strrchr(host, ':');
        /* Without a port, libcurl would take 1080. */
        bool has_port = colon != NULL && colon + 1 < end && end[-1] != ']';
        if (has_port && (end[0] == '\0' || strcmp(end, "/") == 0))
            return true;
    }
    return check_fails(error, "is not the URL of an HTTP proxy",
                       "write http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, also for an https target");
}

bool complete_http_access(const struct completion *completion, const struct http_access_settings *access,
                          const char *url, const struct name_values *headers, const struct node *node)
{
    const struct oauth2_settings *oauth2 = &access->oauth2;
    if (!complete_tls(completion, &access->tls, url, "https://", node_nearest(node, "tls")))
        return false;
    if (oauth2->token_url == NULL)
        return true;
    bool has_other_credentials = http_url_login(url).size > 0;
    for (size_t i = 0; i < headers->count; i++)
        has_other_credentials |= strcasecmp(headers->items[i].name, "Authorization") == 0;
    if (has_other_credentials)
        return completion_fails(completion, node_nearest(node, "oauth2"),
                                "the token would replace the other credentials",
                                "remove the Authorization header, or the user in the URL");
    return complete_tls(completion, &oauth2->tls, oauth2->token_url, "https://",
                        node_nearest(node, "oauth2.tls"));
}
