#include "config/keys.h"

#include "config/checks.h"

#define TOP(member) MEMBER(struct settings, member)
#define TLS(member) MEMBER(struct tls_settings, member)
#define CONDITION(member) MEMBER(struct condition_settings, member)
#define WINDOW(member) MEMBER(struct maintenance_window, member)

static const cyaml_strval_t LOG_FORMATS[] = {{"text", LOG_FORMAT_TEXT}, {"json", LOG_FORMAT_JSON}, {0}};
static const cyaml_strval_t LOG_LEVELS[] = {{"debug", LOG_LEVEL_DEBUG},
                                            {"info", LOG_LEVEL_INFO},
                                            {"warning", LOG_LEVEL_WARNING},
                                            {"error", LOG_LEVEL_ERROR},
                                            {0}};
static const cyaml_strval_t MISSING_KEYS[] = {
    {"block", MISSING_KEY_BLOCK}, {"unordered", MISSING_KEY_UNORDERED}, {0}};
static const cyaml_strval_t DRAINS[] = {{"continuous", false}, {"scheduled", true}, {0}};
static const cyaml_strval_t TOMBSTONES[] = {
    {"filter", TOMBSTONES_FILTER}, {"deliver", TOMBSTONES_DELIVER}, {"drop", TOMBSTONES_DROP}, {0}};
static const cyaml_strval_t ON_REFUSED_BATCH[] = {{"wait", true}, {"continue", false}, {0}};
static const cyaml_strval_t SPREADS[] = {{"block", false}, {"unordered", true}, {0}};
static const cyaml_strval_t ON_EXHAUSTED[] = {{"block", false}, {"skip", true}, {0}};
static const cyaml_strval_t ON_MISSING[] = {{"block", false}, {"drop", true}, {0}};
const cyaml_strval_t BOOLEANS[] = {{"false", false}, {"true", true}, {0}};
static const cyaml_strval_t STARTTLS[] = {{"required", STARTTLS_REQUIRED}, {"off", STARTTLS_OFF}, {0}};
static const cyaml_strval_t DAYS[] = {{"mon", 1},  {"tue", 2},  {"wed", 4},  {"thu", 8},
                                      {"fri", 16}, {"sat", 32}, {"sun", 64}, {0}};

const struct key TLS_KEYS[] = {
    {"ca", KEY_TEXT, TLS(ca), .check = check_path, .is_secret = true},
    {"cert", KEY_TEXT, TLS(cert), .check = check_path, .is_secret = true},
    {"key", KEY_TEXT, TLS(key), .check = check_path, .is_secret = true},
    {0},
};

const struct key CONDITION_KEYS[] = {
    {"by", KEY_TEXT, CONDITION(by), .example = "json:/status"},
    {"in", KEY_NAMES, CONDITION(in)},
    {"matches", KEY_TEXT, CONDITION(matches)},
    {0},
};

static const struct key FILTER_KEYS[] = {
    {"by", KEY_TEXT, CONDITION(by), .example = "json:/status"},
    {"in", KEY_NAMES, CONDITION(in)},
    {"matches", KEY_TEXT, CONDITION(matches)},
    {"missing", KEY_CHOICE, CONDITION(drops_missing), .preset = "block", .choices = ON_MISSING},
    {0},
};

static const struct key ATTEMPTS_KEYS[] = {
    {"by", KEY_TEXT, ROUTE(attempts_by)},
    {"default", KEY_COUNT, ROUTE(policy.retry.attempts), .preset = "10", .min = "1", .max = "1000000"},
    {0},
};

static const struct key RETRY_KEYS[] = {
    {"attempts", KEY_SECTION, .keys = ATTEMPTS_KEYS, .shorthand = "default"},
    {"backoff", KEY_DURATION, ROUTE(policy.retry.backoff_ms), .preset = "1s", .min = "1ms", .max = "24d"},
    {"multiplier", KEY_FACTOR, ROUTE(policy.retry.multiplier), .preset = "2", .min = "1", .max = "100"},
    {"max_backoff", KEY_DURATION, ROUTE(policy.retry.max_backoff_ms), .preset = "5m", .min = "1ms",
     .max = "365d"},
    {"immediate", KEY_COUNT, ROUTE(policy.retry.immediate), .preset = "0", .min = "0", .max = "100"},
    {"doubt_wait", KEY_DURATION, ROUTE(policy.retry.doubt_wait_ms), .min = "0s", .max = "24h"},
    {"on_exhausted", KEY_CHOICE, ROUTE(policy.retry.skips_exhausted), .preset = "block",
     .choices = ON_EXHAUSTED},
    {0},
};

