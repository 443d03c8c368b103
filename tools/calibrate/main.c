/* Fits the weights of the object detector's scores, and prints them as
 * daemon/vision/objects/search/score_weights.c:
 *
 *     calibrate_objects TABLE_SCENE ROOM_SCENE
 *
 * The first scene has objects with masks, on a table. Its objects are taught from some frames and sought in
 * the others, and invented things are stood among them. The second has rooms, in which whatever is found is
 * false. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "formats/folders/scene_folder.h"
#include "tools/calibrate/regression.h"
#include "tools/calibrate/staging.h"
#include "tools/calibrate/things.h"
#include "vision/objects/detector.h"
#include "vision/objects/teach/skin.h"
#include "vision/sensor/inpaint.h"

enum {
    FOLDS = 6,
    MOST_OBJECT_ID = 32,
    VIEW_ROUNDS = 4, /* in round N, 2N things stand among the objects */
    THINGS_A_SET = 10,
    SOUGHT_THINGS = 4,
    STRANGE_THINGS = 2,
    RESIZED_EVERY = 3,
    SCENES_A_SET = 40,
    ROOMS_A_SET = 30,
    INPAINT_REACH_PX = 16,
};
static const float FALSE_COST = 3; /* a robot would sooner miss an object than reach for nothing */
static const float ROOM_WEIGHT = 3, REPEAT_WEIGHT = 0.3F;
static const float LEAST_RESIZING = 1.35F, MOST_RESIZING = 1.7F;
static const float TRUE_OVERLAP = 0.5F;
static const float TRUE_ERROR = 0.1F, FALSE_ERROR = 0.15F; /* in diameters */
static const float DIAMETER_OF_DIAGONAL = 0.85F;           /* about; a model keeps the diagonal of its box */
static const struct object_options OPTIONS = {{0.3F, 2.5F}, MODALITY_ALL, false, 0, 0};

struct calibration {
    struct scene_folder *table, *rooms;
    struct frame_pool *pool;
    struct inpainter *inpainter;
    struct object_detector *detector;
    struct random random;
    struct examples examples[SCORE_KIND_COUNT];
    struct error error;
};

struct taught {
    int count, ids[MOST_OBJECT_ID];
    struct object_model *models[MOST_OBJECT_ID];
};

static void insist(const struct calibration *job, int status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", job->error.text);
        exit(EXIT_FAILURE);
    }
}

static struct frame *read_frame(struct calibration *job, const struct scene_folder *scene, int index)
{
    struct frame *frame;
    insist(job, scene_folder_read(scene, index % scene_folder_count(scene), job->pool, &frame, &job->error));
    return frame;
}

static struct object_set *make_set(const struct taught *taught)
{
    return object_set_create((const struct object_model *const *)taught->models, taught->count,
                             TEMPLATE_DETECTORS, NULL);
}

static void forget(struct taught *taught, struct object_set *set)
{
    object_set_destroy(set);
    for (int i = 0; i < taught->count; i++)
        object_model_destroy(taught->models[i]);
}

static const struct search *look_for(struct calibration *job, const struct object_set *set,
                                     struct frame *frame, bool with_colour)
{
    struct findings findings = {0};
    frame->has_colour = with_colour;
    inpaint(job->inpainter, frame->depth_mm, frame->camera.width, frame->camera.height, INPAINT_REACH_PX,
            frame->filled_mm);
    object_detector_look(job->detector, frame, &OPTIONS, &findings);
    object_detector_match(job->detector, set, &findings);
    return &job->detector->search;
}

static void note(struct calibration *job, const struct verdict *verdict, bool is_true, float weight)
{
    const struct search *search = &job->detector->search;
    const struct object_model *model = search->set->models[verdict->candidate.model];
    examples_add(&job->examples[score_kind(model, search_modalities(search, model))], verdict->evidence,
                 is_true, weight * (verdict->repeat ? REPEAT_WEIGHT : 1) * (is_true ? 1 : FALSE_COST));
}

/* The rooms have no colour, so they borrow the table's: the objects' own colours, on other shapes. */
static void search_rooms(struct calibration *job, const struct object_set *set, int fold)
{
    for (int i = 0; i < ROOMS_A_SET; i++) {
        struct frame *room = read_frame(
            job, job->rooms, (i * FOLDS + fold) * scene_folder_count(job->rooms) / (FOLDS * ROOMS_A_SET));
        struct frame *table =
            read_frame(job, job->table, (int)random_below(&job->random, scene_folder_count(job->table)));
        memcpy(room->rgb, table->rgb,
               3 * (size_t)min_int((int)camera_pixels(&room->camera), (int)camera_pixels(&table->camera)));
        for (int with_colour = 0; with_colour < 2; with_colour++) {
            const struct search *search = look_for(job, set, room, with_colour);
            for (int k = 0; k < search->verdict_count; k++)
                note(job, &search->verdicts[k], false, ROOM_WEIGHT);
        }
        frame_release(&room);
        frame_release(&table);
    }
}

