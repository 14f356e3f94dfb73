/* `target.http`. */
#pragma once

#include "settings/common.h"

struct http_target_settings {
    char *url; /* may hold a password */
    char *method;
    struct name_values headers;
    struct tls_settings tls;
};
