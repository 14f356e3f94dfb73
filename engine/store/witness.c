#include "store/witness.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "core/incident.h"
#include "store/last_commit.h"

#include <pthread.h>
#include <stdio.h>

enum {
    /* A database that has a commit has all earlier ones, so an old commit says nothing that a newer one does
     * not. Leaving it out lets the database prune the rows of idle witnesses. */
    REMEMBER_MS = 60 * 60 * 1000,
    /* Other processes get this long to vouch for a new server, on top of the database.timeout that they can
     * spend on a host that is gone. */
    AWAIT_OTHERS_MS = 5000,
};

/* What the process knows of one route. */
struct testimony {
    struct testimony *next;
    char *route;
    int32_t route_id;     /* a new route may take the name that a renamed one had first */
    pthread_mutex_t lock; /* It guards the members below, and the route's witnesses. */
    struct witness *witnesses;
    int64_t last_commit_ms;
    int64_t intervened_ms; /* see siding._last_intervention */
    int64_t rewind_count;
    int64_t silent_until_ms;
};

struct witness {
    struct witness *next;
    struct testimony *testimony;
    int64_t token;
    int64_t commit_count;
    int64_t last_commit_ms;

    /* These are borrowed from the witness's present user. */
    const struct database_settings *database; /* NULL while it has none */
    const struct policy *policy;
    const char *group_by;
    int64_t rewind_count_asked; /* the testimony's, when _verify was last called */
    struct last_commit kept;    /* its origin is empty until _verify has answered */
    int64_t database_ahead_ms;  /* the database's clock minus system_now_ms() */
    char *recalled;             /* from last_commits_read, with its warning */
    struct error recall_warning;
};

static struct {
    pthread_mutex_t lock;
    struct testimony *first;
} testimonies = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct testimony *testimony_of(const char *route, int32_t route_id)
{
    pthread_mutex_lock(&testimonies.lock);
    struct testimony *testimony = testimonies.first;
    while (testimony != NULL && (testimony->route_id != route_id || !strings_equal(testimony->route, route)))
        testimony = testimony->next;
    if (testimony == NULL) {
        testimony = NEW(struct testimony);
        *testimony =
            (struct testimony){.next = testimonies.first, .route = string_copy(route), .route_id = route_id};
        pthread_mutex_init(&testimony->lock, NULL);
        testimonies.first = testimony;
    }
    pthread_mutex_unlock(&testimonies.lock);
    return testimony;
}

struct witness *witness_take(const struct database_settings *database, const struct route_settings *route,
                             int32_t route_id)
{
    struct commit_key key = commit_key_of(database, route);
    struct testimony *testimony = testimony_of(route->identity_name, route_id);
    pthread_mutex_lock(&testimony->lock);
    struct witness *witness = testimony->witnesses;
    while (witness != NULL && witness->database != NULL)
        witness = witness->next;
    if (witness == NULL) {
        witness = NEW(struct witness);
        *witness =
            (struct witness){.next = testimony->witnesses, .testimony = testimony, .token = system_token()};
        testimony->witnesses = witness;
    }
    witness->database = database;
    witness->policy = &route->policy;
    witness->group_by = route->grouping.spelling;
    witness->kept = (struct last_commit){.key = key};
    pthread_mutex_unlock(&testimony->lock);
    return witness;
}

void witness_release(struct witness *witness)
{
    pthread_mutex_lock(&witness->testimony->lock);
    witness->database = NULL;
    pthread_mutex_unlock(&witness->testimony->lock);
}

int64_t witness_token(struct witness *witness)
{
    pthread_mutex_lock(&witness->testimony->lock);
    int64_t token = witness->token;
    pthread_mutex_unlock(&witness->testimony->lock);
    return token;
}

static int64_t remembered_count(const struct witness *witness)
{
    return witness->testimony->last_commit_ms - witness->last_commit_ms < REMEMBER_MS ? witness->commit_count
                                                                                      : 0;
}

void witness_recall(struct witness *witness)
{
    pthread_mutex_lock(&witness->testimony->lock);
    struct commit_key key = witness->kept.key;
    pthread_mutex_unlock(&witness->testimony->lock);
    struct error warning = {0};
    char *commits = last_commits_read(&key, &warning);

    pthread_mutex_lock(&witness->testimony->lock);
    free(witness->recalled);
    witness->recalled = commits;
    witness->recall_warning = warning;
    pthread_mutex_unlock(&witness->testimony->lock);
}

void witness_ask(struct witness *witness, struct params *params)
{
    struct testimony *testimony = witness->testimony;
    put_int4(params_scalar(params), testimony->route_id);
    put_int8(params_scalar(params), system_token());
    struct param *tokens = params_array(params, WIRE_INT8);
    struct param *commit_counts = params_array(params, WIRE_INT8);
    pthread_mutex_lock(&testimony->lock);
    for (const struct witness *each = testimony->witnesses; each != NULL; each = each->next) {
        put_int8(tokens, each->token);
        put_int8(commit_counts, remembered_count(each));
    }
    put_int8(params_scalar(params), system_now_ms() - testimony->last_commit_ms);
    witness->rewind_count_asked = testimony->rewind_count;
    const struct policy *policy = witness->policy;
    put_int8(params_scalar(params), policy->lease_ms + policy->send_timeout_ms + policy->retry.doubt_wait_ms);
    put_int8(params_scalar(params), witness->database->timeout_ms + AWAIT_OTHERS_MS);
    put_int8(params_scalar(params), testimony->intervened_ms);
    put_json(params_scalar(params), witness->recalled);
    pthread_mutex_unlock(&testimony->lock);
}

