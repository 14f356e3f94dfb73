#include "postgres/hosts.h"

#include "base/digest.h"
#include "base/state.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_DIGEST_BYTES = 16
};

static struct {
    pthread_mutex_t lock;
    struct hosts *first;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The URL's options, completed from the environment and the service file. libpq does that only for a
 * connection, so it gets one that it must refuse before it connects. */
static PQconninfoOption *options_of(const char *url)
{
    PGconn *refused = PQconnectStartParams((const char *const[]){"dbname", "sslmode", NULL},
                                           (const char *const[]){url, "never connect", NULL}, 1);
    PQconninfoOption *options = PQconninfo(refused);
    REQUIRE(options != NULL);
    PQfinish(refused);
    return options;
}

static const char *value_of(const PQconninfoOption *options, const char *keyword)
{
    while (strcmp(options->keyword, keyword) != 0)
        options++;
    return options->val == NULL ? "" : options->val;
}

/* An entry of one of libpq's lists, or NULL if it has none at that index. */
static char *copy_entry(const char *list, size_t index)
{
    const char *rest = list[0] == '\0' ? NULL : list;
    for (; rest != NULL && index > 0; index--) {
        rest = strchr(rest, ',');
        rest = rest == NULL ? NULL : rest + 1;
    }
    return rest == NULL ? NULL : string_format("%.*s", (int)strcspn(rest, ","), rest);
}

static size_t count_entries(const char *list)
{
    size_t count = list[0] != '\0';
    for (; *list != '\0'; list++)
        count += *list == ',';
    return count;
}

/* Given to libpq, an empty entry would leave the whole list in force. */
static bool has_empty_entry(const char *list)
{
    return list[0] == ',' || strstr(list, ",,") != NULL || strings_equal(strrchr(list, ','), ",");
}

static char *state_name_of(const struct host *host, const char *database)
{
    struct bytes parts[] = {bytes_of_string(host->label), bytes_of_string(database)};
    struct digest digest = digest_of_parts(parts, COUNT_OF(parts));
    return string_format("host-%s", digest_hex(digest, NAME_DIGEST_BYTES).text);
}

void hosts_recall(struct hosts *hosts, struct host *host)
{
    struct error ignored;
    char *line = NULL;
    char *rest = NULL;
    if (!state_read(host->state_name, &line, &ignored) || line == NULL)
        return;
    struct standing kept = {.system = strtoll(line, &rest, 10)};
    kept.timeline = strtoll(rest, NULL, 10);
    free(line);

    pthread_mutex_lock(&hosts->lock);
    if (host->standing.system == 0 || standing_succeeds(&kept, &host->standing)) {
        host->standing.system = kept.system;
        host->standing.timeline = kept.timeline;
    }
    pthread_mutex_unlock(&hosts->lock);
}

/* Leaves the list empty if only libpq can tell the hosts apart, or if it must report a fault in the URL. */
static void list_hosts(struct hosts *hosts, const PQconninfoOption *options)
{
    const char *names = value_of(options, "host");
    const char *addresses = value_of(options, "hostaddr");
    const char *ports = value_of(options, "port");
    size_t count = count_entries(addresses[0] == '\0' ? names : addresses);
    bool has_one_port = count_entries(ports) <= 1;
    if (count < 2 || has_empty_entry(names) || has_empty_entry(addresses) ||
        (names[0] != '\0' && count_entries(names) != count) ||
        (!has_one_port && count_entries(ports) != count))
        return;
    /* Otherwise libpq would hang up on a standby before it has told its timeline. */
    const char *wanted = value_of(options, "target_session_attrs");
    bool wants_primary = strings_equal(wanted, "read-write") || strings_equal(wanted, "primary");
    for (size_t i = 0; i < count; i++) {
        struct narrowing one = {.host = copy_entry(names, i),
                                .address = copy_entry(addresses, i),
                                .port = copy_entry(ports, has_one_port ? 0 : i),
                                .takes_any_role = wants_primary};
        if (one.port == NULL || one.port[0] == '\0') {
            free(one.port);
            one.port = string_copy("5432");
        }
        struct host host = {.narrowing = one,
                            .label = string_format("%s:%s", one.address ? one.address : one.host, one.port)};
        host.state_name = state_name_of(&host, value_of(options, "dbname"));
        hosts_recall(hosts, &host);
        *ARRAY_PUSH(hosts->list) = host;
    }
}

struct hosts *hosts_of(const struct database_settings *settings)
{
    pthread_mutex_lock(&known.lock);
    struct hosts *hosts = known.first;
    while (hosts != NULL && !strings_equal(hosts->settings.url, settings->url))
        hosts = hosts->next;
    if (hosts == NULL) {
        hosts = NEW(struct hosts);
        hosts->settings = (struct database_settings){string_copy(settings->url), settings->timeout_ms};
        pthread_mutex_init(&hosts->lock, NULL);
        PQconninfoOption *options = options_of(settings->url);
        list_hosts(hosts, options);
        PQconninfoFree(options);
        hosts->next = known.first;
        known.first = hosts;
    }
    pthread_mutex_unlock(&known.lock);
    return hosts->list.count == 0 ? NULL : hosts;
}

void hosts_note(struct hosts *hosts, struct host *host, const struct standing *standing)
{
    pthread_mutex_lock(&hosts->lock);
    bool is_news = standing->system != 0 && (standing->system != host->standing.system ||
                                             standing->timeline != host->standing.timeline);
    if (is_news)
        host->standing = *standing;
    host->standing.role = standing->role;
    host->standing.started_us = standing->started_us;
    pthread_mutex_unlock(&hosts->lock);
    if (!is_news)
        return;
    /* `run` and `check` tell of a directory that cannot be written. */
    char *line = string_format("%" PRId64 " %" PRId64, standing->system, standing->timeline);
    bool is_written = state_write(host->state_name, line, &(struct error){0});
    (void)is_written;
    free(line);
}

bool standing_succeeds(const struct standing *later, const struct standing *earlier)
{
    return later->system != 0 && later->system == earlier->system && later->timeline > earlier->timeline;
}

static bool are_rivals(const struct standing *own, const struct standing *other)
{
    return own->role == ROLE_WRITABLE && other->role == ROLE_WRITABLE &&
           own->started_us != other->started_us && !standing_succeeds(own, other);
}

bool hosts_judge(const struct hosts *hosts, const struct host *host, const struct standing *standing,
                 enum server_choice choice, struct error *error)
{
    /* A standby learns of a new timeline late, so an old one is no sign that it was left behind. */
    if (standing->role == ROLE_STANDBY)
        return true;
    const char *label = host == NULL ? "the server that takes writes" : host->label;
    bool must_be_alone = choice == SERVER_WRITABLE || choice == SERVER_PREFER_PRIMARY;
    for (size_t i = 0; i < hosts->list.count; i++) {
        const struct host *other = &hosts->list.items[i];
        if (standing_succeeds(&other->standing, standing)) {
            error_set(error,
                      "%s is an old primary, on timeline %" PRId64
                      "; %s has taken over with timeline %" PRId64 ", but %s",
                      label, standing->timeline, other->label, other->standing.timeline,
                      other->standing.role == ROLE_UNKNOWN ? "cannot be reached" : "takes no writes");
            return error_hint(error, "bring %s back; to give up what it has, take it out of the URL",
                              other->label);
        }
        if (must_be_alone && other != host && are_rivals(standing, &other->standing)) {
            error_set(error, "%s and %s both take writes, and neither is the other's promoted standby", label,
                      other->label);
            return error_hint(error, "stop the wrong server, or take it out of the URL");
        }
    }
    return true;
}
