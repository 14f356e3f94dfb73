#include "postgres/survey.h"

#include "base/system.h"
#include "base/thread.h"
#include "base/wakeup.h"

#include <libpq-events.h>
#include <poll.h>
#include <unistd.h>

enum {
    GRACE_MS = 2000,
    LOOK_EVERY_MS = 5000,
    STALE_AFTER_MS = 2 * LOOK_EVERY_MS
};

struct visit {
    struct survey *survey;
    struct host *host;
    enum {
        VISIT_UNBEGUN,
        VISIT_RUNNING,
        VISIT_DONE
    } phase;
    struct attempt attempt;
};

/* A visit can outlast the search, so the survey borrows nothing, and its last owner frees it. Every function
 * on it needs the hosts' lock. */
struct survey {
    struct hosts *hosts;
    struct database_settings settings;
    struct search search;
    struct visit *visits; /* one for each host */
    int owner_count;
    int wakeup; /* signalled after each visit; -1 once nobody waits */
};

static struct survey *survey_new(struct hosts *hosts, const struct search *search)
{
    struct survey *survey = NEW(struct survey);
    *survey = (struct survey){.hosts = hosts,
                              .settings = {hosts->settings.url, search->settings->timeout_ms},
                              .search = {&survey->settings, search->choice, string_copy(search->database),
                                         (struct credentials){string_copy(search->credentials.name),
                                                              string_copy(search->credentials.password)}},
                              .visits = memory_zeroed(hosts->list.count, sizeof *survey->visits),
                              .owner_count = 1,
                              .wakeup = -1};
    for (size_t i = 0; i < hosts->list.count; i++)
        survey->visits[i] = (struct visit){.survey = survey, .host = &hosts->list.items[i]};
    return survey;
}

static void let_go(struct survey *survey)
{
    if (--survey->owner_count > 0)
        return;
    free((char *)survey->search.database);
    free((char *)survey->search.credentials.name);
    secret_free((char *)survey->search.credentials.password);
    free(survey->visits);
    free(survey);
}

/* A person's login may be refused, or be read-only, at a host that takes the engine's writes. */
static bool is_for_a_person(const struct survey *survey)
{
    return survey->search.credentials.name != NULL;
}

static void *pay_visit(void *context)
{
    struct visit *visit = context;
    struct survey *survey = visit->survey;
    struct hosts *hosts = survey->hosts;
    hosts_recall(hosts, visit->host); /* in case it does not answer */
    int64_t began_ms = system_now_ms();
    struct attempt attempt = attempt_make(&survey->search, &visit->host->narrowing);
    attempt_identify(&attempt, &survey->search);
    bool is_slow = system_now_ms() - began_ms >= GRACE_MS;
    if (!is_for_a_person(survey) || attempt.standing.role == ROLE_WRITABLE)
        hosts_note(hosts, visit->host, &attempt.standing);

    pthread_mutex_lock(&hosts->lock);
    visit->host->is_slow = is_slow;
    visit->host->attempt_count--;
    bool is_awaited = survey->wakeup >= 0;
    if (is_awaited) {
        visit->attempt = attempt;
        visit->phase = VISIT_DONE;
        wakeup_signal(survey->wakeup);
    }
    let_go(survey);
    pthread_mutex_unlock(&hosts->lock);
    if (!is_awaited)
        PQfinish(attempt.connection);
    return NULL;
}

static void begin_visit(struct visit *visit)
{
    visit->phase = VISIT_RUNNING;
    visit->survey->owner_count++;
    visit->host->attempt_count++;
    if (!is_for_a_person(visit->survey))
        visit->host->asked_ms = system_now_ms();
    thread_abandon(thread_start(pay_visit, visit));
}

/* Among failures, that of a server which has judged the password says the most. */
static bool is_better(const struct attempt *one, const struct attempt *other)
{
    if (one->standing.role != other->standing.role)
        return one->standing.role > other->standing.role;
    if (one->standing.role == ROLE_UNKNOWN)
        return PQconnectionUsedPassword(one->connection) > PQconnectionUsedPassword(other->connection);
    return standing_succeeds(&one->standing, &other->standing);
}

/* NULL while no visit is done. */
static struct visit *best_visit(const struct survey *survey)
{
    struct visit *best = NULL;
    for (size_t i = 0; i < survey->hosts->list.count; i++) {
        struct visit *visit = &survey->visits[i];
        if (visit->phase == VISIT_DONE && (best == NULL || is_better(&visit->attempt, &best->attempt)))
            best = visit;
    }
    return best;
}

static bool has_found_server(const struct survey *survey)
{
    const struct visit *best = best_visit(survey);
    struct error ignored;
    return best != NULL && best->attempt.standing.role >= least_role_for(survey->search.choice) &&
           hosts_judge(survey->hosts, best->host, &best->attempt.standing, survey->search.choice, &ignored);
}

