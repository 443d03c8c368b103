#include "pipeline/models.h"

#include <errno.h>
#include <libgen.h>

#include "base/memory.h"

/* Beside the program in a build tree, and in the data folder of whatever prefix it was installed under. */
static char *shipped_folder(void)
{
    char *program = realpath("/proc/self/exe", NULL);
    const char *home = program ? dirname(program) : "";
    char *folder = memory_format("%s/models", home);
    if (!folder_exists(folder)) {
        free(folder);
        folder = memory_format("%s/%s/models", home, DATA_FROM_BIN);
    }
    free(program);
    return folder;
}

static bool is_wanted(const void *settings, const char *label)
{
    return settings_want_label(settings, label);
}

int models_load_with_progress(const struct settings *settings, const struct model_set *earlier,
                              struct workers *workers, model_progress *on_progress, void *listener,
                              struct model_set **set, struct error *error)
{
    char *shipped = shipped_folder(), *taught = settings_taught_folder(settings);
    char *cache = settings_cache_folder(settings);
    struct model_place places[SETTING_MAX_FOLDERS + 2] = {{shipped, MODEL_SHIPPED}, {taught, MODEL_TAUGHT}};
    struct model_request request = {.places = places,
                                    .place_count = 2,
                                    .cache_folder = cache,
                                    .level = settings->kernels,
                                    .detectors =
                                        settings_run_detectors(settings) ? settings->tuning.detectors : 0,
                                    .wanted = is_wanted,
                                    .context = settings,
                                    .on_progress = on_progress,
                                    .listener = listener};
    for (int i = 0; i < settings->models.count; i++)
        places[request.place_count++] = (struct model_place){settings->models.paths[i], MODEL_GIVEN};
    int status = model_set_load(&request, earlier, workers, set, error);
    free(cache);
    free(taught);
    free(shipped);
    return status;
}

int models_load(const struct settings *settings, const struct model_set *earlier, struct workers *workers,
                struct model_set **set, struct error *error)
{
    return models_load_with_progress(settings, earlier, workers, NULL, NULL, set, error);
}

int models_survey(const struct settings *settings, const struct model_set *earlier, struct model_set **set,
                  struct error *error)
{
    struct settings *idle = memory_copy(settings, 1, sizeof *settings);
    idle->tuning.detectors = 0;
    int status = models_load(idle, earlier, NULL, set, error);
    free(idle);
    return status;
}

static struct model_store *create_store(const struct settings *settings, const char *folder,
                                        struct model_set *known)
{
    char *cache = settings_cache_folder(settings);
    struct model_store *store = model_store_create(folder, cache, known);
    free(cache);
    return store;
}

struct model_store *models_create_taught_store(const struct settings *settings, struct model_set *known)
{
    char *folder = settings_taught_folder(settings);
    struct model_store *store = create_store(settings, folder, known);
    free(folder);
    return store;
}

int models_open_store(const struct settings *settings, struct model_store **store, struct error *error)
{
    char *folder = settings_lesson_folder(settings);
    struct settings *present = memory_copy(settings, 1, sizeof *settings);
    if (present->models.count > 0 && !file_exists(folder)) /* the first lesson makes it */
        present->models.count--;
    struct model_set *known = NULL;
    int status = models_survey(present, NULL, &known, error);
    if (status == 0)
        *store = create_store(settings, folder, known);
    model_set_release(known);
    free(present);
    free(folder);
    return status;
}

int models_check_labels(const struct model_set *set, const char *labels, struct error *error)
{
    for (char label[KINECTD_LABEL_BYTES]; settings_next_label(&labels, label);)
        if (!model_set_find(set, label))
            return FAIL(error, ENOENT, "the label '%s' has no model", label);
    return 0;
}

int models_check(const struct model_set *set, const struct settings *settings, struct error *error)
{
    int status = models_check_labels(set, settings->labels, error);
    if (status == 0 && !set->detectors)
        return FAIL(error, ENOENT,
                    "no models to search for: teach an object with 'kinectctl learn NAME' or "
                    "'kinectlab learn', or give --models DIR");
    return status;
}
