#include "protocol/control.h"

#include <errno.h>
#include <string.h>

#include "protocol/message_codec.h"

/* Any other errno is "failed". Read backwards, a word gives its first number. */
static const struct {
    int number;
    const char *word;
} refusals[] = {
    {EINVAL, "invalid"},   {ERANGE, "invalid"},   {EMSGSIZE, "invalid"},    {ENOSYS, "unknown_command"},
    {ENOENT, "not_found"}, {EEXIST, "exists"},    {EBUSY, "busy"},          {EAGAIN, "busy"},
    {EALREADY, "busy"},    {EINPROGRESS, "busy"}, {ENOTSUP, "unsupported"}, {EPROTONOSUPPORT, "version"},
};

enum { REFUSAL_COUNT = sizeof refusals / sizeof refusals[0] };

static int check_request(const cJSON *request, const char **command, struct error *error)
{
    if (!cJSON_IsObject(request))
        return FAIL(error, EINVAL, "a request must be a JSON object");
    int result = json_member(request, "version") ? message_check_version(request, error) : 0;
    return result < 0 ? result : json_get_string(request, "command", command, error);
}

int control_parse_request(const void *bytes, size_t length, cJSON **request, const char **command,
                          struct error *error)
{
    *request = NULL;
    if (length > CONTROL_MAX_REQUEST_BYTES)
        return FAIL(error, EMSGSIZE, "the request is %zu bytes long; the limit is %d", length,
                    CONTROL_MAX_REQUEST_BYTES);
    int result = json_parse(bytes, length, request, error);
    if (result == 0)
        result = check_request(*request, command, error);
    if (result < 0) {
        cJSON_Delete(*request);
        *request = NULL;
    }
    return result;
}

cJSON *control_begin_request(const char *command)
{
    cJSON *request = message_begin();
    cJSON_AddStringToObject(request, "command", command);
    return request;
}

cJSON *control_begin_reply(void)
{
    cJSON *reply = message_begin();
    cJSON_AddTrueToObject(reply, "ok");
    return reply;
}

cJSON *control_refusal(int result, const struct error *error)
{
    const char *word = "failed";
    for (int i = 0; i < REFUSAL_COUNT; i++)
        if (refusals[i].number == -result)
            word = refusals[i].word;
    cJSON *reply = message_begin();
    cJSON_AddFalseToObject(reply, "ok");
    json_add_text(reply, "error", word);
    json_add_text(reply, "reason", error->text);
    return reply;
}

int control_check_reply(const cJSON *reply, struct error *error)
{
    bool ok;
    const char *word, *reason;
    if (json_get_bool(reply, "ok", &ok, error) < 0)
        return -EPROTO;
    if (ok)
        return message_check_version(reply, error);
    if (json_get_string(reply, "error", &word, error) < 0 ||
        json_get_string(reply, "reason", &reason, error) < 0)
        return -EPROTO;
    for (int i = 0; i < REFUSAL_COUNT; i++)
        if (strcmp(refusals[i].word, word) == 0)
            return FAIL(error, refusals[i].number, "%s", reason);
    return FAIL(error, EIO, "%s", reason);
}
