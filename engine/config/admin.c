#include "config/checks.h"
#include "config/completion.h"

#define ADMIN(member) MEMBER(struct settings, admin.member)

static bool check_host_name(const struct value *value, struct error *error)
{
    return is_word(value->text, ".-_") ||
           check_fails(error, "is not a host name",
                       "write one such as siding.example.com, with no scheme and no port");
}

const struct key ADMIN_KEYS[] = {
    {"listen", KEY_TEXT, ADMIN(listener.listen), .check = check_listen},
    {"console", KEY_CHOICE, ADMIN(has_console), .preset = "true", .choices = BOOLEANS},
    {"hosts", KEY_NAMES, ADMIN(hosts), .check = check_host_name},
    {"tls", KEY_SECTION, ADMIN(listener.tls), .keys = SERVER_TLS_KEYS},
    {"require_tls", KEY_CHOICE, ADMIN(requires_tls), .preset = "true", .choices = BOOLEANS},
    {"require_password", KEY_CHOICE, ADMIN(requires_password), .preset = "true", .choices = BOOLEANS},
    {"session_idle", KEY_DURATION, ADMIN(session_idle_ms), .preset = "30m", .min = "1s", .max = "12h"},
    {"connections", KEY_COUNT, ADMIN(listener.connections), .preset = "128", .min = "1", .max = "10000"},
    {"timeout", KEY_DURATION, ADMIN(listener.timeout_ms), .preset = "30s", .min = "100ms", .max = "1h"},
    {0},
};

bool complete_admin(struct settings *settings, const struct node *node, struct error *error)
{
    const struct admin_settings *admin = &settings->admin;
    const struct completion completion = {.settings = settings, .error = error};
    if (admin->listener.listen == NULL)
        return true;
    if (admin->has_console && admin->requires_tls && admin->listener.tls.cert == NULL &&
        !address_is_loopback(admin->listener.listen))
        return completion_fails(&completion, node, "people's passwords would cross the network unencrypted",
                                "add tls; or console: false for metrics alone; or require_tls: false behind "
                                "a proxy that has TLS");
    if (admin->has_console && !admin->requires_password)
        completion_warn(
            &completion, node_nearest(node, "require_password"),
            "where PostgreSQL asks for no password, whoever reaches the console can act as any login");
    return complete_tls(&completion, &admin->listener.tls, NULL, NULL, node_nearest(node, "tls"));
}

struct admin_settings admin_settings_copy(const struct admin_settings *admin)
{
    struct admin_settings copy = *admin;
    copy.listener.listen = string_copy(admin->listener.listen);
    copy.listener.tls.cert = string_copy(admin->listener.tls.cert);
    copy.listener.tls.key = string_copy(admin->listener.tls.key);
    copy.hosts = (struct names){0};
    names_add_copies(&copy.hosts, &admin->hosts);
    return copy;
}

void admin_settings_deinit(struct admin_settings *admin)
{
    names_deinit(&admin->hosts);
    free(admin->listener.listen);
    free(admin->listener.tls.cert);
    free(admin->listener.tls.key);
}

bool admin_settings_equal(const struct admin_settings *left, const struct admin_settings *right)
{
    for (size_t i = 0; i < left->hosts.count && i < right->hosts.count; i++) {
        if (!strings_equal(left->hosts.items[i], right->hosts.items[i]))
            return false;
    }
    return strings_equal(left->listener.listen, right->listener.listen) &&
           listeners_agree(&left->listener, &right->listener) && left->hosts.count == right->hosts.count &&
           left->has_console == right->has_console && left->requires_password == right->requires_password &&
           left->session_idle_ms == right->session_idle_ms;
}
