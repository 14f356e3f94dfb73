/* The tables of keys name these functions to check a value beyond its type. keys.h has the contract of both
 * signatures. They keep no state, so any thread may call them. */
#pragma once

#include "config/keys.h"

/* checks.c */
bool check_route_name(const struct value *value, struct error *error);
bool check_short_name(const struct value *value, struct error *error);
bool check_whole_seconds(const struct value *value, struct error *error);
bool check_path(const struct value *value, struct error *error);
bool check_directory(const struct value *value, struct error *error);
bool check_encoding(const struct value *value, struct error *error);
bool check_timezone(const struct value *value, struct error *error);
bool check_listen(const struct value *value, struct error *error);
bool check_database_url(const struct value *value, struct error *error);
bool check_namespace_prefix(const char *name, struct error *error);
bool check_namespace_uri(const struct value *value, struct error *error);

/* checks_net.c */
bool check_smtp_url(const struct value *value, struct error *error);
bool check_email_address(const struct value *value, struct error *error);
bool smtp_url_is_loopback(const char *url);
bool check_http_url(const struct value *value, struct error *error);
bool check_method(const struct value *value, struct error *error);
bool check_header_name(const char *name, struct error *error);
/* The first lets a {selector} pass, and the second does not. */
bool check_header_template(const struct value *value, struct error *error);
bool check_header_value(const struct value *value, struct error *error);
bool is_http_token(const char *text);

/* http_access.c */
bool check_proxy(const struct value *value, struct error *error);

/* The checks share the following. */

/* Sets the error and its hint. Returns false. */
bool check_fails(struct error *error, const char *message, const char *hint);
/* Whether `text` has only ASCII letters, digits and `others`, and at least one. */
bool is_word(const char *text, const char *others);
bool has_control_character(const char *text);
/* Reads HOST:PORT or [IPV6]:PORT, and appends the host without brackets. The port is 0 if there is none. */
MUST_CHECK bool address_parse(const char *text, struct buffer *host, uint16_t *port);
/* The address must have passed check_listen(). */
bool address_is_loopback(const char *text);
bool host_is_loopback(const char *host);
