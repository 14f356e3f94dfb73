#include "console/throttle.h"

#include "base/digest.h"
#include "base/numbers.h"
#include "base/system.h"

#include <string.h>

/* A burst of tries is allowed at once, and then one in each period. */
enum {
    NAME_BURST = 5,
    NAME_PERIOD_MS = 30000,
    ADDRESS_BURST = 30,
    ADDRESS_PERIOD_MS = 3000,
};

void throttle_init(struct throttle *throttle)
{
    memset(throttle, 0, sizeof *throttle);
    system_random(throttle->salt, sizeof throttle->salt);
}

static size_t place_of(const struct throttle *throttle, const char *text)
{
    const struct bytes parts[] = {{throttle->salt, sizeof throttle->salt}, bytes_of_string(text)};
    struct digest digest = digest_of_parts(parts, COUNT_OF(parts));
    return reader_u32(&(struct reader){.rest = digest_bytes(&digest)}) % THROTTLE_PLACES;
}

int64_t throttle_try(struct throttle *throttle, const char *name, const char *address, int64_t now_ms)
{
    int64_t *name_ms = &throttle->names_ms[place_of(throttle, name)];
    int64_t *address_ms = &throttle->addresses_ms[place_of(throttle, address)];
    int64_t allowed_ms = max_i64(*name_ms - (int64_t)(NAME_BURST - 1) * NAME_PERIOD_MS,
                                 *address_ms - (int64_t)(ADDRESS_BURST - 1) * ADDRESS_PERIOD_MS);
    if (allowed_ms > now_ms)
        return allowed_ms - now_ms;
    *name_ms = max_i64(*name_ms, now_ms) + NAME_PERIOD_MS;
    *address_ms = max_i64(*address_ms, now_ms) + ADDRESS_PERIOD_MS;
    return 0;
}

void throttle_forgive(struct throttle *throttle, const char *name, const char *address)
{
    throttle->names_ms[place_of(throttle, name)] -= NAME_PERIOD_MS;
    throttle->addresses_ms[place_of(throttle, address)] -= ADDRESS_PERIOD_MS;
}