static const struct key OUTAGE_KEYS[] = {
    {"probe_every", KEY_DURATION, ROUTE(policy.probe_every_ms), .preset = "5s", .min = "10ms", .max = "24h"},
    {0},
};

static const struct key WINDOW_KEYS[] = {
    {"from", KEY_TIME, WINDOW(from_minute), .min = "00:00", .max = "23:59", .example = "\"01:00\""},
    {"to", KEY_TIME, WINDOW(to_minute), .min = "00:00", .max = "24:00", .example = "\"03:30\""},
    {"days", KEY_FLAGS, WINDOW(days), .choices = DAYS},
    {"timezone", KEY_TEXT, WINDOW(timezone), .preset = "UTC", .check = check_timezone},
    {0},
};

static const struct key LIMITS_KEYS[] = {
    {"message_bytes", KEY_SIZE, ROUTE(policy.limits.message_bytes), .preset = "16MiB", .min = "1B",
     .max = "512MiB"},
    {"parked_messages", KEY_COUNT, ROUTE(policy.limits.parked_messages), .min = "1", .max = "1000000000000"},
    {"parked_bytes", KEY_SIZE, ROUTE(policy.limits.parked_bytes), .min = "1B", .max = "1024TiB"},
    {"parked_age", KEY_DURATION, ROUTE(policy.limits.parked_age_ms), .min = "1s", .max = "3650d"},
    {0},
};

static const struct key WEBHOOK_KEYS[] = {
    {"url", KEY_TEXT, ROUTE(notify.webhook.url), .check = check_http_url, .is_secret = true,
     .example = "\"${CHAT_WEBHOOK_URL}\""},
    {"headers", KEY_MAP, ROUTE(notify.webhook.headers), .check_name = check_header_name,
     .check = check_header_value, .is_secret = true, .ignores_case = true},
    HTTP_ACCESS_KEYS(struct route_settings, notify.webhook.access),
    {0},
};

static const struct key EMAIL_KEYS[] = {
    {"smtp", KEY_TEXT, ROUTE(notify.email.smtp), .check = check_smtp_url, .is_secret = true,
     .example = "smtp://mail.example.com:587"},
    {"from", KEY_TEXT, ROUTE(notify.email.from), .check = check_email_address,
     .example = "siding@example.com"},
    {"to", KEY_NAMES, ROUTE(notify.email.to), .check = check_email_address,
     .example = "[orders@example.com]"},
    {"user", KEY_TEXT, ROUTE(notify.email.user), .is_secret = true},
    {"password", KEY_TEXT, ROUTE(notify.email.password), .is_secret = true},
    {"starttls", KEY_CHOICE, ROUTE(notify.email.starttls), .choices = STARTTLS},
    {"tls", KEY_SECTION, ROUTE(notify.email.tls), .keys = TLS_KEYS},
    {0},
};

static const struct key NOTIFY_KEYS[] = {
    {"after_attempts", KEY_COUNT, ROUTE(notify.after_attempts), .preset = "3", .min = "1", .max = "1000000"},
    {"stale_after", KEY_DURATION, ROUTE(notify.stale_after_ms), .preset = "1h", .min = "1s", .max = "3650d"},
    {"drain_overdue_after", KEY_DURATION, ROUTE(notify.drain_overdue_after_ms), .preset = "26h", .min = "1s",
     .max = "3650d"},
    {"webhook", KEY_SECTION, .keys = WEBHOOK_KEYS},
    {"email", KEY_SECTION, .keys = EMAIL_KEYS},
    {0},
};

static const struct key RETENTION_KEYS[] = {
    {"history", KEY_DURATION, ROUTE(retention.history_ms), .preset = "365d", .min = "1s", .max = "36500d"},
    {"payloads", KEY_DURATION, ROUTE(retention.payloads_ms), .preset = "30d", .min = "1s", .max = "36500d"},
    {"record_deliveries", KEY_CHOICE, ROUTE(retention.record_deliveries), .preset = "false",
     .choices = BOOLEANS},
    {0},
};

