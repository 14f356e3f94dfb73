#include "unit.h"

#include "../config/loading.h"
#include "connectors/http/target/settings.h"
#include "core/retry.h"
#include "net/judgement.h"

static const struct answer_rules TARGET = {0};
static const struct answer_rules ENRICH = {.needs_answer = true};
static const struct answer TIMED_OUT = {.trouble = "timeout", .was_written = true};
static const struct answer REFUSED = {.trouble = "no answer: connection refused"};

static const struct answer_rules *rules_of(const struct settings *settings)
{
    const struct http_target_settings *http = settings->routes[0].target.settings;
    return &http->rules;
}

/* Only the outcome's class and flags may be used. */
static struct outcome judge(const struct answer_rules *rules, struct answer answer)
{
    struct judgement judgement;
    judgement_init(&judgement, rules, "POST", &answer);
    struct outcome outcome = judgement.outcome;
    judgement_deinit(&judgement);
    return outcome;
}

static struct answer with_status(long status)
{
    return (struct answer){.status = status, .was_written = true};
}

TEST(written_request_without_an_answer_is_in_doubt)
{
    assert_true(judge(&TARGET, TIMED_OUT).is_in_doubt);
    assert_false(judge(&TARGET, TIMED_OUT).is_unreachable);
}

TEST(refused_connection_leaves_no_doubt)
{
    assert_false(judge(&TARGET, REFUSED).is_in_doubt);
    assert_true(judge(&TARGET, REFUSED).is_unreachable);
}

TEST(only_a_gateways_failure_is_an_answer_in_doubt)
{
    for (long status = 200; status < 600; status++)
        assert_int_equal(judge(&TARGET, with_status(status)).is_in_doubt,
                         status == 502 || status == 504 || status == 524);
}

TEST(enrich_applies_nothing_and_is_never_in_doubt)
{
    assert_false(judge(&ENRICH, TIMED_OUT).is_in_doubt);
    assert_false(judge(&ENRICH, with_status(504)).is_in_doubt);
}

#define RULES(rules) HEAD KAFKA HTTP_WITH("responses: [" rules "]")
#define XML_RULE "{when: {by: 'xpath:/a/error'}, is: permanent, error: 'xpath:/a/error'}"
#define JSON_RULE "{when: {by: 'json:/error'}, is: transient}"
#define BODY_RULE "{when: {by: body, matches: 'błąd|ERROR'}, is: transient}"
#define MTOM "Multipart/Related; type=\"application/xop+xml\"; start-info=\"a;boundary=c\"; boundary=\"b:1\""

struct example {
    const char *file;
    const char *content_type;
    const char *body;
    enum outcome_class class;
    const char *error; /* a part of what is stored as last_error */
    long status;       /* 0: 200 */
    bool is_cut;
};

/* Every file here skips what fails for good, so only an answer that is left to a person blocks. */
static void assert_judged(struct example example, bool needs_person)
{
    char *file = string_format("%s  retry: {on_exhausted: skip}\n", example.file);
    struct settings *settings = loaded(file);
    struct answer answer = with_status(example.status == 0 ? 200 : example.status);
    answer.content_type = example.content_type;
    answer.body_is_cut = example.is_cut;
    buffer_append_string(&answer.body, example.body);
    struct judgement judgement;
    judgement_init(&judgement, rules_of(settings), "POST", &answer);
    if (judgement.outcome.class != example.class)
        fail_msg("%s\ngave: %s: %s", example.body, judgement.outcome.summary,
                 buffer_string(&judgement.fault));
    if (example.class != OUTCOME_SUCCESS) {
        struct failure *failure = failure_new(&settings->routes[0].policy, &(struct message){0},
                                              &judgement.outcome, (struct tally){0}, false);
        if (strstr(failure->error, example.error) == NULL)
            fail_msg("%s\ngave: %s", example.body, failure->error);
        assert_int_equal(failure->verdict == VERDICT_BLOCKED, needs_person);
        failure_free(failure);
    }
    judgement_deinit(&judgement);
    buffer_deinit(&answer.body);
    settings_free(settings);
    free(file);
}

