#include "console/export.h"

#include "base/rows_text.h"
#include "spreadsheet/spreadsheet.h"

#include <string.h>

struct export_file {
    const char *name;
    struct buffer csv;
    bool has_heading;
    struct spreadsheet *sheet; /* NULL for CSV */
    bool has_failed;
    struct error error;
};

struct export_file *export_file_new(const char *name)
{
    struct export_file *file = NEW(struct export_file);
    file->name = name;
    if (strings_equal(strrchr(name, '.'), ".xlsx"))
        file->has_failed = !spreadsheet_open("Siding", RESPONSE_BYTES_MAX, &file->sheet, &file->error);
    else
        buffer_append_string(&file->csv, "\ufeff"); /* the mark makes a spreadsheet read UTF-8 */
    return file;
}

void export_file_free(struct export_file *file)
{
    spreadsheet_free(file->sheet);
    buffer_deinit(&file->csv);
    free(file);
}

bool export_file_add(void *context, const struct rows *rows)
{
    struct export_file *file = context;
    if (file->has_failed)
        return false;
    if (file->sheet != NULL)
        return spreadsheet_add(file->sheet, rows);
    rows_append_csv(rows, !file->has_heading, &file->csv);
    file->has_heading = true;
    return file->csv.size <= RESPONSE_BYTES_MAX;
}

static bool append_sheet(struct export_file *file, struct buffer *body)
{
    char *content = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&content, &size);
    REQUIRE(memory != NULL);
    bool ok = spreadsheet_finish(file->sheet, memory, &file->error);
    REQUIRE(fclose(memory) == 0);
    buffer_append(body, content, size);
    free(content);
    return ok;
}

void export_file_respond(struct export_file *file, const struct log *log, struct response *response)
{
    if (file->sheet != NULL ? spreadsheet_is_too_large(file->sheet) : file->csv.size > RESPONSE_BYTES_MAX) {
        response_refuse_size(response);
    } else if (file->has_failed || (file->sheet != NULL && !append_sheet(file, &response->body))) {
        log_warning(log, "console_failed", "%s: %s", file->name, file->error.message);
        response_refuse(response, 503, "export",
                        "The spreadsheet could not be written. Siding's log says why.");
    } else {
        buffer_append_bytes(&response->body, buffer_bytes(&file->csv));
        response->status = 200;
        response->file_name = file->name;
        response->file_type = file->sheet != NULL
                                  ? "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
                                  : "text/csv; charset=utf-8";
    }
}