/* It is constant once the connectors have been registered. */
static struct key route_keys[] = {
    {"name", KEY_TEXT, ROUTE(name), .check = check_route_name, .example = "orders"},
    {"renamed_from", KEY_TEXT, ROUTE(renamed_from), .check = check_route_name},
    {"separate_from", KEY_NAMES, ROUTE(separate_from), .check = check_route_name},
    {"source", KEY_KIND, ROUTE(source.loaded.number), .keys = source_keys},
    {"encoding", KEY_TEXT, ROUTE(encoding), .check = check_encoding},
    {"split", KEY_SECTION, .keys = SPLIT_KEYS, .shorthand = "by"},
    {"on_refused_batch", KEY_CHOICE, ROUTE(waits_for_refused), .preset = "wait", .choices = ON_REFUSED_BATCH},
    {"filter", KEY_SECTION, ROUTE(filter), .keys = FILTER_KEYS},
    {"tombstones", KEY_CHOICE, ROUTE(tombstones), .preset = "filter", .choices = TOMBSTONES},
    {"group_by", KEY_NAMES, ROUTE(group_by)},
    {"namespaces", KEY_MAP, ROUTE(namespaces), .check_name = check_namespace_prefix,
     .check = check_namespace_uri},
    {"missing_key", KEY_CHOICE, ROUTE(grouping.missing_key), .preset = "block", .choices = MISSING_KEYS},
    {"spread", KEY_CHOICE, ROUTE(policy.accepts_spread), .preset = "block", .choices = SPREADS},
    {"order", KEY_KIND, ROUTE(order.kind), .keys = ORDER_KEYS},
    {"dedupe", KEY_SECTION, .keys = DEDUPE_KEYS},
    {"enrich", KEY_SECTION, ROUTE(enrich.settings), .is_pointer = true},
    {"target", KEY_KIND, ROUTE(target.loaded.number), .keys = target_keys,
     .example = "{http: {url: \"https://erp.example.com/orders\"}}"},
    {"dead_letter", KEY_KIND, ROUTE(dead_letter.loaded.number), .keys = dead_letter_keys},
    {"concurrency", KEY_COUNT, ROUTE(policy.concurrency), .preset = "64", .min = "1", .max = "10000"},
    {"buffer", KEY_SIZE, ROUTE(policy.buffer_bytes), .preset = "64MiB", .min = "1MiB", .max = "64GiB"},
    {"retry", KEY_SECTION, .keys = RETRY_KEYS},
    {"drain", KEY_CHOICE, ROUTE(policy.scheduled_drain), .preset = "continuous", .choices = DRAINS},
    {"lease", KEY_DURATION, ROUTE(policy.lease_ms), .preset = "5s", .min = "500ms", .max = "1h"},
    {"outage", KEY_SECTION, .keys = OUTAGE_KEYS},
    {"rate_limit", KEY_RATE, ROUTE(policy.sends_per_second), .min = "1/h", .max = "1000000/s"},
    {"maintenance", KEY_SECTIONS, ITEMS(struct route_settings, maintenance, maintenance_count),
     .keys = WINDOW_KEYS},
    {"limits", KEY_SECTION, .keys = LIMITS_KEYS},
    {"notify", KEY_SECTION, .keys = NOTIFY_KEYS},
    {"retention", KEY_SECTION, .keys = RETENTION_KEYS},
    {0},
};

struct key *route_key(const char *name)
{
    struct key *row = route_keys;
    while (!strings_equal(row->name, name))
        row++;
    return row;
}

static const struct key DATABASE_KEYS[] = {
    {"url", KEY_TEXT, TOP(database.url), .check = check_database_url, .is_secret = true,
     .example = "postgresql://siding@db/erp"},
    {"timeout", KEY_DURATION, TOP(database.timeout_ms), .preset = "10s", .min = "100ms", .max = "1h"},
    {0},
};

static const struct key LOG_KEYS[] = {
    {"format", KEY_CHOICE, TOP(log.format), .preset = "text", .choices = LOG_FORMATS},
    {"level", KEY_CHOICE, TOP(log.level), .preset = "info", .choices = LOG_LEVELS},
    {0},
};

static const struct key TOP_KEYS[] = {
    {"database", KEY_SECTION, .keys = DATABASE_KEYS, .example = "{url: \"postgresql://siding@db/erp\"}"},
    {"state_directory", KEY_TEXT, TOP(state_directory), .check = check_directory},
    {"admin", KEY_SECTION, .keys = ADMIN_KEYS},
    {"log", KEY_SECTION, .keys = LOG_KEYS},
    {"routes", KEY_SECTIONS, ITEMS(struct settings, written_routes, written_route_count), .keys = route_keys,
     .example = "[{name: orders, source: ..., target: ...}]"},
    {0},
};

const struct key FILE_KEY = {"", KEY_SECTION, .size = sizeof(struct settings), .keys = TOP_KEYS};
