/* The stage `enrich` sends the message to a service, and makes the answer its body. It always answers
 * "later". On a chain that has no loop, which is that of `siding check --sample`, the service is not asked at
 * all. */
#include "base/text.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "stages/stage.h"
#include "target/target.h"

static void replace_body(struct passage *passage, const struct outcome *answer, const char *encoding_setting)
{
    struct buffer *body = &passage->results[STAGE_ENRICH].value;
    buffer_append_bytes(body, answer->response);
    headers_append_for_new_body(&passage->headers, passage->message.headers, answer->content_type);
    struct encoding label = encoding_label(buffer_bytes(&passage->headers), encoding_setting);
    encoding_note(&passage->headers, encoding_of(answer->response, label.name).name);
    passage->message.headers = buffer_bytes(&passage->headers);
    passage->message.body = buffer_bytes(body);
}

static void on_answer(void *context, const struct send *send, const struct outcome *outcome)
{
    struct chain *chain = context;
    struct passage *passage = send->context;
    if (outcome->class != OUTCOME_SUCCESS)
        passage->failure = *outcome;
    else if (text_trim(outcome->response).size >
             0) /* An empty answer, such as a 204, leaves the message as it is. */
        replace_body(passage, outcome, chain->route->enrich.response_encoding);
    chain_resume(chain, passage, outcome->class == OUTCOME_SUCCESS ? STAGE_PASS : STAGE_REFUSE);
}

static enum stage_answer enrich_run(struct chain *chain, struct passage *passage, struct stage_result *result)
{
    (void)result;
    const struct route_settings *route = chain->route;
    if (chain->base == NULL)
        return STAGE_LATER;
    if (chain->states[STAGE_ENRICH] == NULL)
        chain->states[STAGE_ENRICH] =
            target_new(chain->base, route, &route->enrich, chain->log, on_answer, chain);
    struct send request = passage->send;
    request.message = &passage->message;
    request.context = passage;
    request.deadline_ms -= route->target.timeout_ms;
    target_send(chain->states[STAGE_ENRICH], &request);
    return STAGE_LATER;
}

static bool enrich_applies(const struct route_settings *route)
{
    return route->enrich.kind != NULL;
}

static void service_free(void *service)
{
    target_free(service);
}

const struct stage ENRICH_STAGE = {
    .name = "enrich", .applies = enrich_applies, .run = enrich_run, .free_state = service_free};
