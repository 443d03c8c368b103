/* A load lists the files, reads the manifests of those that changed, gives each label to one file, and loads
 * the templates that the chosen files lack. Files are read on all workers. */
#include "formats/models/model_set.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "formats/models/furniture_file.h"
#include "formats/models/object_file.h"
#include "formats/models/template_cache.h"
#include "protocol/label.h"

/* A mesh's templates take about 2 MB. A larger catalogue is mapped, and its pages are given back once they
 * pass the budget. One search of a new scene among 1,000 meshes may add as much again. */
enum { MOST_LOADED_FILES = 100, RESIDENT_BUDGET_BYTES = 220 << 20 };

/* What is costly to load, and so is shared between sets. It has one of the four. */
struct model_content {
    atomic_int holders;
    struct object_model *object;
    struct mapped_model mapped;
    struct furniture_model *furniture;
    struct object_set *index;
    atomic_size_t other_file_bytes; /* with an index: what was resident after the last eviction */
};

/* One file, as it was when read. */
struct model_file {
    char *path;
    int place;
    struct stat facts;
    struct error *damage; /* NULL if it is sound */
    char label[KINECTD_LABEL_BYTES];
    enum model_kind kind;
    uint64_t hash;
    struct model_content *content; /* NULL for an object that is not active */
};

struct loading {
    const struct model_request *request;
    const struct model_set *earlier;
    struct model_set *set;

    struct model_file **pending; /* active objects without templates */
    int pending_count;
    atomic_int done_count;
    struct workers *file_workers; /* for the work on one file */
};

static struct model_content *create_content(struct model_content content)
{
    content.holders = 1;
    return memory_copy(&content, 1, sizeof content);
}

static struct model_content *hold_content(struct model_content *content)
{
    if (content)
        atomic_fetch_add(&content->holders, 1);
    return content;
}

static void release_content(struct model_content **holder)
{
    struct model_content *content = *holder;
    *holder = NULL;
    if (!content || atomic_fetch_sub(&content->holders, 1) > 1)
        return;
    if (content->object)
        object_model_destroy(content->object);
    if (content->mapped.model)
        mapped_model_close(&content->mapped);
    if (content->furniture)
        furniture_model_destroy(content->furniture);
    if (content->index)
        object_set_destroy(content->index);
    free(content);
}

static int compare_files(const void *first, const void *second)
{
    return strcmp(((const struct model_file *)first)->path, ((const struct model_file *)second)->path);
}

static int list_place(const struct model_request *request, int index, struct model_set *set,
                      struct error *error)
{
    const struct model_place *place = &request->places[index];
    bool is_file = file_exists(place->path) && !folder_exists(place->path);
    struct folder_listing listing = {0};
    if (!is_file && (place->origin == MODEL_GIVEN || file_exists(place->path))) {
        int status = folder_list(place->path, MODEL_SUFFIX, &listing, error);
        if (status < 0)
            return status;
    }
    int count = is_file ? 1 : listing.count;
    RESIZE(set->files, set->file_count + count);
    for (int i = 0; i < count; i++) {
        char *path = is_file ? memory_format("%s", place->path)
                             : memory_format("%s/%s", place->path, listing.names[i]);
        set->files[set->file_count++] = (struct model_file){.path = path, .place = index};
    }
    folder_listing_clear(&listing);
    if (set->file_count > OBJECTS_MAX_MODELS)
        return FAIL(error, E2BIG, "%s brings the model files to %d, past the limit of %d", place->path,
                    set->file_count, OBJECTS_MAX_MODELS);
    return 0;
}

/* Fills in the file's facts, and finds the set's sound record of it, if it has not changed since. */
static const struct model_file *find_unchanged(const struct model_set *set, struct model_file *file)
{
    const struct stat *now = &file->facts;
    if (stat(file->path, &file->facts) < 0 || !set)
        return NULL;
    const struct model_file *known = bsearch(file, set->files, set->file_count, sizeof *file, compare_files);
    bool same = known && !known->damage && known->facts.st_dev == now->st_dev &&
                known->facts.st_ino == now->st_ino && known->facts.st_size == now->st_size &&
                known->facts.st_ctim.tv_sec == now->st_ctim.tv_sec &&
                known->facts.st_ctim.tv_nsec == now->st_ctim.tv_nsec;
    return same ? known : NULL;
}

