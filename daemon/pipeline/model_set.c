#include "pipeline/model_set.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "formats/models/furniture_file.h"
#include "formats/models/object_file.h"

/* One file, as it was when read. Immutable once its set is shared. */
struct model_file {
    atomic_int holders;
    char *path;
    struct stat facts;
    char label[KINECTD_LABEL_BYTES];
    enum model_kind kind;
    uint64_t hash;
    struct object_model *object; /* NULL while no setting selects it, for templates are costly */
    struct furniture_model *furniture;
};

struct loading {
    const struct settings *settings;
    const struct model_set *earlier;
    struct workers *workers;
    struct model_set *set;
};

static void release_file(struct model_file *file)
{
    if (atomic_fetch_sub(&file->holders, 1) > 1)
        return;
    if (file->object)
        object_model_destroy(file->object);
    if (file->furniture)
        furniture_model_destroy(file->furniture);
    free(file->path);
    free(file);
}

static const struct model_entry *find_entry(const struct model_set *set, const char *label,
                                            enum model_kind kind)
{
    for (int i = 0; i < set->entry_count; i++)
        if (set->entries[i].kind == kind && strcmp(set->entries[i].label, label) == 0)
            return &set->entries[i];
    return NULL;
}

static bool is_selected(const struct loading *loading, const char *label, enum model_kind kind)
{
    unsigned detectors = kind == MODEL_OBJECT ? TEMPLATE_DETECTORS : 1 << KINECTD_FURNITURE;
    return settings_run_detectors(loading->settings) && loading->settings->tuning.detectors & detectors &&
           settings_want_label(loading->settings, label) && !find_entry(loading->set, label, kind);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static struct model_file *share_earlier(const struct loading *loading, const char *path,
                                        const struct stat *facts)
{
    for (int i = 0; loading->earlier && i < loading->earlier->entry_count; i++) {
        struct model_file *file = loading->earlier->entries[i].file;
        if (strcmp(file->path, path) == 0 && is_unchanged(&file->facts, facts) &&
            (file->furniture || (file->object != NULL) == is_selected(loading, file->label, MODEL_OBJECT))) {
            atomic_fetch_add(&file->holders, 1);
            return file;
        }
    }
    return NULL;
}

static int read_file(const struct loading *loading, struct model_file *file, struct error *error)
{
    struct model_archive *archive;
    int status = model_archive_open(file->path, &archive, error);
    if (status < 0)
        return status;
    snprintf(file->label, sizeof file->label, "%s", model_archive_label(archive));
    file->kind = model_archive_kind(archive);
    file->hash = model_archive_hash(archive);
    model_archive_close(archive);
    if (file->kind == MODEL_FURNITURE)
        return furniture_file_read(file->path, &file->furniture, error);
    if (!is_selected(loading, file->label, MODEL_OBJECT))
        return 0;
    char *cache = settings_cache_folder(loading->settings);
    status = object_file_load(file->path, cache, loading->workers, &file->object, error);
    free(cache);
    return status;
}

static void add_entry(struct loading *loading, struct model_file *file, enum model_origin origin,
                      const char *label, int class_index)
{
    struct model_set *set = loading->set;
    if (find_entry(set, label, file->kind))
        return;
    struct model_entry entry = {.kind = file->kind,
                                .origin = origin,
                                .path = file->path,
                                .hash = file->hash,
                                .active = is_selected(loading, label, file->kind),
                                .file = file,
                                .class_index = class_index};
    snprintf(entry.label, sizeof entry.label, "%s", label);
    atomic_fetch_add(&file->holders, 1);
    RESIZE(set->entries, set->entry_count + 1);
    set->entries[set->entry_count++] = entry;
}

static int add_file(struct loading *loading, const char *path, enum model_origin origin, struct error *error)
{
    struct stat facts = {0};
    stat(path, &facts);
    struct model_file *file = share_earlier(loading, path, &facts);
    int status = 0;
    if (!file) {
        file = NEW(struct model_file, 1);
        *file = (struct model_file){.holders = 1, .path = memory_format("%s", path), .facts = facts};
        status = read_file(loading, file, error);
    }
    if (status == 0 && file->kind == MODEL_OBJECT)
        add_entry(loading, file, origin, file->label, 0);
    for (int i = 0; status == 0 && file->furniture && i < furniture_class_count(file->furniture); i++)
        add_entry(loading, file, origin, furniture_class_label(file->furniture, i), i);
    release_file(file);
    return status;
}

/* A folder's model files. All are listed before any is read, so that too many are refused at once. */
struct model_folder {
    const char *path;
    enum model_origin origin;
    struct folder_listing listing;
};

static int list_folders(struct model_folder *folders, int count, struct error *error)
{
    int status = 0, file_count = 0;
    for (struct model_folder *folder = folders; folder < folders + count && status == 0; folder++) {
        if (folder->origin == MODEL_GIVEN || file_exists(folder->path))
            status = folder_list(folder->path, MODEL_SUFFIX, &folder->listing, error);
        file_count += folder->listing.count;
        if (file_count > OBJECTS_MAX_MODELS)
            return FAIL(error, E2BIG, "%s brings the model files to %d, past the limit of %d", folder->path,
                        file_count, OBJECTS_MAX_MODELS);
    }
    return status;
}

static void add_folder(struct loading *loading, const struct model_folder *folder)
{
    struct model_set *set = loading->set;
    for (int i = 0; i < folder->listing.count; i++) {
        const char *name = folder->listing.names[i];
        char *path = memory_format("%s/%s", folder->path, name);
        struct model_damage damage;
        if (add_file(loading, path, folder->origin, &damage.reason) < 0) {
            damage.name = memory_format("%.*s", (int)(strlen(name) - strlen(MODEL_SUFFIX)), name);
            RESIZE(set->damaged, set->damage_count + 1);
            set->damaged[set->damage_count++] = damage;
        }
        free(path);
    }
}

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

static int compare_entries(const void *first, const void *second)
{
    const struct model_entry *a = first, *b = second;
    int order = strcmp(a->label, b->label);
    return order ? order : (int)a->kind - (int)b->kind;
}

/* In order of label, so that ties fall the same way wherever the files are. */
static void gather_active(struct model_set *set, unsigned detectors, struct workers *workers)
{
    qsort(set->entries, set->entry_count, sizeof *set->entries, compare_entries);
    const struct object_model **objects = NEW(const struct object_model *, set->entry_count);
    int object_count = 0;
    set->furniture = NEW(struct furniture_choice, set->entry_count);
    for (int i = 0; i < set->entry_count; i++) {
        const struct model_entry *entry = &set->entries[i];
        if (entry->active && entry->kind == MODEL_OBJECT)
            objects[object_count++] = entry->file->object;
        else if (entry->active)
            set->furniture[set->furniture_count++] =
                (struct furniture_choice){entry->file->furniture, entry->class_index};
    }
    if (object_count > 0)
        set->objects = object_set_create(objects, object_count, detectors, workers);
    set->detectors = detectors & ((set->objects ? TEMPLATE_DETECTORS : 0) |
                                  (set->furniture_count ? 1 << KINECTD_FURNITURE : 0));
    free(objects);
}

int model_set_load(const struct settings *settings, const struct model_set *earlier, struct workers *workers,
                   struct model_set **set, struct error *error)
{
    char *taught = settings_taught_folder(settings), *shipped = shipped_folder();
    struct model_folder *folders = NEW(struct model_folder, settings->models.count + 2);
    int count = 0;
    for (int i = settings->models.count - 1; i >= 0; i--)
        folders[count++] = (struct model_folder){.path = settings->models.paths[i], .origin = MODEL_GIVEN};
    folders[count++] = (struct model_folder){.path = taught, .origin = MODEL_TAUGHT};
    folders[count++] = (struct model_folder){.path = shipped, .origin = MODEL_SHIPPED};
    int status = list_folders(folders, count, error);
    if (status == 0) {
        *set = NEW(struct model_set, 1);
        **set = (struct model_set){.entries = NEW(struct model_entry, 0), .holders = 1};
        for (int i = 0; i < count; i++)
            add_folder(&(struct loading){settings, earlier, workers, *set}, &folders[i]);
        gather_active(*set, settings->tuning.detectors, workers);
    }
    for (int i = 0; i < count; i++)
        folder_listing_clear(&folders[i].listing);
    free(folders);
    free(taught);
    free(shipped);
    return status;
}

struct model_set *model_set_hold(struct model_set *set)
{
    if (set)
        atomic_fetch_add(&set->holders, 1);
    return set;
}

void model_set_release(struct model_set *set)
{
    if (!set || atomic_fetch_sub(&set->holders, 1) > 1)
        return;
    if (set->objects)
        object_set_destroy(set->objects);
    for (int i = 0; i < set->entry_count; i++)
        release_file(set->entries[i].file);
    for (int i = 0; i < set->damage_count; i++)
        free(set->damaged[i].name);
    free(set->entries);
    free(set->damaged);
    free(set->furniture);
    free(set);
}

const struct model_entry *model_set_find(const struct model_set *set, const char *label)
{
    const struct model_entry *object = find_entry(set, label, MODEL_OBJECT);
    return object ? object : find_entry(set, label, MODEL_FURNITURE);
}

int model_set_check_labels(const struct model_set *set, const char *labels, struct error *error)
{
    for (char label[KINECTD_LABEL_BYTES]; settings_next_label(&labels, label);)
        if (!model_set_find(set, label))
            return FAIL(error, ENOENT, "the label '%s' has no model", label);
    return 0;
}

int model_set_check(const struct model_set *set, const struct settings *settings, struct error *error)
{
    int status = model_set_check_labels(set, settings->labels, error);
    if (status == 0 && !set->detectors)
        return FAIL(error, ENOENT,
                    "no models to search for: teach an object with 'kinectctl learn NAME' or "
                    "'kinectlab learn', or give --models DIR");
    return status;
}