TEST(rules_read_the_root_part_of_a_multipart_answer)
{
    static const struct example examples[] = {
        {RULES(XML_RULE), MTOM, "--b:1\r\nContent-Type: text/xml\r\n\r\n<a/>\r\n--b:1--",
         .class = OUTCOME_SUCCESS},
        {RULES(XML_RULE), MTOM, "preamble\n--b:1 \n\n<?xml version='1.0'?><a>\n--b:12\n</a>\n--b:1--\n",
         .class = OUTCOME_SUCCESS},
        {RULES(XML_RULE), MTOM, "--b:1\r\n\r\n<a/>\r\n--b:1\r\n\r\nan attachment that is cu", OUTCOME_SUCCESS,
         .is_cut = true},
        {RULES(XML_RULE), MTOM "; START=\"<root@x>\"",
         "--b:1\r\nContent-ID: <file@x>\r\n\r\n\xff\xd8\r\n--b:1\r\ncontent-id: root@x\r\nContent-Type: "
         "application/xop+xml;\r\n "
         "charset=ISO-8859-2\r\n\r\n<a><error>\xa3\xf3\x64\xbc</error></a>\r\n--b:1--\r\n",
         OUTCOME_PERMANENT, .error = "HTTP 200 fault: Łódź"},
        {RULES(XML_RULE), MTOM,
         "--b:1\r\nContent-Transfer-Encoding: BASE64\r\n\r\nPGE+PGVycm9yPng8\r\nL2Vycm9yPjwvYT4=\r\n--b:1--",
         OUTCOME_PERMANENT, "HTTP 500 fault: x", .status = 500},
        {RULES(XML_RULE), MTOM,
         "--b:1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n<a "
         "b=3D''><err=\r\nor>=C3=BC</error></a>\r\n--b:1--",
         OUTCOME_PERMANENT, .error = "fault: ü"},
        {RULES(JSON_RULE), "multipart/mixed;boundary=x", "--x\r\n\r\n{\"error\": 1}\r\n--x--",
         OUTCOME_TRANSIENT, .error = "fault: {\"error\": 1}"},
        {RULES(BODY_RULE), MTOM, "--b:1\r\n\r\nfine\r\n--b:1\r\n\r\nERROR\r\n--b:1--",
         .class = OUTCOME_SUCCESS},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_judged(examples[i], false);
}

TEST(answer_is_read_in_its_own_encoding_and_not_in_the_routes)
{
    static const struct example examples[] = {
        {RULES(BODY_RULE), "text/plain; charset=iso-8859-2", "b\xb3\xb1\x64", OUTCOME_TRANSIENT,
         .error = "błąd"},
        {RULES(BODY_RULE) "  encoding: cp850\n", NULL, "błąd", OUTCOME_TRANSIENT, .error = "błąd"},
        {RULES(BODY_RULE), NULL, "ERROR \xfc", OUTCOME_TRANSIENT, .error = "ERROR %FC"},
        {RULES(BODY_RULE), NULL, "ERROR ü\xfcü", OUTCOME_TRANSIENT, .error = "ERROR ü%FCü"},
        {PLAIN_ROUTE, "text/plain; charset=ISO-8859-1", "ung\xfcltig", OUTCOME_PERMANENT,
         "HTTP 422: ungültig", .status = 422},
        {PLAIN_ROUTE, "text/plain; charset=windows-1252", "\x80 \x81 \xfc end", OUTCOME_PERMANENT,
         "HTTP 422: € %81 %FC end", .status = 422},
        {HEAD KAFKA HTTP_WITH("response_encoding: cp850, responses: [" XML_RULE "]"),
         "text/xml; charset=utf-8", "<a><error>K\x94ln</error></a>", OUTCOME_PERMANENT,
         .error = "fault: Köln"},
        {PLAIN_ROUTE, "text/plain; charset=windows-1252", "\x80 fehlt", OUTCOME_PERMANENT,
         "HTTP 422: € fehlt", .status = 422},
        {PLAIN_ROUTE, MTOM, "\xff", .class = OUTCOME_SUCCESS},
        {RULES(JSON_RULE), NULL, "\r\n", .class = OUTCOME_SUCCESS},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_judged(examples[i], false);
}

TEST(unreadable_2xx_is_left_to_a_person_under_every_kind_of_rule)
{
    static const struct example examples[] = {
        {RULES(XML_RULE), "text/html", "<p>Log in", .error = "is not well-formed XML"},
        {RULES(JSON_RULE), NULL, "OK", .error = "is not valid JSON", .status = 201},
        {RULES(JSON_RULE), NULL, "{}", .error = "longer than response_bytes", .is_cut = true},
        {RULES(BODY_RULE), NULL, "b\xb3\xb1\x64", .error = "is not UTF-8 at byte 2; set response_encoding"},
        {RULES(XML_RULE), "text/xml; charset=x", "<a/>", .error = "unknown"},
        {RULES(XML_RULE), "multipart/related", "--\r\n\r\n<a/>\r\n----", .error = "no boundary"},
        {RULES(XML_RULE), MTOM, "--b:1\r\n\r\n<a/>", .error = "no whole root part"},
        {RULES(XML_RULE), MTOM "; start=x", "--b:1\r\n\r\n<a/>\r\n--b:1--", .error = "no whole root part"},
        {RULES(XML_RULE), MTOM, "--b:1\r\nContent-Transfer-Encoding: x\r\n\r\n<a/>\r\n--b:1--",
         .error = "transfer encoding"},
        {RULES("{when: {by: 'json:/ok'}, is: success}, {status: 2xx, is: transient}"), NULL, "OK",
         .error = "Skip the message if"},
        {RULES(JSON_RULE ", {is: throttled}"), NULL, "OK", .error = "that a rule cannot read"},
        {RULES(JSON_RULE ", {when: {by: body, matches: OK}, is: success}"), NULL, "OK",
         .error = "that a rule cannot read"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct example example = examples[i];
        example.class = OUTCOME_PERMANENT;
        assert_judged(example, true);
    }
}

TEST(answer_that_needs_no_unread_rule_is_judged_as_usual)
{
    static const struct example examples[] = {
        {RULES(JSON_RULE ", " BODY_RULE), NULL, "<p>ERROR", OUTCOME_TRANSIENT, .error = "HTTP 200 fault"},
        {RULES("{when: {by: 'json:/ok'}, is: success}"), NULL, "OK", .class = OUTCOME_SUCCESS},
        {RULES(XML_RULE), "text/html", "<p>Away", OUTCOME_OUTAGE, "HTTP 503", .status = 503},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_judged(examples[i], false);
}

TEST(multipart_answer_that_is_damaged_anywhere_is_never_sent_again)
{
    static const char whole[] = "--b:1\r\nContent-Type: a/b; charset=\"cp850\"\r\nContent-Transfer-Encoding: "
                                "quoted-printable\r\n\r\n<a>=94=\r\n</a>\r\n--b:1--\r\n";
    static const char damage[] = "\n\r-=\":;\xff"; /* and its NUL */
    struct settings *settings = loaded(RULES("{when: {by: 'xpath:/a/error'}, is: transient}"));
    for (size_t i = 0; i < strlen(whole) * (sizeof damage + 1); i++) {
        size_t place = i % strlen(whole);
        size_t kind = i / strlen(whole);
        struct answer answer = with_status(200);
        answer.content_type = MTOM;
        buffer_append(&answer.body, whole, kind == sizeof damage ? place : strlen(whole));
        if (kind < sizeof damage)
            answer.body.data[place] = (uint8_t)damage[kind];
        struct outcome outcome = judge(rules_of(settings), answer);
        assert_true(outcome.class == OUTCOME_SUCCESS || outcome.needs_person);
        buffer_deinit(&answer.body);
    }
    settings_free(settings);
}

TEST(broken_acceptance_is_left_to_a_person_unless_it_only_answers_a_question)
{
    struct answer broken = TIMED_OUT;
    broken.broken_status = 200;
    assert_true(judge(&TARGET, broken).needs_person);
    assert_true(judge(&TARGET, broken).is_in_doubt);
    assert_int_equal(judge(&ENRICH, broken).class, OUTCOME_OUTAGE);
}
