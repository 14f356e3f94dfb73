#include "base/bytes.h"
#include "batch/notices/channels.h"
#include "net/multi.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    ENCODED_LINE_MAX = 72
};

/* Quoted-printable: any UTF-8, in short ASCII lines that every server passes on unchanged. */
static void append_encoded(struct buffer *mail, const char *text)
{
    size_t line_start = mail->size;
    for (const char *at = text; *at != '\0'; at++) {
        uint8_t byte = (uint8_t)*at;
        if (byte == '\n' || mail->size - line_start >= ENCODED_LINE_MAX) {
            buffer_append_string(mail, byte == '\n' ? "\r\n" : "=\r\n");
            line_start = mail->size;
        }
        bool ends_line = at[1] == '\n' || at[1] == '\0';
        if ((byte > ' ' && byte <= '~' && byte != '=') || (byte == ' ' && !ends_line))
            buffer_append_byte(mail, byte);
        else if (byte != '\n')
            buffer_append_format(mail, "=%02X", byte);
    }
    buffer_append_string(mail, "\r\n");
}

static void compose(struct buffer *mail, const struct email_settings *email, const struct notice *notice)
{
    char date[40];
    struct tm utc;
    time_t now = time(NULL);
    gmtime_r(&now, &utc);
    buffer_append_string(mail, "Date: ");
    buffer_append(mail, date, strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S +0000", &utc));
    buffer_append_format(mail, "\r\nFrom: Siding <%s>\r\n", email->from);
    for (size_t i = 0; i < email->to.count; i++)
        buffer_append_format(mail, "%s<%s>", i == 0 ? "To: " : ",\r\n ", email->to.items[i]);
    buffer_append_format(
        mail,
        "\r\nSubject: %s\r\nMessage-ID: <%s%s>\r\nAuto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n"
        "Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n",
        notice->subject, notice->identity, strchr(email->from, '@'));
    append_encoded(mail, notice->body);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature
static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data, (void)context;
    return size * count;
}

bool email_send(const struct route_settings *route, const struct notice *notice, struct error *error)
{
    const struct email_settings *email = &route->notify.email;
    struct buffer mail = {0};
    compose(&mail, email, notice);
    FILE *stream = fmemopen(mail.data, mail.size, "r");
    REQUIRE(stream != NULL);
    struct curl_slist *recipients = NULL;
    for (size_t i = 0; i < email->to.count; i++)
        recipients = curl_slist_append(recipients, email->to.items[i]);

    CURL *transfer = transfer_new(&email->tls);
    curl_easy_setopt(transfer, CURLOPT_USE_SSL,
                     (long)(email->starttls == STARTTLS_REQUIRED ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    if (email->user != NULL) {
        curl_easy_setopt(transfer, CURLOPT_USERNAME, email->user);
        curl_easy_setopt(transfer, CURLOPT_PASSWORD, email->password);
    }
    curl_easy_setopt(transfer, CURLOPT_MAIL_FROM, email->from);
    curl_easy_setopt(transfer, CURLOPT_MAIL_RCPT, recipients);
    /* One mailbox that is gone must not silence the others. libcurl spells the option with three Ls. */
    curl_easy_setopt(transfer, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    curl_easy_setopt(transfer, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(transfer, CURLOPT_READDATA, stream);
    char reason[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(transfer, CURLOPT_URL, email->smtp);
    curl_easy_setopt(transfer, CURLOPT_TIMEOUT_MS, (long)NOTICE_TIMEOUT_MS);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, reason);
    CURLcode code = curl_easy_perform(transfer);
    bool ok =
        code == CURLE_OK || error_set(error, "%s", reason[0] != '\0' ? reason : curl_easy_strerror(code));
    curl_easy_cleanup(transfer);
    curl_slist_free_all(recipients);
    (void)fclose(stream);
    buffer_deinit(&mail);
    return ok;
}