/* Half of the folds hold out single frames, and half runs of three, as neighbours are often alike. */
static bool is_held_out(int index, int fold)
{
    return (fold < FOLDS / 2 ? index : index / 3) % (FOLDS / 2) == fold % (FOLDS / 2);
}

static void teach_fold(struct calibration *job, int fold, uint8_t *mask, struct taught *taught)
{
    struct lesson lessons[MOST_OBJECT_ID] = {0};
    for (int index = 0; index < scene_folder_count(job->table); index++) {
        struct frame *frame = read_frame(job, job->table, index);
        for (int id = 0; id < MOST_OBJECT_ID && !is_held_out(index, fold); id++) {
            for (int copy = 0; copy < scene_folder_mask_count(job->table, index, id); copy++) {
                insist(job, scene_folder_read_mask(job->table, index, id, copy, &frame->camera, mask,
                                                   &job->error));
                lesson_add_view(&lessons[id], frame, mask, &job->error);
            }
        }
        frame_release(&frame);
    }
    for (int id = 0; id < MOST_OBJECT_ID; id++) {
        taught->ids[taught->count] = id;
        taught->count +=
            object_model_build(&lessons[id], NULL, &taught->models[taught->count], &job->error) == 0;
        lesson_clear(&lessons[id]);
    }
}

static struct kinectd_box2d visible_box(const struct camera *camera, const uint8_t *mask,
                                        const uint16_t *owners)
{
    int left = camera->width, top = camera->height, right = 0, bottom = 0;
    for (int y = 0, i = 0; y < camera->height; y++) {
        for (int x = 0; x < camera->width; x++, i++) {
            if (mask[i] && !owners[i]) {
                left = min_int(left, x);
                top = min_int(top, y);
                right = max_int(right, x + 1);
                bottom = y + 1;
            }
        }
    }
    return (struct kinectd_box2d){left, top, max_int(right - left, 1), max_int(bottom - top, 1)};
}

struct labelled_boxes {
    int count;
    struct {
        int model;
        struct kinectd_box2d box;
    } list[MOST_OBJECT_ID];
};

static void judge_by_boxes(struct calibration *job, const struct search *search,
                           const struct labelled_boxes *truth)
{
    for (const struct verdict *verdict = search->verdicts; verdict < search->verdicts + search->verdict_count;
         verdict++) {
        bool is_true = false;
        for (int i = 0; i < truth->count; i++)
            is_true |= truth->list[i].model == verdict->candidate.model &&
                       box2d_overlap(truth->list[i].box, verdict->support.box2d) >= TRUE_OVERLAP;
        if (!(is_true && verdict->repeat))
            note(job, verdict, is_true, 1);
    }
}

static void study_views(struct calibration *job, int fold, uint8_t *mask, uint16_t *owners)
{
    struct taught taught = {0};
    teach_fold(job, fold, mask, &taught);
    struct object_set *set = make_set(&taught);
    for (int trial = 0; trial < VIEW_ROUNDS * scene_folder_count(job->table); trial++) {
        int index = trial / VIEW_ROUNDS, count = 2 * (trial % VIEW_ROUNDS);
        if (!is_held_out(index, fold))
            continue;
        struct frame *frame = read_frame(job, job->table, index);
        struct mesh meshes[2 * VIEW_ROUNDS];
        struct placed_mesh things[2 * VIEW_ROUNDS];
        struct labelled_boxes truth = {0};
        for (int i = 0; i < count; i++) {
            meshes[i] = thing_invent(&job->random);
            things[i].mesh = &meshes[i];
        }
        staging_compose(frame, things, count, &job->random, owners);
        for (int model = 0; model < taught.count; model++) {
            for (int copy = 0; copy < scene_folder_mask_count(job->table, index, taught.ids[model]) &&
                               truth.count < MOST_OBJECT_ID;
                 copy++) {
                insist(job, scene_folder_read_mask(job->table, index, taught.ids[model], copy, &frame->camera,
                                                   mask, &job->error));
                truth.list[truth.count].model = model;
                truth.list[truth.count++].box = visible_box(&frame->camera, mask, owners);
            }
        }
        judge_by_boxes(job, look_for(job, set, frame, true), &truth);
        judge_by_boxes(job, look_for(job, set, frame, false), &truth);
        for (int i = 0; i < count; i++)
            mesh_clear(&meshes[i]);
        frame_release(&frame);
    }
    search_rooms(job, set, fold);
    forget(&taught, set);
}

/* Whether the mesh, where the verdict puts it, is everywhere this near to the mesh where it stands. */
static bool lies_within(struct skin skin, const struct object_model *model, const struct verdict *verdict,
                        struct pose truth, float diameters)
{
    struct pose motion =
        pose_compose(pose_compose(model->from_mesh_frame, pose_invert(truth)), verdict->box.pose);
    skin.tolerance_m = diameters * model->diameter_m * DIAMETER_OF_DIAGONAL;
    for (int i = 0; i < VIEW_POINTS; i++)
        if (!skin_keeps(&skin, i, &motion, false))
            return false;
    return true;
}

