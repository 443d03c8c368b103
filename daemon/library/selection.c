#include "library/selection.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>

#include "protocol/places.h"

#define PLACES_IN(buffer) BUFFER_ITEMS(buffer, struct model_place)

static bool is_wanted(const void *context, const char *label)
{
    const struct byte_buffer *removed = context;
    for (size_t at = 0; at < removed->size; at += KINECTD_LABEL_BYTES)
        if (strcmp((const char *)removed->bytes + at, label) == 0)
            return false;
    return true;
}

/* With no detectors, it only lists the labels. A damaged file fails the load, so that none goes unnoticed. */
static int load(const struct selection *selection, unsigned detectors, const struct byte_buffer *places,
                const struct byte_buffer *removed, struct model_set **set, struct error *error)
{
    struct model_request request = {.places = PLACES_IN(places),
                                    .place_count = (int)BUFFER_COUNT(places, struct model_place),
                                    .cache_folder = selection->cache_folder,
                                    .level = cpu_best_level(),
                                    .detectors = detectors,
                                    .wanted = is_wanted,
                                    .context = removed};
    struct model_set *loaded;
    int status = model_set_load(&request, selection->set, selection->workers, &loaded, error);
    if (status < 0)
        return status;
    if (loaded->damage_count > 0) {
        *error = loaded->damaged[0].reason;
        model_set_release(loaded);
        return -EBADMSG;
    }
    model_set_release(*set);
    *set = loaded;
    return 0;
}

/* The labels that stay removed once the place is added: those that it lacks. */
static int still_removed(const struct selection *selection, struct model_place place,
                         struct byte_buffer *removed, struct error *error)
{
    struct model_set *listed = NULL;
    struct byte_buffer alone = {(uint8_t *)&place, sizeof place, sizeof place};
    int status = load(selection, 0, &alone, removed, &listed, error);
    if (status == 0 && listed->entry_count == 0)
        status = FAIL(error, ENOENT, "%s holds no model file (" MODEL_SUFFIX ")", place.path);
    for (size_t at = 0; at < selection->removed.size && status == 0; at += KINECTD_LABEL_BYTES)
        if (!model_set_find(listed, (const char *)selection->removed.bytes + at))
            buffer_put(removed, selection->removed.bytes + at, KINECTD_LABEL_BYTES);
    model_set_release(listed);
    return status;
}

static void clear_lists(struct selection *selection)
{
    for (size_t i = 0; i < BUFFER_COUNT(&selection->places, struct model_place); i++)
        free((char *)PLACES_IN(&selection->places)[i].path);
    free(selection->places.bytes);
    free(selection->removed.bytes);
}

int selection_add(struct selection *selection, const char *path, enum model_origin origin,
                  struct error *error)
{
    /* Every load looks at every place again, and the program may have changed its directory by then. */
    struct model_place added = {realpath(path, NULL), origin};
    if (!added.path) {
        int cause = errno;
        return FAIL(error, cause, "cannot read the models in %s: %s", path, strerror(cause));
    }
    struct selection next = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&selection->places, struct model_place); i++) {
        struct model_place place = PLACES_IN(&selection->places)[i];
        if (strcmp(place.path, added.path) != 0)
            *BUFFER_APPEND(&next.places, struct model_place) =
                (struct model_place){memory_format("%s", place.path), place.origin};
    }
    *BUFFER_APPEND(&next.places, struct model_place) = added;
    int status = still_removed(selection, added, &next.removed, error);
    if (status == 0)
        status = load(selection, selection->detectors, &next.places, &next.removed, &selection->set, error);
    clear_lists(status == 0 ? selection : &next);
    if (status == 0) {
        selection->places = next.places;
        selection->removed = next.removed;
    }
    return status;
}

int selection_remove(struct selection *selection, const char *label, struct error *error)
{
    const struct model_entry *entry = model_set_find(selection->set, label);
    if (!entry || !entry->active)
        return FAIL(error, EINVAL, "label: '%.80s' is not searched for", label);
    buffer_put(&selection->removed, entry->label, KINECTD_LABEL_BYTES);
    int status = load(selection, selection->detectors, &selection->places, &selection->removed,
                      &selection->set, error);
    selection->removed.size -= status < 0 ? KINECTD_LABEL_BYTES : 0;
    return status;
}

/* Beside the library in a build tree, and in the data folder of whatever prefix it was installed under. */
static char *shipped_folder(void)
{
    Dl_info self;
    char *library = dladdr((void *)shipped_folder, &self) ? realpath(self.dli_fname, NULL) : NULL;
    const char *home = library ? dirname(library) : "";
    char *folder = memory_format("%s/models", home);
    if (!folder_exists(folder)) {
        free(folder);
        folder = memory_format("%s/%s/models", DATA_FROM_LIB[0] == '/' ? "" : home, DATA_FROM_LIB);
    }
    free(library);
    return folder;
}

int selection_start(struct selection *selection, unsigned detectors, const char *cache_folder,
                    struct workers *workers, struct error *error)
{
    char *state = places_user_state_dir(NULL), *shipped = shipped_folder();
    *selection = (struct selection){.detectors = detectors, .workers = workers};
    if (!cache_folder)
        selection->cache_folder = memory_format("%s/cache", state);
    else if (cache_folder[0])
        selection->cache_folder = memory_format("%s", cache_folder);
    int status = selection_add(selection, shipped, MODEL_SHIPPED, error);
    free(state);
    free(shipped);
    return status;
}

void selection_clear(struct selection *selection)
{
    model_set_release(selection->set);
    free(selection->cache_folder);
    clear_lists(selection);
}
