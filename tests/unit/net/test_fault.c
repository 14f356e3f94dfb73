#include "unit.h"

#include "net/fault.h"

#include <string.h>

/* The examples write ' for ". */
static void assert_words(const char *body, const char *expected)
{
    struct buffer text = {0};
    struct buffer words = {0};
    for (; *body != '\0'; body++)
        buffer_append_byte(&text, *body == '\'' ? '"' : (uint8_t)*body);
    fault_append_words(&words, buffer_bytes(&text), 422);
    assert_string_equal(buffer_string(&words), expected);
    buffer_deinit(&text);
    buffer_deinit(&words);
}

#define SOAP(body)                                                                                           \
    "<s:Envelope xmlns:s='urn:s'><s:Header><Message>no</Message></s:Header><s:Body>" body                    \
    "</s:Body></s:Envelope>"

TEST(soap_fault_gives_its_words_and_a_code_of_its_own)
{
    assert_words(SOAP("<s:Fault><faultcode>s:Client</faultcode><faultstring>Posting period\n is closed"
                      "</faultstring></s:Fault>"),
                 "Posting period is closed");
    assert_words(SOAP("<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>m:Vat</s:Value>"
                      "</s:Subcode></s:Code><s:Reason><s:Text>A &amp; B</s:Text></s:Reason></s:Fault>"),
                 "code Vat: A & B");
    assert_words(SOAP("<s:Fault><faultstring>Server error</faultstring><detail><e><text>No plant</text>"
                      "<id>77</id><stackTrace><message>at</message></stackTrace></e></detail></s:Fault>"),
                 "Server error; No plant");
    assert_words("<Error><Code>NoSuchKey</Code><Message>Gone</Message></Error>", "code NoSuchKey: Gone");
}

TEST(problem_details_and_the_usual_members_give_their_words)
{
    assert_words(
        "{'type': 'urn:p', 'title': 'No credit', 'status': 422, 'detail': 'Only 30', 'instance': '/7'}",
        "No credit; Only 30");
    assert_words("{'message': 'Locked', 'code': 'ERR_4012', 'traceId': 'abc'}", "code ERR_4012: Locked");
    assert_words("{'error': {'code': 422, 'message': 'Z\\u00fcrich'}}", "Zürich");
    assert_words("{'error': 'invalid_grant', 'error_description': 'Expired'}", "invalid_grant; Expired");
    assert_words("[{'message': 'Bad id', 'errorCode': 17}]", "code 17: Bad id");
    assert_words("{'error': {'code': 'F5/201', 'message': {'lang': 'en', 'value': 'Closed'}, 'innererror': "
                 "{'errordetails': [{'code': 'X', 'message': 'Closed'}]}}}",
                 "code F5/201: Closed");
}

TEST(errors_of_single_fields_tell_refusals_apart)
{
    assert_words("{'title': 'Invalid', 'errors': {'Vat': ['is short', 'is odd']}}",
                 "Invalid; Vat; is short; is odd");
    assert_words("{'errors': [{'field': 'vat', 'defaultMessage': 'is null', 'value': 'x'}]}", "vat; is null");
    assert_words("{'detail': [{'loc': ['vat'], 'msg': 'Required', 'input': {'title': 'x'}}]}",
                 "loc; vat; Required");
    assert_words("{'errors': ['a', 'b', 'c', 'd', 'e', 'f', 'g']}", "a; b; c; d; e; f");
}

TEST(body_that_is_cut_gives_what_is_whole)
{
    assert_words("{'message': 'Locked', 'detail': 'by Ann", "Locked");
    assert_words("<Envelope><Body><Fault><faultstring>Locked</faultstring><detail>by Ann", "Locked");
}

TEST(anything_else_gives_nothing)
{
    assert_words("", "");
    assert_words("period 7 is closed", "");
    assert_words("{'code': 17, 'field': 'vat', 'error': '', 'order': {'description': 'x'}}", "");
    assert_words("{'message': 'x' and so on", "");
    assert_words("[[[[[[[[[[{'message': 'deep'}]]]]]]]]]]", "");
    assert_words("<html><head><title>Bad gateway</title></head></html>", "");
    assert_words(SOAP("<Answer><Message>Fine</Message></Answer>"), "");
    assert_words("<Envelope/>", "");
    assert_words("<", "");
}
