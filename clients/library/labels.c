#include "clients/library/labels.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/label.h"
#include "protocol/message_codec.h"

/* A new subscriber is sent the last status, which may be from before a lesson. The next one settles it. */
static const double MISSING_FOR_S = 0.5;

char **labels_copy(const char *const *labels)
{
    size_t count = 0;
    while (labels[count])
        count++;
    char **copies = calloc(count + 1, sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) {
        /* Text that can be no label stays as it is, to be reported like any other that nothing looks for. */
        char spelt[KINECTD_LABEL_BYTES];
        copies[i] = strdup(label_from_text(labels[i], spelt, &(struct error){0}) == 0 ? spelt : labels[i]);
    }
    return copies;
}

void labels_free(char **labels)
{
    for (char **label = labels; label && *label; label++)
        free(*label);
    free(labels);
}

bool labels_include(char *const *labels, const char *label)
{
    while (*labels && strcmp(*labels, label) != 0)
        labels++;
    return *labels;
}

static bool has_text(const cJSON *object, const char *key, const char *text)
{
    const char *value = cJSON_GetStringValue(json_member(object, key));
    return value && strcmp(value, text) == 0;
}

static unsigned detectors_of(const cJSON *status, const char *label)
{
    const char *unknown = message_detectors[KINECTD_UNKNOWN];
    unsigned detectors = 0;
    if (strcmp(label, unknown) == 0 && json_member(json_member(status, "detectors"), unknown))
        detectors = 1 << KINECTD_UNKNOWN;
    const cJSON *models = json_member(status, "models");
    for (const cJSON *model = models ? models->child : NULL; model; model = model->next)
        if (has_text(model, "label", label) && cJSON_IsTrue(json_member(model, "active")))
            detectors |= has_text(model, "kind", "furniture") ? 1 << KINECTD_FURNITURE
                                                              : 1 << KINECTD_OBJECTS | 1 << KINECTD_PARTS;
    return detectors ? detectors | 1 << KINECTD_WORLD : 0;
}

/* Until then it may still be loading its models. */
static bool has_searched(const cJSON *running)
{
    for (const cJSON *detector = running->child; detector; detector = detector->next)
        if (cJSON_GetNumberValue(json_member(detector, "messages")) > 0)
            return true;
    return false;
}

static void take_status(struct label_search *search, char *const *labels, unsigned chosen,
                        const cJSON *status)
{
    const cJSON *running = json_member(status, "detectors");
    const char *missing = NULL;
    bool runs = running && running->child;
    search->has_status = true;
    search->plays_stored = !runs;
    search->listed = 0;
    for (; runs && *labels; labels++) {
        unsigned detectors = detectors_of(status, *labels) & chosen;
        search->listed |= detectors;
        if (!detectors && !missing && has_searched(running))
            missing = *labels;
    }
    if (missing != search->missing) {
        search->missing = missing;
        search->missing_since_s = cJSON_GetNumberValue(json_member(status, "uptime_s"));
        search->reported = false;
    }
    if (runs)
        search->sighted = 0;
}

int label_search_update(struct label_search *search, char *const *labels, unsigned chosen,
                        const char *status_json, struct error *error)
{
    cJSON *status;
    int result = json_parse(status_json, strlen(status_json), &status, error);
    if (result < 0)
        return result;
    take_status(search, labels, chosen, status);
    double missing_s = cJSON_GetNumberValue(json_member(status, "uptime_s")) - search->missing_since_s;
    cJSON_Delete(status);
    if (!search->missing || search->reported || !(missing_s >= MISSING_FOR_S))
        return 0;
    search->reported = true;
    return FAIL(error, ENOENT, "no chosen detector looks for \"%.64s\"; `kinectctl models` lists the labels",
                search->missing);
}

bool label_search_covers(struct label_search *search, unsigned chosen, const struct kinectd_message *message)
{
    unsigned detector = 1U << message->detector;
    if (message->count > 0)
        search->sighted |= detector;
    if (search->plays_stored && !search->sighted)
        return true;
    return (search->listed | search->sighted) & detector || (!search->has_status && chosen == detector);
}