/* Gives the record of the same file in `set`, if that stands in for the manifest. */
static const struct model_file *identify(const struct model_set *set, struct model_file *file)
{
    const struct model_file *known = find_unchanged(set, file);
    struct model_archive *archive = NULL;
    struct error error;
    if (!known && model_archive_open(file->path, &archive, &error) < 0) {
        file->damage = memory_copy(&error, 1, sizeof error);
        return NULL;
    }
    snprintf(file->label, sizeof file->label, "%s", known ? known->label : model_archive_label(archive));
    file->kind = known ? known->kind : model_archive_kind(archive);
    file->hash = known ? known->hash : model_archive_hash(archive);
    model_archive_close(archive);
    return known;
}

bool model_set_identify(const struct model_set *set, const char *path, char label[KINECTD_LABEL_BYTES])
{
    struct model_file file = {.path = (char *)path};
    identify(set, &file);
    memcpy(label, file.label, sizeof file.label);
    free(file.damage);
    return *label;
}

static int load_object(const struct loading *loading, const struct model_file *file,
                       struct model_content *content, struct error *error)
{
    const char *cache = loading->request->cache_folder;
    bool maps = cache && loading->set->file_count > MOST_LOADED_FILES;
    if (maps && template_cache_map(cache, file->label, file->hash, &content->mapped))
        return 0;
    int status = object_file_load(file->path, cache, loading->request->level, loading->file_workers,
                                  &content->object, error);
    if (status == 0 && maps && template_cache_map(cache, file->label, file->hash, &content->mapped)) {
        object_model_destroy(content->object);
        content->object = NULL;
    }
    return status;
}

static void load_content(const struct loading *loading, struct model_file *file)
{
    struct model_content content = {0};
    struct error error;
    int status = file->kind == MODEL_FURNITURE ? furniture_file_read(file->path, &content.furniture, &error)
                                               : load_object(loading, file, &content, &error);
    if (status < 0)
        file->damage = memory_copy(&error, 1, sizeof error);
    else
        file->content = create_content(content);
}

/* Furniture is loaded at once, as its labels are those of its classes. */
static void survey_file(void *context, int index, int worker)
{
    (void)worker;
    struct loading *loading = context;
    struct model_file *file = &loading->set->files[index];
    const struct model_file *known = identify(loading->earlier, file);
    if (known)
        file->content = hold_content(known->content);
    else if (!file->damage && file->kind == MODEL_FURNITURE)
        load_content(loading, file);
}

static void load_pending(void *context, int index, int worker)
{
    (void)worker;
    struct loading *loading = context;
    const struct model_request *request = loading->request;
    load_content(loading, loading->pending[index]);
    if (request->on_progress)
        request->on_progress(request->listener, ++loading->done_count, loading->pending_count);
}

static void add_claim(const struct loading *loading, struct model_file *file, const char *label,
                      int class_index)
{
    const struct model_request *request = loading->request;
    struct model_entry entry = {.kind = file->kind,
                                .origin = request->places[file->place].origin,
                                .path = file->path,
                                .hash = file->hash,
                                .file = file,
                                .class_index = class_index};
    label_from_text(label, entry.label, &(struct error){""});
    enum kinectd_detector detector = file->kind == MODEL_OBJECT ? KINECTD_OBJECTS : KINECTD_FURNITURE;
    entry.active = request->detectors >> detector & 1 &&
                   (!request->wanted || request->wanted(request->context, entry.label));
    loading->set->entries[loading->set->entry_count++] = entry;
}

static int count_labels(const struct model_file *file)
{
    return file->damage                 ? 0
           : file->kind == MODEL_OBJECT ? 1
                                        : furniture_class_count(file->content->furniture);
}

