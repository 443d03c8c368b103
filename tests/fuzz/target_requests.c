/* Requests, obeyed by a whole daemon that plays a tiny simulator on sockets in the private folder. */

#include "fuzz.h"
#include "protocol/control.h"
#include "service/commands/control.h"

static struct service service;
static struct settings *first_settings;

static int read_settings(void *context __attribute__((unused)), struct settings **settings,
                         struct error *error)
{
    char *words[] = {"kinectd",
                     "--source",
                     "simulator:wall,16x12",
                     "--publish",
                     "ipc://publish",
                     "--runtime-dir",
                     "run",
                     "--state-dir",
                     "state",
                     "--detectors",
                     "objects",
                     "--record-reserve",
                     "0",
                     NULL};
    return settings_from_command_line(&(struct command_line){.usage = "", .summary = ""},
                                      SETTINGS_DETECTION | SETTINGS_SOURCE | SETTINGS_DAEMON, NULL,
                                      COUNT_OF(words) - 1, words, settings, error);
}

static void start(void)
{
    service.reader.read = read_settings;
    REQUIRE(read_settings(NULL, &first_settings, &fuzz_error) == 0);
    REQUIRE(service_start(&service, first_settings, &fuzz_error) == 0);
}

static void stop(void)
{
    if (first_settings)
        service_stop(&service);
    free(first_settings);
}

static void make_requests(seed_taker *take)
{
    static const char *const requests[] = {
        "\"status\"",
        "\"models\"",
        "\"reload\"",
        "\"pause\"",
        "\"step\"",
        "\"resume\"",
        "\"record_list\"",
        "\"record_stop\"",
        "\"get\",\"key\":\"min-score\"",
        "\"set\",\"key\":\"min-score\",\"value\":0.25",
        "\"set\",\"key\":\"labels\",\"value\":[\"mug\",\"chair\"]",
        "\"set\",\"key\":\"objects-range\",\"value\":\"0.5,3\"",
        "\"set\",\"key\":\"mount\",\"value\":[0,0,1.2,0,20,0]",
        "\"set\",\"key\":\"inpaint-reach\",\"value\":16",
        "\"set\",\"key\":\"rate\",\"value\":1",
        "\"learn\",\"name\":\"mug\",\"box\":{\"x\":1,\"y\":2,\"width\":8,\"height\":6},\"mode\":\"add\"",
        "\"forget\",\"name\":\"mug\",\"purge\":true",
        "\"restore\",\"name\":\"mug\"",
        "\"record_start\",\"name\":\"take\"",
        "\"record_save\",\"name\":\"ring\"",
        "\"seek\",\"seconds\":1.5",
        "\"tilt\",\"degrees\":10",
        "\"led\",\"colour\":\"green\"",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        char *request = memory_format("{\"version\":1,\"command\":%s}", requests[i]);
        take(span_of_text(request));
        free(request);
    }
}

/* Whether a command succeeds depends on those before it, so a request counts as accepted if it parses. */
static bool run_request(struct span input)
{
    if (!first_settings)
        start();
    cJSON *request, *reply;
    const char *command;
    char *text = json_finish(control_obey(&service, input.bytes, input.size));
    REQUIRE(json_parse(text, strlen(text), &reply, &fuzz_error) == 0 &&
            cJSON_IsBool(json_member(reply, "ok")));
    fuzz_accepts(control_check_reply(reply, &fuzz_error));
    cJSON_Delete(reply);
    free(text);
    bool parses =
        fuzz_accepts(control_parse_request(input.bytes, input.size, &request, &command, &fuzz_error));
    if (parses && strncmp(command, "record", strlen("record")) == 0) {
        const char halt[] = "{\"version\":1,\"command\":\"record_stop\"}";
        cJSON_Delete(control_obey(&service, halt, strlen(halt)));
        fuzz_remove("state/recordings");
    }
    cJSON_Delete(request);
    return parses;
}

const struct fuzz_target fuzz_request = {"request", make_requests, run_request, 1500, stop};
