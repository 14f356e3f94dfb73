#include "console/response.h"

#include "base/rows_text.h"

#include <string.h>

enum {
    RESPONSE_BYTES_MAX = 32 * 1024 * 1024
};

void response_refuse(struct response *response, int status, const char *code, const char *message)
{
    response->status = status;
    buffer_clear(&response->body);
    struct json json = json_open_object(&response->body);
    json_string(&json, "code", code);
    json_string(&json, "message", message);
    json_close(&json);
}

void response_begin(struct response_writer *writer, struct response *response, const char *file_name)
{
    *writer = (struct response_writer){.response = response, .file_name = file_name};
    if (file_name == NULL)
        writer->array = json_open_array(&response->body);
    else if (strings_equal(strrchr(file_name, '.'), ".xlsx"))
        writer->has_failed = !spreadsheet_open("Siding", RESPONSE_BYTES_MAX, &writer->sheet, &writer->error);
    else
        buffer_append_string(&response->body, "\ufeff"); /* the mark makes a spreadsheet read UTF-8 */
}

bool response_add(void *context, const struct rows *rows)
{
    struct response_writer *writer = context;
    if (writer->has_failed)
        return false;
    if (writer->sheet != NULL)
        return spreadsheet_add(writer->sheet, rows);
    if (writer->file_name != NULL) {
        rows_append_csv(rows, !writer->has_heading, &writer->response->body);
        writer->has_heading = true;
    } else if (rows_count(rows) > 0) {
        buffer_clear(&writer->row);
        rows_append_json_object(rows, 0, &writer->row);
        json_verbatim(&writer->array, NULL, buffer_bytes(&writer->row));
    }
    return writer->response->body.size <= RESPONSE_BYTES_MAX;
}

static bool append_sheet(struct response_writer *writer)
{
    char *content = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&content, &size);
    REQUIRE(memory != NULL);
    bool ok = spreadsheet_finish(writer->sheet, memory, &writer->error);
    REQUIRE(fclose(memory) == 0);
    buffer_append(&writer->response->body, content, size);
    free(content);
    return ok;
}

static void complete(struct response_writer *writer, const struct log *log)
{
    struct response *response = writer->response;
    bool is_sheet = writer->sheet != NULL;
    if (is_sheet ? spreadsheet_is_too_large(writer->sheet) : response->body.size > RESPONSE_BYTES_MAX) {
        response_refuse(response, 422, "too_large",
                        "That is over 32 MiB. Narrow the search, or ask for siding export.");
    } else if (writer->has_failed || (is_sheet && !append_sheet(writer))) {
        log_warning(log, "console_failed", "%s: %s", writer->file_name, writer->error.message);
        response_refuse(response, 503, "export",
                        "The spreadsheet could not be written. Siding's log says why.");
    } else {
        response->status = 200;
        response->file_name = writer->file_name;
        response->file_type = is_sheet ? "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
                                       : "text/csv; charset=utf-8";
    }
}

void response_end(struct response_writer *writer, bool has_failed, const struct log *log)
{
    if (writer->file_name == NULL)
        json_close(&writer->array);
    if (!has_failed)
        complete(writer, log);
    spreadsheet_free(writer->sheet);
    buffer_deinit(&writer->row);
}
