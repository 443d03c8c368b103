#include "tools/verifier/corpus.h"

#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "lab/eval/sightings.h"
#include "lab/mesh_file.h"
#include "vision/objects/objects.h"
#include "vision/sensor/inpaint.h"

static const char *const TABLES[TABLE_COUNT] = {"household/teach", "tabletop/teach"};
static const float MESH_CELL_M = 0.0025F; /* finer than the sensor sees */

static struct error error;

static void insist(int status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", error.text);
        exit(EXIT_FAILURE);
    }
}

static struct scene_folder *open_scene(const char *folder, const char *name)
{
    struct scene_folder *scene;
    char *path = memory_format("%s/%s", folder, name);
    insist(scene_folder_open(path, NULL, &scene, &error));
    free(path);
    return scene;
}

static struct shot read_shot(const struct scene_folder *scene, int index, struct frame_pool *pool)
{
    struct shot shot = {.count = 1};
    insist(scene_folder_read(scene, index, pool, &shot.frame, &error));
    shot.owners = NEW(uint8_t, camera_pixels(&shot.frame->camera));
    return shot;
}

static void read_masks(const struct scene_folder *scene, int index, struct shot *shot)
{
    size_t pixels = camera_pixels(&shot->frame->camera);
    uint8_t *mask = NEW(uint8_t, pixels);
    for (int id = 0; id < IDENTITIES_A_SOURCE; id++) {
        for (int copy = 0; copy < scene_folder_mask_count(scene, index, id); copy++, shot->count++) {
            insist(scene_folder_read_mask(scene, index, id, copy, &shot->frame->camera, mask, &error));
            shot->instances[shot->count].identity = shot->first_identity + id;
            for (size_t i = 0; i < pixels; i++) {
                shot->owners[i] = mask[i] ? shot->count : shot->owners[i];
                shot->instances[shot->count].whole_pixels += mask[i] != 0;
            }
        }
    }
    free(mask);
}

static void note_unsure(const struct sightings *truth, struct shot *shot)
{
    struct sighting_run labels = sightings_in(truth, shot->frame->number);
    for (size_t i = 0; i < labels.count && shot->unsure_count < MOST_UNSURE; i++) {
        const double *box = labels.first[i].box2d;
        if (labels.first[i].ignore)
            shot->unsure[shot->unsure_count++] =
                (struct kinectd_box2d){(int)box[0], (int)box[1], (int)box[2], (int)box[3]};
    }
}

static struct table_scene read_table(const char *folder, int table, struct frame_pool *pool)
{
    struct scene_folder *scene = open_scene(folder, TABLES[table]);
    struct table_scene read = {scene_folder_count(scene), NEW(struct shot, scene_folder_count(scene))};
    struct sightings truth = {0};
    char *path = memory_format("%s/%s/truth.jsonl", folder, TABLES[table]);
    insist(scene_folder_find_object(scene, 1, &error));
    insist(sightings_read(&truth, path, &error));
    sightings_sort(&truth);
    for (int i = 0; i < read.count; i++) {
        read.shots[i] = read_shot(scene, i, pool);
        read.shots[i].first_identity = table * IDENTITIES_A_SOURCE;
        read_masks(scene, i, &read.shots[i]);
        note_unsure(&truth, &read.shots[i]);
    }
    sightings_clear(&truth);
    free(path);
    scene_folder_close(scene);
    return read;
}

static void read_meshes(struct corpus *corpus, const char *folder)
{
    struct folder_listing listing = {0};
    char *meshes = memory_format("%s/meshes", folder);
    insist(folder_list(meshes, ".glb", &listing, &error));
    corpus->meshes = NEW(struct mesh, listing.count);
    for (; corpus->mesh_count < listing.count; corpus->mesh_count++) {
        char *path = memory_format("%s/%s", meshes, listing.names[corpus->mesh_count]);
        struct mesh fine;
        insist(mesh_file_read(path, &fine, &error));
        mesh_transform(&fine,
                       (struct pose){MAT3_IDENTITY, vec3_scale(bounds_centre(mesh_bounds(&fine)), -1)});
        corpus->meshes[corpus->mesh_count] = mesh_decimate(&fine, MESH_CELL_M);
        mesh_clear(&fine);
        free(path);
    }
    folder_listing_clear(&listing);
    free(meshes);
}

void corpus_load(struct corpus *corpus, const char *folder)
{
    corpus->pool = frame_pool_create();
    corpus->inpainter = inpainter_create(cpu_best_level());
    corpus->detector = object_detector_create(cpu_best_level(), NULL);
    corpus->rooms = open_scene(folder, "rooms/train");
    read_meshes(corpus, folder);
    for (int table = 0; table < TABLE_COUNT; table++)
        corpus->tables[table] = read_table(folder, table, corpus->pool);
}

struct shot corpus_room(struct corpus *corpus)
{
    struct shot room = read_shot(
        corpus->rooms, (int)random_below(&corpus->random, scene_folder_count(corpus->rooms)), corpus->pool);
    const struct table_scene *table = &corpus->tables[random_below(&corpus->random, TABLE_COUNT)];
    const struct frame *lender = table->shots[random_below(&corpus->random, table->count)].frame;
    const struct camera *camera = &room.frame->camera;
    /* Magnified, as the rooms are farther away than the table, and a thing must not keep its size. */
    for (int y = 0, i = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++, i++)
            memcpy(room.frame->rgb + 3 * i,
                   lender->rgb + 3 * ((y / 2 + lender->camera.height / 4) * lender->camera.width + x / 3 +
                                      lender->camera.width / 3),
                   3);
    room.frame->has_colour = true;
    return room;
}

void taught_add(struct taught *taught, const struct lesson *lesson, int identity)
{
    if (taught->count == MOST_TAUGHT ||
        object_model_build(lesson, cpu_best_level(), NULL, &taught->models[taught->count], &error) < 0)
        return;
    if (taught->models[taught->count]->from_mesh)
        taught->grids[taught->count] = point_grid_of_model(taught->models[taught->count]);
    taught->identities[taught->count++] = identity;
}

void taught_clear(struct taught *taught)
{
    object_set_destroy(taught->set);
    for (int i = 0; i < taught->count; i++) {
        point_grid_clear(&taught->grids[i]);
        object_model_destroy(taught->models[i]);
    }
}
