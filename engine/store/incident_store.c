#include "store/incident_store.h"

#include "base/memory.h"
#include "base/system.h"
#include "store/call.h"

struct incident_store {
    struct link *link;
    int32_t route_id;
    const struct log *log;
    struct list unrecorded;
};

struct incident {
    struct list link;
    struct call call;
    enum incident_kind kind;
    const struct log *log;
};

struct incident_store *incident_store_new(struct link *link, int32_t route_id, const struct log *log)
{
    struct incident_store *store = NEW(struct incident_store);
    *store = (struct incident_store){.link = link, .route_id = route_id, .log = log};
    list_init(&store->unrecorded);
    return store;
}

void incident_store_free(struct incident_store *store)
{
    LIST_EACH (incident, &store->unrecorded, struct incident, link)
        free(incident);
    free(store);
}

static void on_recorded(struct call *call, PGresult *answer)
{
    struct incident *incident = CONTAINER_OF(call, struct incident, call);
    log_error(incident->log, incident_name(incident->kind), "%s", get_text(&(struct row){.result = answer}));
    PQclear(answer);
    list_remove(&incident->link);
    free(incident);
}

void incident_store_note(struct incident_store *store, enum incident_kind kind, const char *stream,
                         const char *text)
{
    struct incident *incident = NEW(struct incident);
    incident->kind = kind;
    incident->log = store->log;
    incident->call.function = "_note_incident";
    incident->call.done = on_recorded;
    struct params *params = &incident->call.params;
    put_int4(params_scalar(params), store->route_id);
    put_int8(params_scalar(params), system_token());
    put_text(params_scalar(params), incident_name(kind));
    put_text(params_scalar(params), stream);
    put_text(params_scalar(params), text);
    list_append(&store->unrecorded, &incident->link);
    link_submit(store->link, &incident->call);
}
