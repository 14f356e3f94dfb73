#include "store/notice_store.h"

const char *notice_channel_name(enum notice_channel channel)
{
    return channel == CHANNEL_WEBHOOK ? "webhook" : "email";
}

bool notice_channel_is_set(const struct notify_settings *notify, enum notice_channel channel)
{
    return (channel == CHANNEL_WEBHOOK ? notify->webhook.url : notify->email.smtp) != NULL;
}

bool notices_make(struct session *session, int32_t route_id, const struct notify_settings *notify,
                  bool at_once, struct error *error)
{
    const char *channels[CHANNEL_COUNT] = {0};
    for (enum notice_channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (notice_channel_is_set(notify, channel))
            channels[channel] = notice_channel_name(channel);
    }
    return session_query(
        session, "select siding._make_notices($1, array_remove(array[$2, $3]::text[], null), $4, $5, $6)",
        ARGUMENTS(NUMBER(route_id), channels[0], channels[1], NUMBER(notify->stale_after_ms),
                  NUMBER(notify->drain_overdue_after_ms), BOOLEAN(at_once)),
        NULL, error);
}

bool notice_claim(struct session *session, int32_t route_id, enum notice_channel channel, int64_t claim_ms,
                  struct notice *notice, struct error *error)
{
    if (!session_query(session, "select * from siding._claim_notice($1, $2, $3)",
                       ARGUMENTS(NUMBER(route_id), notice_channel_name(channel), NUMBER(claim_ms)),
                       &notice->rows, error))
        return false;
    const char **fields[] = {&notice->id, &notice->identity, &notice->kind, &notice->subject, &notice->body};
    for (size_t i = 0; rows_count(&notice->rows) == 1 && i < COUNT_OF(fields); i++)
        *fields[i] = rows_cell(&notice->rows, 0, i);
    return true;
}

bool notice_settle(struct session *session, const struct notice *notice, bool accepted, struct error *error)
{
    return session_query(session, "select siding._settle_notice($1, $2)",
                         ARGUMENTS(notice->id, BOOLEAN(accepted)), NULL, error);
}
