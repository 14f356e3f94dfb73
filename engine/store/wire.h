/* Writes a call's parameters and reads its result in PostgreSQL's binary format, which is the only format in
 * which any bytes pass unchanged. It is private to the store, and keeps no state, so any thread may use it.
 * Parameters own a copy of their values. What is read from a row is borrowed from its PGresult. */
#pragma once

#include "base/bytes.h"

#include <libpq-fe.h>

/* Each is the OID of its type. */
enum wire_type {
    WIRE_BOOL = 16,
    WIRE_BYTEA = 17,
    WIRE_INT8 = 20,
    WIRE_INT4 = 23,
    WIRE_TEXT = 25,
    WIRE_UUID = 2950,
    WIRE_JSONB = 3802,
};

enum {
    PARAMS_MAX = 48
};

struct param {
    struct buffer data;
    bool is_null;
    uint32_t element_count;
    bool is_array;
};

/* The arguments of siding._attest, which then runs before the function and passes on its first argument, the
 * route. */
struct attestation {
    bool is_possible; /* it must be the same for every call of one function */
    int64_t token;    /* 0: not this time */
    int64_t commit_count;
    bool counts;
    const char *group_by; /* as the process has it */
};

/* Starts zeroed. */
struct params {
    struct attestation attestation;
    struct param items[PARAMS_MAX];
    size_t count;
};

void params_deinit(struct params *params);

/* Both add a parameter, to be filled by the functions below: once for a scalar, and per element for an array.
 */
struct param *params_scalar(struct params *params);
struct param *params_array(struct params *params, enum wire_type type);

/* An absent value or a NULL pointer is SQL's null. */
void put_bytes(struct param *param, struct bytes value);
void put_text(struct param *param, const char *text);
void put_json(struct param *param, const char *json);
void put_bool(struct param *param, bool value);
void put_int4(struct param *param, int32_t value);
void put_int8(struct param *param, int64_t value);
void put_int8_if(struct param *param, bool present, int64_t value);

/* Starts `select * from siding.FUNCTION($1, ...)`, with a binary result. Returns false as libpq does. */
MUST_CHECK bool params_send(const struct params *params, PGconn *connection, const char *function,
                            bool is_prepared);
/* Starts to prepare that statement, under the function's name. It must always be given as many parameters. */
MUST_CHECK bool params_prepare(const struct params *params, PGconn *connection, const char *function);

/* Reads one row's columns from left to right. */
struct row {
    const PGresult *result;
    int number;
    int column;
};

struct bytes get_bytes(struct row *row);
const char *get_text(struct row *row);
bool get_bool(struct row *row);
/* An integer of any width, or a timestamp. */
int64_t get_int(struct row *row, int64_t if_null);
/* An array of one dimension that has no nulls. Call get_element() while the reader has bytes left. */
struct reader get_array(struct row *row);
struct bytes get_element(struct reader *array);