/* Begins the visits that are due, and returns whether any must be waited for. */
static bool advance(struct survey *survey, bool is_late)
{
    size_t count = survey->hosts->list.count;
    bool awaits_quick_host = false;
    for (size_t i = 0; i < count; i++) {
        struct visit *visit = &survey->visits[i];
        struct host *host = visit->host;
        /* Attempts do not pile up at a host that is silent. */
        if (visit->phase == VISIT_UNBEGUN && (!host->is_slow || host->attempt_count == 0))
            begin_visit(visit);
        if (visit->phase == VISIT_RUNNING && is_late && !host->is_slow) {
            host->is_slow = true;
            host->standing.role = ROLE_UNKNOWN;
        }
        awaits_quick_host |= visit->phase == VISIT_RUNNING && !host->is_slow;
    }
    if (awaits_quick_host || has_found_server(survey))
        return awaits_quick_host;

    bool awaits_any = false;
    for (size_t i = 0; i < count; i++) {
        if (survey->visits[i].phase == VISIT_UNBEGUN)
            begin_visit(&survey->visits[i]);
        awaits_any |= survey->visits[i].phase == VISIT_RUNNING;
    }
    return awaits_any;
}

struct attempt survey_hosts(struct hosts *hosts, const struct search *search, struct host **host)
{
    int64_t late_ms = system_now_ms() + GRACE_MS;
    struct survey *survey = survey_new(hosts, search);
    int wakeup = survey->wakeup = wakeup_open();
    pthread_mutex_lock(&hosts->lock);
    for (int64_t left_ms = GRACE_MS; advance(survey, left_ms <= 0); left_ms = late_ms - system_now_ms()) {
        pthread_mutex_unlock(&hosts->lock);
        poll(&(struct pollfd){wakeup, POLLIN, 0}, 1, left_ms <= 0 ? -1 : (int)left_ms);
        wakeup_clear(wakeup);
        pthread_mutex_lock(&hosts->lock);
    }
    survey->wakeup = -1; /* from here on, no visit changes */
    pthread_mutex_unlock(&hosts->lock);
    close(wakeup);

    const struct visit *best = best_visit(survey);
    REQUIRE(best != NULL);
    struct attempt chosen = best->attempt;
    *host = best->host;
    for (size_t i = 0; i < hosts->list.count; i++) {
        const struct visit *visit = &survey->visits[i];
        if (visit != best && chosen.error.message[0] == '\0')
            chosen.error = visit->attempt.error;
        if (visit != best)
            PQfinish(visit->attempt.connection);
    }
    pthread_mutex_lock(&hosts->lock);
    let_go(survey);
    pthread_mutex_unlock(&hosts->lock);
    return chosen;
}

/* What a connection was admitted as. libpq keeps it with the connection. */
struct admission {
    struct hosts *hosts;
    struct host *host;
    struct standing standing;
    enum server_choice choice;
    int64_t judged_ms;
};

static int on_connection_event(PGEventId event, void *details, void *admission)
{
    (void)details;
    if (event == PGEVT_CONNDESTROY)
        free(admission);
    return 1;
}

bool survey_admit(struct hosts *hosts, struct host *host, const struct search *search,
                  const struct attempt *attempt, struct error *error)
{
    pthread_mutex_lock(&hosts->lock);
    bool ok = hosts_judge(hosts, host, &attempt->standing, search->choice, error);
    pthread_mutex_unlock(&hosts->lock);
    if (!ok)
        return false;
    struct admission *admission = NEW(struct admission);
    *admission = (struct admission){hosts, host, attempt->standing, search->choice, system_now_ms()};
    bool is_kept = PQregisterEventProc(attempt->connection, on_connection_event, "siding", admission) &&
                   PQsetInstanceData(attempt->connection, on_connection_event, admission);
    REQUIRE(is_kept);
    return true;
}

/* A standby can be promoted, or a host come back, while every connection stays open. */
static void look_at_other_hosts(struct hosts *hosts, const struct host *own)
{
    struct survey *survey = NULL;
    for (size_t i = 0; i < hosts->list.count; i++) {
        const struct host *host = &hosts->list.items[i];
        if (host == own || host->attempt_count > 0 || system_now_ms() - host->asked_ms < LOOK_EVERY_MS)
            continue;
        if (survey == NULL)
            survey = survey_new(hosts, &(struct search){.settings = &hosts->settings});
        begin_visit(&survey->visits[i]);
    }
    if (survey != NULL)
        let_go(survey);
}

bool connection_is_outdated(const PGconn *connection)
{
    struct admission *admission = PQinstanceData(connection, on_connection_event);
    if (admission == NULL)
        return false;
    admission->judged_ms = system_now_ms();
    struct hosts *hosts = admission->hosts;
    struct error ignored;
    pthread_mutex_lock(&hosts->lock);
    look_at_other_hosts(hosts, admission->host);
    bool is_sound = hosts_judge(hosts, admission->host, &admission->standing, admission->choice, &ignored);
    pthread_mutex_unlock(&hosts->lock);
    return !is_sound;
}

bool connection_is_stale(const PGconn *connection)
{
    const struct admission *admission = PQinstanceData(connection, on_connection_event);
    return admission != NULL && system_now_ms() - admission->judged_ms > STALE_AFTER_MS;
}