/* The caller has the lock, so that the route's commits are kept in their order. */
static void keep_last_commit(struct witness *witness)
{
    if (witness->commit_count == 0 || witness->kept.origin[0] == '\0')
        return;
    witness->kept.token = witness->token;
    witness->kept.commit_count = witness->commit_count;
    witness->kept.committed_ms = witness->last_commit_ms + witness->database_ahead_ms;
    witness->kept.intervened_ms = witness->testimony->intervened_ms;
    last_commit_keep(&witness->kept);
}

void witness_note_intervention(struct witness *witness, int64_t intervened_ms)
{
    pthread_mutex_lock(&witness->testimony->lock);
    witness->testimony->intervened_ms = intervened_ms;
    if (intervened_ms != witness->kept.intervened_ms)
        keep_last_commit(witness);
    pthread_mutex_unlock(&witness->testimony->lock);
}

static void start_anew(struct witness *witness)
{
    witness->token = system_token();
    witness->commit_count = 0;
}

/* Returns false if another connection has heard of this rewind already. */
static bool note_rewind(const struct witness *witness)
{
    struct testimony *testimony = witness->testimony;
    pthread_mutex_lock(&testimony->lock);
    bool is_news = witness->rewind_count_asked == testimony->rewind_count;
    if (is_news) {
        testimony->rewind_count++;
        testimony->intervened_ms = 0;
        testimony->silent_until_ms = system_now_ms() + witness->policy->lease_ms;
        for (struct witness *each = testimony->witnesses; each != NULL; each = each->next)
            start_anew(each);
    }
    pthread_mutex_unlock(&testimony->lock);
    return is_news;
}

/* Takes the rest of _verify's answer. */
static void note_database(struct witness *witness, struct row *row, const struct log *log)
{
    struct testimony *testimony = witness->testimony;
    pthread_mutex_lock(&testimony->lock);
    (void)snprintf(witness->kept.origin, sizeof witness->kept.origin, "%s", get_text(row));
    witness->database_ahead_ms = get_int(row, 0) - system_now_ms();
    /* A process that makes no report must not replace the file with one that knows of no intervention. */
    testimony->intervened_ms = max_i64(testimony->intervened_ms, get_int(row, 0));
    witness->kept.log = (struct log){.level = log->level, .format = log->format};
    struct error warning = witness->recall_warning;
    pthread_mutex_unlock(&testimony->lock);
    if (warning.message[0] != '\0')
        log_warning(log, "state_failed", "%s, so the database could not be compared with it",
                    warning.message);
}

bool witness_hear(struct witness *witness, const PGresult *answer, const struct log *log, struct error *error)
{
    struct row row = {.result = answer};
    const char *verdict = get_text(&row);
    const char *description = get_text(&row);
    if (strings_equal(verdict, "waiting"))
        return error_set(error, "%s", description);
    if (description != NULL && (!strings_equal(verdict, "rewound") || note_rewind(witness)))
        log_error(log, incident_name(INCIDENT_DATABASE_REWOUND), "%s", description);
    note_database(witness, &row, log);
    return true;
}

/* The functions whose commits are always counted: they record deliveries, take messages from a source that
 * keeps no copy, or come once a second and so stand for whatever people have done. A step is counted only if
 * it is binding, since a later step makes up for the loss of any other. */
static bool is_always_counted(const char *function)
{
    static const char *const counted[] = {"_round", "_record_parts", "_report", "_push", "_feed"};
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        if (strings_equal(function, counted[i]))
            return true;
    }
    return false;
}

bool witness_attest(struct witness *witness, const char *function, bool is_binding, bool may_be_pooled,
                    struct params *params, struct error *error)
{
    bool is_step = strings_equal(function, "_step");
    bool counts = is_step ? is_binding : is_always_counted(function);
    pthread_mutex_lock(&witness->testimony->lock);
    bool is_silent = system_now_ms() < witness->testimony->silent_until_ms;
    if (remembered_count(witness) != witness->commit_count)
        start_anew(witness);
    params->attestation = (struct attestation){.is_possible = is_step || counts,
                                               .token = counts || may_be_pooled ? witness->token : 0,
                                               .commit_count = witness->commit_count,
                                               .counts = counts,
                                               .group_by = witness->group_by};
    pthread_mutex_unlock(&witness->testimony->lock);
    return !is_silent ||
           error_set(error, "the database has gone back in time; waiting for the old leases to end");
}

void witness_confirm(struct witness *witness, const struct params *params)
{
    if (!params->attestation.counts)
        return;
    pthread_mutex_lock(&witness->testimony->lock);
    if (params->attestation.token == witness->token) {
        witness->commit_count = params->attestation.commit_count + 1;
        witness->last_commit_ms = witness->testimony->last_commit_ms = system_now_ms();
        keep_last_commit(witness);
    }
    pthread_mutex_unlock(&witness->testimony->lock);
}
