#include "base/log.h"

#include "base/json.h"
#include "base/text.h"

#include <stdio.h>
#include <time.h>

static const char *const LEVEL_NAMES[] = {"debug", "info", "warning", "error"};

static void append_time(struct buffer *line)
{
    struct timespec now;
    struct tm utc;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    buffer_append(line, seconds, strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", &utc));
    buffer_append_format(line, ".%03ldZ", now.tv_nsec / 1000000);
}

bool log_limit_allows(struct log_limit *limit, int64_t now_ms)
{
    if (now_ms < limit->quiet_until_ms)
        return false;
    limit->quiet_until_ms = now_ms + 10000;
    return true;
}

void log_write(const struct log *log, enum log_level level, const char *event, const char *format, ...)
{
    if (level < log->level)
        return;
    char message[1536];
    FORMAT_INTO(message, format);

    struct buffer time = {0};
    append_time(&time);
    struct buffer line = {0};
    if (log->format == LOG_FORMAT_JSON) {
        struct json json = json_open_object(&line);
        json_string(&json, "time", buffer_string(&time));
        json_string(&json, "level", LEVEL_NAMES[level]);
        json_string(&json, "event", event);
        if (log->route != NULL)
            json_string(&json, "route", log->route);
        json_string(&json, "message", message);
        json_close(&json);
    } else {
        buffer_append_format(&line, "%s %-7s ", buffer_string(&time), LEVEL_NAMES[level]);
        if (log->route != NULL)
            buffer_append_format(&line, "[%s] ", log->route);
        buffer_append_format(&line, "%s: ", event);
        text_append_line(&line, bytes_of_string(message));
    }
    buffer_append_byte(&line, '\n');
    (void)fwrite(line.data, 1, line.size, stderr);
    buffer_deinit(&line);
    buffer_deinit(&time);
}
