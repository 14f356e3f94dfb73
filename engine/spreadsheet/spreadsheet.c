#include "spreadsheet/spreadsheet.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <time.h>
#include <xlsxwriter.h>

#define CUT_NOTE " [cut]"

enum {
    ROWS_MAX = LXW_ROW_MAX,   /* with the headings */
    CELL_LENGTH_MAX = 32767,  /* in UTF-16 units */
    ESCAPE_LENGTH = 7,        /* as in _x005F_ */
    EXACT_DIGITS_MAX = 15,    /* a spreadsheet rounds a longer number */
    DAYS_BEFORE_1970 = 25569, /* on a spreadsheet's calendar */
    SECONDS_A_DAY = 24 * 60 * 60,
    WIDE_COLUMN = 24,
    NARROW_COLUMN = 16,
};

struct spreadsheet {
    FILE *file;             /* the library writes the workbook only to a file */
    lxw_workbook *workbook; /* NULL once it is closed */
    lxw_worksheet *sheet;
    lxw_format *heading_format;
    lxw_format *text_format;
    lxw_format *time_format;
    lxw_row_t row_count;
    lxw_col_t column_count;
    size_t room_bytes;
    size_t cut_count;
    bool is_too_large;
    lxw_error failure;
    struct buffer cell;
};

bool spreadsheet_open(const char *name, size_t text_bytes_max, struct spreadsheet **spreadsheet,
                      struct error *error)
{
    struct spreadsheet *opened = NEW(struct spreadsheet);
    opened->room_bytes = text_bytes_max;
    opened->file = tmpfile();
    if (opened->file != NULL) {
        char *path = string_format("/proc/self/fd/%d", fileno(opened->file));
        opened->workbook = workbook_new_opt(path, &(lxw_workbook_options){.constant_memory = LXW_TRUE});
        free(path);
        REQUIRE(opened->workbook != NULL);
        opened->sheet = workbook_add_worksheet(opened->workbook, name);
    }
    if (opened->sheet == NULL) {
        error_set_errno(error, "cannot make a temporary file for the spreadsheet");
        spreadsheet_free(opened);
        return false;
    }
    opened->heading_format = workbook_add_format(opened->workbook);
    opened->text_format = workbook_add_format(opened->workbook);
    opened->time_format = workbook_add_format(opened->workbook);
    format_set_bold(opened->heading_format);
    /* With this format, text stays text even when a person edits its cell. */
    format_set_num_format(opened->text_format, "@");
    format_set_num_format(opened->time_format, "yyyy-mm-dd hh:mm:ss");
    worksheet_freeze_panes(opened->sheet, 1, 0);
    *spreadsheet = opened;
    return true;
}

void spreadsheet_free(struct spreadsheet *spreadsheet)
{
    if (spreadsheet == NULL)
        return;
    if (spreadsheet->workbook != NULL)
        (void)workbook_close(spreadsheet->workbook); /* nothing else closes its temporary files */
    if (spreadsheet->file != NULL)
        (void)fclose(spreadsheet->file);
    buffer_deinit(&spreadsheet->cell);
    free(spreadsheet);
}

/* Whether a reader could take what starts here for the escape of a character, such as _x000D_. LibreOffice
 * does with fewer digits too. */
static bool looks_like_escape(const char *text)
{
    return text[0] == '_' && (text[1] == 'x' || text[1] == 'X') && isxdigit((unsigned char)text[2]);
}

/* Appends the character that `rest` starts with, and returns how much of the cell's length it takes. The
 * library escapes control characters, but not the escape's own sign, nor the two others that XML forbids. */
static size_t append_character(struct buffer *cell, struct bytes *rest)
{
    const char *at = (const char *)rest->data;
    size_t size = text_character_size(*rest);
    size_t length = size == 4 ? 2 : 1;
    if (size == 0) {
        buffer_append_string(cell, "\ufffd");
        size = 1;
    } else if (looks_like_escape(at)) {
        buffer_append_string(cell, "_x005F_");
        length = ESCAPE_LENGTH;
    } else if (size == 3 && memcmp(at, "\xef\xbf", 2) == 0 && rest->data[2] >= 0xbe) {
        buffer_append_string(cell, rest->data[2] == 0xbe ? "_xFFFE_" : "_xFFFF_");
        length = ESCAPE_LENGTH;
    } else {
        buffer_append(cell, at, size);
    }
    *rest = (struct bytes){rest->data + size, rest->size - size};
    return length;
}

static lxw_error write_text(struct spreadsheet *spreadsheet, lxw_col_t column, const char *text)
{
    struct buffer *cell = &spreadsheet->cell;
    struct bytes rest = bytes_of_string(text);
    size_t length = 0;
    size_t size_before_note = 0;
    buffer_clear(cell);
    while (rest.size > 0 && length <= CELL_LENGTH_MAX) {
        length += append_character(cell, &rest);
        if (length + strlen(CUT_NOTE) <= CELL_LENGTH_MAX)
            size_before_note = cell->size;
    }
    if (length > CELL_LENGTH_MAX) {
        cell->size = size_before_note;
        buffer_append_string(cell, CUT_NOTE);
        spreadsheet->cut_count++;
    }
    return worksheet_write_string(spreadsheet->sheet, spreadsheet->row_count, column, buffer_string(cell),
                                  spreadsheet->text_format);
}