/* By label, with the winner first. */
static int compare_claims(const void *first, const void *second)
{
    const struct model_entry *a = first, *b = second;
    int order = strcmp(a->label, b->label);
    if (order == 0)
        order = b->file->place - a->file->place;
    if (order == 0)
        order = model_path_is_named(b->path, b->label) - model_path_is_named(a->path, a->label);
    return order ? order : strcmp(a->path, b->path);
}

/* Every label of every sound file becomes an entry, so that a label may have several. */
static void gather_claims(const struct loading *loading)
{
    struct model_set *set = loading->set;
    int count = 0;
    for (int i = 0; i < set->file_count; i++)
        count += count_labels(&set->files[i]);
    RESIZE(set->entries, count);
    set->entry_count = 0;
    for (struct model_file *file = set->files; file < set->files + set->file_count; file++)
        for (int i = 0; i < count_labels(file); i++)
            add_claim(loading, file,
                      file->kind == MODEL_OBJECT ? file->label
                                                 : furniture_class_label(file->content->furniture, i),
                      i);
    qsort(set->entries, count, sizeof *set->entries, compare_claims);
}

/* False if a file proved damaged, so that its label may fall to another. */
static bool load_winners(struct loading *loading, struct workers *workers)
{
    const struct model_set *set = loading->set;
    loading->pending = NEW(struct model_file *, set->entry_count);
    loading->pending_count = 0;
    loading->done_count = 0;
    for (const struct model_entry *claim = set->entries; claim < set->entries + set->entry_count; claim++) {
        bool wins = claim == set->entries || strcmp(claim->label, claim[-1].label) != 0;
        if (claim->kind == MODEL_OBJECT && !(wins && claim->active))
            release_content(&claim->file->content);
        else if (!claim->file->content)
            loading->pending[loading->pending_count++] = claim->file;
    }
    /* The workers take a file each or, if there are too few files for that, share each file's views. */
    bool by_file = loading->pending_count >= workers_count(workers);
    loading->file_workers = by_file ? NULL : workers;
    workers_run(by_file ? workers : NULL, loading->pending_count, load_pending, loading);
    bool sound = true;
    for (int i = 0; i < loading->pending_count; i++)
        sound &= !loading->pending[i]->damage;
    free(loading->pending);
    return sound;
}

static struct error *add_damage(struct model_damage **list, int *count, const char *path)
{
    RESIZE(*list, *count + 1);
    struct model_damage *damage = &(*list)[(*count)++];
    damage->name = model_path_stem(path);
    return &damage->reason;
}

/* A later place may override an earlier one's model with another of its kind. Anything else is a mistake. */
static void keep_winners(struct model_set *set)
{
    int kept = 0;
    for (const struct model_entry *claim = set->entries; claim < set->entries + set->entry_count; claim++) {
        const struct model_entry *winner = kept > 0 ? &set->entries[kept - 1] : NULL;
        if (!winner || strcmp(winner->label, claim->label) != 0)
            set->entries[kept++] = *claim;
        else if (winner->kind != claim->kind || winner->file->place == claim->file->place)
            error_write(add_damage(&set->duplicates, &set->duplicate_count, claim->path),
                        "the '%s' of %s is not used, as %s has that label too", claim->label, claim->path,
                        winner->path);
    }
    set->entry_count = kept;
    for (const struct model_file *file = set->files; file < set->files + set->file_count; file++)
        if (file->damage)
            *add_damage(&set->damaged, &set->damage_count, file->path) = *file->damage;
}

/* In order of label, so that ties fall the same way wherever the files are. For the caller to free. */
static const struct object_model **list_objects(const struct model_set *set, int *count)
{
    const struct object_model **objects = NEW(const struct object_model *, set->entry_count);
    *count = 0;
    for (const struct model_entry *entry = set->entries; entry < set->entries + set->entry_count; entry++)
        if (entry->active && entry->kind == MODEL_OBJECT)
            objects[(*count)++] = entry->file->content->object ? entry->file->content->object
                                                               : entry->file->content->mapped.model;
    return objects;
}

