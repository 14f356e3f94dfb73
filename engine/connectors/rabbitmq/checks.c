#include "connectors/rabbitmq/checks.h"

#include "base/memory.h"
#include "base/text.h"
#include "connectors/rabbitmq/connection.h"

#include <string.h>

bool check_amqp_url(const struct value *value, struct error *error)
{
    struct amqp_url url = amqp_url_parse(value->text);
    bool sound = url.is_sound && !has_control_character(value->text) && strchr(url.parts.host, ' ') == NULL;
    /* rabbitmq-c reads amqp://mq/ as the virtual host with no name, where people mean the default one. */
    size_t length = strlen(value->text);
    if (sound && url.parts.vhost[0] == '\0' && value->text[length - 1] == '/')
        buffer_append(value->replacement, value->text, length - 1);
    free(url.text);
    return sound ||
           check_fails(error, "is not an AMQP URL",
                       "write amqp://USER:PASSWORD@HOST:5672/VHOST or amqps://..., with no query, and "
                       "with special characters percent-encoded");
}

bool amqp_urls_share_vhost(const char *left, const char *right)
{
    struct amqp_url one = amqp_url_parse(left);
    struct amqp_url other = amqp_url_parse(right);
    bool shared = one.is_sound && other.is_sound && strcasecmp(one.parts.host, other.parts.host) == 0 &&
                  one.parts.port == other.parts.port && strcmp(one.parts.vhost, other.parts.vhost) == 0;
    free(one.text);
    free(other.text);
    return shared;
}

void location_add_amqp_url(struct location *location, const char *text)
{
    struct amqp_url url = amqp_url_parse(text);
    REQUIRE(url.is_sound);
    struct buffer place = {0};
    buffer_append_format(&place, "%s:%d/", url.parts.host, url.parts.port);
    text_append_percent_encoded(&place, bytes_of_string(url.parts.vhost));
    size_t length = strcspn(buffer_string(&place), "/");
    location_add_address(location, buffer_string(&place), length, buffer_string(&place) + length);
    buffer_deinit(&place);
    free(url.text);
}