static bool read_number(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    size_t whole_digits = strspn(text + (text[0] == '-'), "0123456789");
    return *end == '\0' && whole_digits > 0 && whole_digits <= EXACT_DIGITS_MAX;
}

/* Reads a COLUMN_TIME as a spreadsheet's days. There are none for a time such as `infinity`. */
static bool read_time(const char *text, double *days)
{
    struct tm fields = {0};
    const char *seconds = strptime(text, "%Y-%m-%d %H:%M:", &fields);
    if (seconds == NULL)
        return false;
    char *zone = NULL;
    double second = strtod(seconds, &zone);
    const char *end = strptime(zone, "%z", &fields);
    double offset_s = (double)fields.tm_gmtoff;
    *days = ((double)timegm(&fields) + second - offset_s) / SECONDS_A_DAY + DAYS_BEFORE_1970;
    return end != NULL && *end == '\0' && *days >= DAYS_BEFORE_1970;
}

static lxw_error write_cell(struct spreadsheet *spreadsheet, lxw_col_t column, enum column_kind kind,
                            const char *cell)
{
    lxw_worksheet *sheet = spreadsheet->sheet;
    lxw_row_t row = spreadsheet->row_count;
    double number = 0;
    if (kind == COLUMN_NUMBER && read_number(cell, &number))
        return worksheet_write_number(sheet, row, column, number, NULL);
    if (kind == COLUMN_TIME && read_time(cell, &number))
        return worksheet_write_number(sheet, row, column, number, spreadsheet->time_format);
    return write_text(spreadsheet, column, cell);
}

static void note(struct spreadsheet *spreadsheet, lxw_error result)
{
    if (spreadsheet->failure == LXW_NO_ERROR)
        spreadsheet->failure = result;
}

static void write_headings(struct spreadsheet *spreadsheet, const struct rows *rows)
{
    spreadsheet->column_count = (lxw_col_t)rows->columns.count;
    for (lxw_col_t i = 0; i < spreadsheet->column_count; i++) {
        const struct column *column = &rows->columns.items[i];
        char *heading = string_format("%s%s", column->name, column->kind == COLUMN_TIME ? " (UTC)" : "");
        double width = column->kind == COLUMN_NUMBER ? NARROW_COLUMN : WIDE_COLUMN;
        note(spreadsheet, worksheet_set_column(spreadsheet->sheet, i, i, width, NULL));
        note(spreadsheet,
             worksheet_write_string(spreadsheet->sheet, 0, i, heading, spreadsheet->heading_format));
        free(heading);
    }
    spreadsheet->row_count = 1;
}

static void write_row(struct spreadsheet *spreadsheet, const struct rows *rows, size_t row)
{
    spreadsheet->is_too_large |= spreadsheet->row_count == ROWS_MAX;
    for (lxw_col_t i = 0; i < spreadsheet->column_count && !spreadsheet->is_too_large; i++) {
        const char *cell = rows_cell(rows, row, i);
        if (cell == NULL)
            continue;
        /* Only what may fit a cell counts. */
        size_t size = strnlen(cell, (size_t)4 * CELL_LENGTH_MAX);
        spreadsheet->is_too_large = size > spreadsheet->room_bytes;
        spreadsheet->room_bytes -= spreadsheet->is_too_large ? 0 : size;
        note(spreadsheet, write_cell(spreadsheet, i, rows->columns.items[i].kind, cell));
    }
    spreadsheet->row_count++;
}

bool spreadsheet_add(struct spreadsheet *spreadsheet, const struct rows *rows)
{
    if (spreadsheet->row_count == 0)
        write_headings(spreadsheet, rows);
    for (size_t row = 0; row < rows_count(rows); row++)
        write_row(spreadsheet, rows, row);
    return !spreadsheet->is_too_large && spreadsheet->failure == LXW_NO_ERROR;
}

bool spreadsheet_is_too_large(const struct spreadsheet *spreadsheet)
{
    return spreadsheet->is_too_large;
}

size_t spreadsheet_cut_count(const struct spreadsheet *spreadsheet)
{
    return spreadsheet->cut_count;
}

bool spreadsheet_finish(struct spreadsheet *spreadsheet, FILE *out, struct error *error)
{
    if (spreadsheet->is_too_large)
        return error_set(error, "that is too much for a spreadsheet");
    if (spreadsheet->column_count > 0)
        note(spreadsheet, worksheet_autofilter(spreadsheet->sheet, 0, 0, spreadsheet->row_count - 1,
                                               (lxw_col_t)(spreadsheet->column_count - 1)));
    /* The library does not check its writes, and would leave out what a full disk has refused. */
    FILE *rows = spreadsheet->sheet->optimize_tmpfile;
    if (fflush(rows) != 0 || ferror(rows))
        return error_set(error, "cannot write the spreadsheet's temporary file; /tmp may be full");
    note(spreadsheet, workbook_close(spreadsheet->workbook));
    spreadsheet->workbook = NULL;
    if (spreadsheet->failure != LXW_NO_ERROR)
        return error_set(error, "cannot write the spreadsheet: %s", lxw_strerror(spreadsheet->failure));

    char chunk[BUFSIZ];
    while (!feof(spreadsheet->file) && !ferror(spreadsheet->file))
        (void)fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, spreadsheet->file), out);
    return !ferror(spreadsheet->file) || error_set_errno(error, "cannot read the spreadsheet back");
}