static void index_objects(struct model_set *set, const struct model_set *earlier)
{
    int count, earlier_count = 0;
    const struct object_model **objects = list_objects(set, &count);
    const struct object_model **earlier_objects = earlier ? list_objects(earlier, &earlier_count) : NULL;
    if (earlier && count == earlier_count && memcmp(objects, earlier_objects, count * sizeof(void *)) == 0)
        set->index = hold_content(earlier->index);
    else if (count > 0)
        set->index = create_content((struct model_content){.index = object_set_create(objects, count)});
    set->objects = set->index ? set->index->index : NULL;
    free(objects);
    free(earlier_objects);
}

static void choose_furniture(struct model_set *set)
{
    set->furniture = NEW(struct furniture_choice, set->entry_count);
    for (const struct model_entry *entry = set->entries; entry < set->entries + set->entry_count; entry++)
        if (entry->active && entry->kind == MODEL_FURNITURE)
            set->furniture[set->furniture_count++] =
                (struct furniture_choice){entry->file->content->furniture, entry->class_index};
}

int model_set_load(const struct model_request *request, const struct model_set *earlier,
                   struct workers *workers, struct model_set **set, struct error *error)
{
    struct model_set *made = NEW(struct model_set, 1);
    *made = (struct model_set){.files = NEW(struct model_file, 0), .holders = 1};
    for (int i = 0; i < request->place_count; i++) {
        int status = list_place(request, i, made, error);
        if (status < 0) {
            model_set_release(made);
            return status;
        }
    }
    qsort(made->files, made->file_count, sizeof *made->files, compare_files);
    struct loading loading = {.request = request, .earlier = earlier, .set = made};
    workers_run(workers, made->file_count, survey_file, &loading);
    do
        gather_claims(&loading);
    while (!load_winners(&loading, workers));
    keep_winners(made);
    made->level = request->level;
    index_objects(made, earlier);
    choose_furniture(made);
    made->detectors = request->detectors & ~((unsigned)!made->objects << KINECTD_OBJECTS |
                                             (unsigned)!made->furniture_count << KINECTD_FURNITURE);
    *set = made;
    return 0;
}

struct model_set *model_set_hold(struct model_set *set)
{
    if (set)
        atomic_fetch_add(&set->holders, 1);
    return set;
}

/* The pages stay in the kernel's cache, so that the next search gets back those that it needs cheaply. */
void model_set_trim(const struct model_set *set)
{
    if (set->file_count <= MOST_LOADED_FILES || !set->index ||
        memory_measure().file_bytes < set->index->other_file_bytes + RESIDENT_BUDGET_BYTES)
        return;
    for (const struct model_file *file = set->files; file < set->files + set->file_count; file++)
        if (file->content && file->content->mapped.model)
            mapped_model_evict(&file->content->mapped);
    set->index->other_file_bytes = memory_measure().file_bytes;
}

static void free_damage(struct model_damage *list, int count)
{
    for (int i = 0; i < count; i++)
        free(list[i].name);
    free(list);
}

void model_set_release(struct model_set *set)
{
    if (!set || atomic_fetch_sub(&set->holders, 1) > 1)
        return;
    release_content(&set->index);
    for (int i = 0; i < set->file_count; i++) {
        release_content(&set->files[i].content);
        free(set->files[i].damage);
        free(set->files[i].path);
    }
    free_damage(set->damaged, set->damage_count);
    free_damage(set->duplicates, set->duplicate_count);
    free(set->files);
    free(set->entries);
    free(set->furniture);
    free(set);
}

static int compare_label(const void *label, const void *entry)
{
    return strcmp(label, ((const struct model_entry *)entry)->label);
}

const struct model_entry *model_set_find(const struct model_set *set, const char *label)
{
    char spelling[KINECTD_LABEL_BYTES];
    if (label_from_text(label, spelling, &(struct error){""}) < 0)
        return NULL;
    return bsearch(spelling, set->entries, set->entry_count, sizeof *set->entries, compare_label);
}
