#include "ros2/diagnostics.h"

#include <stdio.h>

#include "protocol/message_codec.h"

static const char *text_of(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_member(object, key));
    return text ? text : "";
}

static void add_text(struct diagnostic *diagnostic, const char *subject, const char *key, const char *value)
{
    if (diagnostic->value_count == DIAGNOSTIC_MAX_VALUES)
        return;
    snprintf(diagnostic->values[diagnostic->value_count].key, DIAGNOSTIC_TEXT_BYTES, "%s %s", subject, key);
    snprintf(diagnostic->values[diagnostic->value_count++].value, DIAGNOSTIC_TEXT_BYTES, "%s", value);
}

static void add_number(struct diagnostic *diagnostic, const char *subject, const char *key,
                       const cJSON *number)
{
    char text[DIAGNOSTIC_TEXT_BYTES];
    snprintf(text, sizeof text, "%.15g", cJSON_GetNumberValue(number));
    add_text(diagnostic, subject, key, text);
}

struct diagnostic diagnose_status(const cJSON *status,
                                  const enum kinectd_quality qualities[KINECTD_DETECTOR_COUNT])
{
    static const char *const blindness[KINECTD_QUALITY_COUNT] = {[KINECTD_NO_DEPTH] = "blind: no depth",
                                                                 [KINECTD_DARK] = "blind: too dark",
                                                                 [KINECTD_NO_UP] =
                                                                     "blind: which way is up is unknown"};
    const char *state = text_of(status, "state"), *source = text_of(status, "source"), *warning = NULL;
    const cJSON *capture = json_member(status, "capture");
    struct diagnostic diagnostic = {.hardware_id = text_of(status, "sensor")};
    add_text(&diagnostic, "capture", "source", source);
    add_number(&diagnostic, "capture", "hz", json_member(capture, "hz"));
    add_number(&diagnostic, "capture", "lost", json_member(capture, "lost"));
    if (strcmp(source, message_sources[KINECTD_LIVE]) != 0)
        warning = "the source is not a live camera";
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        const char *name = message_detectors[detector];
        const cJSON *entry = json_member(json_member(status, "detectors"), name);
        if (!entry)
            continue;
        add_number(&diagnostic, name, "hz", json_member(entry, "hz"));
        add_number(&diagnostic, name, "latency_ms", json_member(json_member(entry, "latency_ms"), "p50"));
        add_text(&diagnostic, name, "quality", message_qualities[qualities[detector]]);
        if (qualities[detector] != KINECTD_OK)
            warning = blindness[qualities[detector]];
    }
    bool is_streaming = strcmp(state, "streaming") == 0;
    const char *reason = text_of(status, "reason");
    diagnostic.message = *reason ? reason : is_streaming && warning ? warning : state;
    diagnostic.level = !is_streaming        ? DIAGNOSTIC_ERROR
                       : *reason || warning ? DIAGNOSTIC_WARN
                                            : DIAGNOSTIC_OK;
    return diagnostic;
}
