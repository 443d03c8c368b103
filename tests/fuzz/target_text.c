/* Files that people write or export: settings and keys, PLY meshes, and a scene's labels. */
#include <sys/stat.h>

#include "fuzz.h"
#include "lab/eval/scores.h"
#include "pipeline/settings_file.h"
#include "protocol/keys.h"

static void make_settings(seed_taker *take)
{
    take(span_of_text("# a remark\nsource = simulator\nmin-score = 0.5\ndetectors = objects, furniture\n"
                      "labels = mug,chair\nmodels = ../models\nthreads = 2\nloop = yes\nrate = 1\n"));
    take(span_of_text(
        "intrinsics = 525,525,319.5,239.5\r\nmount = 0 0 1.2 0 20 0\r\nobjects-range = 0.5,3\r\n"
        "inpaint-reach = 16\r\nstate-dir = ~/state\r\npublish = ipc://publish\r\nkernels = reference\r\n"));
    take(span_of_text("curve\n    public-key = \"0123456789abcdefghijklmnopqrstuvwxyzABCD\"\n"));
}

/* Settings are only read, never acted on. */
static bool run_settings(struct span input)
{
    static struct key_list keys;
    struct settings *settings;
    fuzz_write("case.conf", input);
    bool accepted = fuzz_accepts(keys_load_list("case.conf", &keys, &fuzz_error));
    accepted |= fuzz_accepts(keys_load_public("case.conf", keys.keys[0], &fuzz_error));
    REQUIRE(chmod("case.conf", S_IRUSR | S_IWUSR) == 0);
    accepted |= fuzz_accepts(keys_load_pair("case.conf", &(struct key_pair){0}, &fuzz_error));
    if (!fuzz_accepts(settings_from_command_line(&(struct command_line){.usage = "", .summary = ""},
                                                 SETTINGS_DETECTION | SETTINGS_SOURCE | SETTINGS_DAEMON, NULL,
                                                 3, (char *[]){"kinectd", "--config", "case.conf", NULL},
                                                 &settings, &fuzz_error)))
        return accepted;
    settings_file_print(settings);
    settings_want_label(settings, "mug");
    free(settings);
    return true;
}

const struct fuzz_target fuzz_settings = {"settings", make_settings, run_settings, 1000, NULL};

static void make_labels(seed_taker *take)
{
    take(span_of_text("{\"frame\": 0, \"detections\": [{\"label\": \"mug\", \"score\": 0.5, \"box2d\": "
                      "{\"x\": 1, \"y\": 2, \"width\": 3, "
                      "\"height\": 4}}, {\"ignore\": true, \"box2d\": {\"x\": 2, \"y\": 2, \"width\": 3, "
                      "\"height\": 4}}]}\n"
                      "{\"frame\": 1, \"detections\": [{\"label\": \"chair\", \"box3d\": {\"center\": [0, 0, "
                      "2], \"size\": [1, 2, 1], "
                      "\"orientation\": [0, 0, 0.6, 0.8]}}, {\"label\": \"chair\", \"box3d\": {\"center\": "
                      "[0.1, 0, 2], \"size\": [1, 1, 1], "
                      "\"orientation\": [0, 0, 0, 1]}}]}\n"));
}

static bool wants_all(const void *context __attribute__((unused)), const char *label __attribute__((unused)))
{
    return true;
}

/* The labels are scored against themselves. */
static bool run_labels(struct span input)
{
    struct sightings labels = {0};
    struct scores scores = {0};
    fuzz_write("truth.jsonl", input);
    bool accepted = fuzz_accepts(sightings_read(&labels, "truth.jsonl", &fuzz_error));
    sightings_sort(&labels);
    accepted = accepted &&
               fuzz_accepts(scores_compute(".", &labels, &labels, wants_all, NULL, &scores, &fuzz_error));
    if (accepted) {
        struct score_figures figures = scores_figures(&scores, &scores.all, 0);
        REQUIRE(scores.all.true_count == 0 ||
                (figures.average_precision >= 0 && figures.average_precision <= 1));
    }
    scores_clear(&scores);
    sightings_clear(&labels);
    return accepted;
}

const struct fuzz_target fuzz_labels = {"labels", make_labels, run_labels, 1000, NULL};