/* The sought things are the models from `first` on. */
static void judge_by_poses(struct calibration *job, const struct search *search, const struct skin *skins,
                           const struct placed_mesh *things, int first)
{
    for (const struct verdict *verdict = search->verdicts; verdict < search->verdicts + search->verdict_count;
         verdict++) {
        int index = verdict->candidate.model, thing = (index - first + THINGS_A_SET) % THINGS_A_SET;
        const struct object_model *model = search->set->models[index];
        if (thing >= SOUGHT_THINGS ||
            !lies_within(skins[index], model, verdict, things[thing].pose, FALSE_ERROR))
            note(job, verdict, false, 1);
        else if (lies_within(skins[index], model, verdict, things[thing].pose, TRUE_ERROR))
            note(job, verdict, true, 1);
    }
}

/* The same product comes in other sizes. */
static struct mesh resized(const struct mesh *mesh, struct random *random)
{
    struct mesh copy = {0};
    float factor = random_between(random, LEAST_RESIZING, MOST_RESIZING);
    factor = random_below(random, 2) ? factor : 1 / factor;
    mesh_append(&copy, mesh, POSE_IDENTITY);
    mesh_scale(&copy, vec3(factor, factor, factor));
    return copy;
}

static void study_meshes(struct calibration *job, int fold, uint16_t *owners)
{
    struct taught taught = {.count = THINGS_A_SET};
    struct lesson lessons[THINGS_A_SET] = {0};
    struct skin skins[THINGS_A_SET];
    for (int i = 0; i < THINGS_A_SET; i++) {
        lessons[i].mesh = thing_invent(&job->random);
        insist(job, object_model_build(&lessons[i], NULL, &taught.models[i], &job->error));
        skins[i] = skin_gather(taught.models[i]);
    }
    struct object_set *set = make_set(&taught);
    for (int scene = 0; scene < SCENES_A_SET; scene++) {
        struct frame *frame = read_frame(job, job->table, fold * SCENES_A_SET + scene);
        struct mesh strange[STRANGE_THINGS];
        struct placed_mesh things[SOUGHT_THINGS + STRANGE_THINGS];
        for (int i = 0; i < SOUGHT_THINGS; i++)
            things[i].mesh = &lessons[(scene + i) % THINGS_A_SET].mesh;
        for (int i = 0; i < STRANGE_THINGS; i++) {
            strange[i] = i > 0 || scene % RESIZED_EVERY
                             ? thing_invent(&job->random)
                             : resized(&lessons[(scene + SOUGHT_THINGS) % THINGS_A_SET].mesh, &job->random);
            things[SOUGHT_THINGS + i].mesh = &strange[i];
        }
        staging_compose(frame, things, COUNT_OF(things), &job->random, owners);
        judge_by_poses(job, look_for(job, set, frame, true), skins, things, scene % THINGS_A_SET);
        judge_by_poses(job, look_for(job, set, frame, false), skins, things, scene % THINGS_A_SET);
        for (int i = 0; i < STRANGE_THINGS; i++)
            mesh_clear(&strange[i]);
        frame_release(&frame);
    }
    search_rooms(job, set, fold);
    for (int i = 0; i < THINGS_A_SET; i++) {
        skin_clear(&skins[i]);
        lesson_clear(&lessons[i]);
    }
    forget(&taught, set);
}

static void print_row(const float values[EVIDENCE_COUNT])
{
    for (int k = 0; k < EVIDENCE_COUNT; k++)
        printf("%s%.2fF", k == 0 ? ", {" : ", ", values[k]);
    printf("}");
}

static void print_weights(const struct calibration *job)
{
    puts("/* Written by tools/calibrate. The rows are in the order of enum score_kind. */\n"
         "#include \"vision/objects/search/score.h\"\n\n"
         "const struct score_weights SCORE_WEIGHTS[SCORE_KIND_COUNT] = {");
    for (int kind = 0; kind < SCORE_KIND_COUNT; kind++) {
        struct score_weights weights = regression_fit(&job->examples[kind]);
        printf("{%.2fF", weights.perfect_odds);
        print_row(weights.costs);
        print_row(weights.usual);
        puts("},");
    }
    puts("};");
}

int main(int argc, char **argv)
{
    static uint8_t mask[CAMERA_MAX_SIDE_PX * CAMERA_MAX_SIDE_PX];
    static uint16_t owners[COUNT_OF(mask)];
    static struct calibration job;
    insist(&job, argc == 3 ? 0 : FAIL(&job.error, 1, "usage: calibrate_objects TABLE_SCENE ROOM_SCENE"));
    insist(&job, scene_folder_open(argv[1], NULL, &job.table, &job.error));
    insist(&job, scene_folder_open(argv[2], NULL, &job.rooms, &job.error));
    insist(&job, scene_folder_find_object(job.table, 1, &job.error));
    job.pool = frame_pool_create();
    job.inpainter = inpainter_create(cpu_best_level());
    job.detector = object_detector_create(cpu_best_level(), NULL);
    for (int fold = 0; fold < FOLDS; fold++) {
        study_views(&job, fold, mask, owners);
        study_meshes(&job, fold, owners);
    }
    print_weights(&job);
    return EXIT_SUCCESS;
}
