#include "store/incident_store.h"

#include "base/memory.h"
#include "base/system.h"
#include "store/call.h"

struct incident {
    struct call call; /* first, so that the link can free the incident through it */
    enum incident_kind kind;
    const struct log *log;
};

static void on_recorded(struct call *call, PGresult *answer)
{
    struct incident *incident = CONTAINER_OF(call, struct incident, call);
    log_error(incident->log, incident_name(incident->kind), "%s", get_text(&(struct row){.result = answer}));
    PQclear(answer);
    free(incident);
}

void incident_record(struct link *link, int32_t route_id, const struct log *log, enum incident_kind kind,
                     const char *stream, const char *text)
{
    struct incident *incident = NEW(struct incident);
    *incident = (struct incident){
        {.function = "_note_incident", .done = on_recorded, .is_detached = true}, kind, log};
    struct params *params = &incident->call.params;
    put_int4(params_scalar(params), route_id);
    put_int8(params_scalar(params), system_token());
    put_text(params_scalar(params), incident_name(kind));
    put_text(params_scalar(params), stream);
    put_text(params_scalar(params), text);
    link_submit(link, &incident->call);
}
