/* kinectlab learn: teaches an object from a mesh, from masks, or from frames that show it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "formats/folders/scene_folder.h"
#include "lab/commands.h"
#include "lab/interrupt.h"
#include "lab/mesh/teaching.h"
#include "lab/progress.h"
#include "pipeline/models.h"
#include "pipeline/settings.h"
#include "vision/teach/showing.h"

enum { NO_OBJECT = -1 };

struct request {
    const char *label, *mesh, *units, *symmetry, *from, *box;
    int object_id;
    bool add, replace, ignores_colour;
};

static int take_mesh(const struct request *request, struct lesson *lesson, struct error *error)
{
    double orders[3];
    int status;
    if (request->symmetry && ((status = option_numbers(request->symmetry, 3, orders, error)) < 0 ||
                              (status = lesson_declare_symmetry(&lesson->symmetry, orders, error)) < 0)) {
        error_prefix(error, "--symmetry");
        return status;
    }
    return mesh_read_for_teaching(request->mesh, request->units, request->ignores_colour, &lesson->mesh,
                                  error);
}

/* One bad mask among many is passed over, and named. If all are bad, the last one's fault is the error. */
struct mask_lesson {
    struct scene_folder *scene;
    struct frame_pool *pool;
    enum cpu_level level;
    int object_id, passed_over;
    struct error fault;
};

static int take_frame_masks(struct mask_lesson *job, int index, struct lesson *lesson, struct error *error)
{
    struct frame *frame = NULL;
    int status = scene_folder_read(job->scene, index, job->pool, &frame, error);
    if (status < 0)
        return status;
    uint8_t *mask = NEW(uint8_t, camera_pixels(&frame->camera));
    for (int copy = 0; copy < scene_folder_mask_count(job->scene, index, job->object_id) && status == 0;
         copy++) {
        status = scene_folder_read_mask(job->scene, index, job->object_id, copy, &frame->camera, mask, error);
        if (status == 0 && lesson_add_view(lesson, frame, mask, job->level, &job->fault) < 0) {
            error_prefix(&job->fault, "frame %" PRId64, frame->number);
            job->passed_over++;
        }
    }
    free(mask);
    frame_release(&frame);
    return status;
}

/* A long scene gives more masks than a lesson may hold, so those that are taken are spread over it. */
static int take_all_masks(struct mask_lesson *job, struct lesson *lesson, struct error *error)
{
    int frames = scene_folder_count(job->scene), masks = 0, status = 0;
    for (int i = 0; i < frames; i++)
        masks += scene_folder_mask_count(job->scene, i, job->object_id);
    int stride = masks / (LESSON_MAX_VIEWS / 2) + 1;
    struct progress progress = progress_start("reading masks", frames);
    for (int i = 0, shown = 0; i < frames && status == 0; i++) {
        if (scene_folder_mask_count(job->scene, i, job->object_id) > 0 && shown++ % stride == 0)
            status = take_frame_masks(job, i, lesson, error);
        progress_update(&progress, i + 1);
    }
    progress_clear(&progress);
    if (status == 0 && lesson->view_count == 0)
        return FAIL(error, EINVAL, "%s", job->fault.text);
    if (status == 0 && job->passed_over > 0)
        log_line(LOG_WARNING, "left out %d of the masks, such as in %s", job->passed_over, job->fault.text);
    return status;
}

static int take_masks(const struct request *request, const struct settings *settings, struct lesson *lesson,
                      struct error *error)
{
    struct source_options options = settings_source_options(settings);
    struct mask_lesson job = {
        .pool = frame_pool_create(), .level = settings->kernels, .object_id = request->object_id};
    int status = scene_folder_open(request->from, &options.intrinsics, &job.scene, error);
    if (status == 0 && (status = scene_folder_find_object(job.scene, job.object_id, error)) == 0)
        status = take_all_masks(&job, lesson, error);
    scene_folder_close(job.scene);
    frame_pool_destroy(job.pool);
    return status;
}

static int parse_box(const char *text, struct kinectd_box2d *box, struct error *error)
{
    double numbers[4];
    int status = option_numbers(text, 4, numbers, error);
    for (int i = 0; i < 4 && status == 0; i++)
        if (numbers[i] < (i < 2 ? 0 : 1) || numbers[i] > CAMERA_MAX_SIDE_PX)
            status = FAIL(error, EINVAL, "'%.64s' is no box in a picture", text);
    if (status < 0)
        error_prefix(error, "--box");
    else
        *box = (struct kinectd_box2d){(int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3]};
    return status;
}

/* A source that has no end is watched for `limit_s`, or until Ctrl-C. */
static int watch(struct source *source, struct showing *showing, double limit_s, struct lesson *lesson,
                 struct error *error)
{
    struct source_status facts;
    source->functions->describe(source, &facts);
    struct progress progress = progress_start("gathering views", facts.frame_count);
    struct error fault = {"the source gave no frames"};
    int64_t done = 0, first_ns = 0,
            limit_ns = facts.frame_count > 0 ? INT64_MAX : (int64_t)(limit_s * NS_PER_S);
    int status = 0;
    interrupt_catch();
    while ((status == 0 || status == -EAGAIN) && !interrupt_arrived() &&
           lesson->view_count < LESSON_MAX_VIEWS) {
        struct frame *frame = NULL;
        if ((status = source->functions->next(source, &frame, error)) < 0)
            continue;
        first_ns = done == 0 ? frame->stamp_ns : first_ns;
        showing_offer(showing, frame, lesson, &fault);
        status = frame->stamp_ns - first_ns >= limit_ns ? -ENODATA : 0;
        frame_release(&frame);
        progress_update(&progress, ++done);
    }
    progress_clear(&progress);
    if (status < 0 && status != -ENODATA && status != -EAGAIN)
        return status;
    if (interrupt_arrived() && !source->paces_itself)
        return FAIL(error, EINTR, "interrupted");
    return lesson->view_count > 0 ? 0 : FAIL(error, EINVAL, "%s", fault.text);
}

static int take_shown(const struct request *request, const struct settings *settings, struct lesson *lesson,
                      struct error *error)
{
    struct source_options options = settings_source_options(settings);
    struct kinectd_box2d box;
    struct source *source = NULL;
    int status = request->box ? parse_box(request->box, &box, error) : 0;
    if (status < 0 || (status = source_open(request->from, &options, &source, error)) < 0)
        return status;
    struct showing *showing = showing_create(request->box ? &box : NULL, settings->kernels);
    status = watch(source, showing, options.end_s > 0 ? options.end_s : settings->learn_s, lesson, error);
    showing_destroy(showing);
    source_close(source);
    return status;
}

static int check_request(const struct request *request, struct error *error)
{
    bool by_mask = request->object_id != NO_OBJECT;
    if (!request->mesh == !request->from)
        return FAIL(error, EINVAL, "give either --mesh FILE or --from SOURCE");
    if (request->mesh && (by_mask || request->box))
        return FAIL(error, EINVAL, "--object and --box go with --from");
    if (request->from && (request->units || request->symmetry || request->ignores_colour))
        return FAIL(error, EINVAL, "--units, --symmetry and --no-colour go with --mesh");
    if (by_mask && request->box)
        return FAIL(error, EINVAL, "give --object or --box, not both");
    if (request->add && request->replace)
        return FAIL(error, EINVAL, "give --add or --replace, not both");
    return 0;
}

static void print_summary(const struct object_model *model, const struct model_store *store)
{
    struct object_summary summary = object_model_summary(model);
    struct vec3 size_mm = vec3_scale(summary.size_m, MM_PER_M);
    const int *order = summary.symmetry.order;
    char *path = model_store_path(store, summary.label);
    printf("Taught '%s': %.0f x %.0f x %.0f mm, %s colour, %d templates from %d %s", summary.label, size_mm.x,
           size_mm.y, size_mm.z, summary.has_colour ? "with" : "without", summary.template_count,
           summary.view_count, summary.view_count == 1 ? "view" : "views");
    if (summary.from_mesh)
        printf(" of the mesh, symmetry %d,%d,%d", order[0], order[1], order[2]);
    printf("\nSaved in %s\n", path);
    free(path);
}

static int learn(const struct request *request, const struct settings *settings,
                 const struct model_store *store, struct lesson *lesson, struct error *error)
{
    enum lesson_mode mode = request->add ? LESSON_ADD : request->replace ? LESSON_REPLACE : LESSON_NEW;
    int status = check_request(request, error);
    if (status < 0 || (status = model_store_check(store, request->label, MODEL_OBJECT, mode, error)) < 0)
        return status;
    memccpy(lesson->label, request->label, 0, sizeof lesson->label - 1);
    status = request->mesh                     ? take_mesh(request, lesson, error)
             : request->object_id != NO_OBJECT ? take_masks(request, settings, lesson, error)
                                               : take_shown(request, settings, lesson, error);
    if (status < 0)
        return status;
    struct workers *workers = workers_create(settings->threads);
    struct object_model *model = NULL;
    struct error warning;
    status = model_store_teach(store, lesson, mode, workers, &model, &warning, error);
    if (status == 0 && *warning.text)
        log_line(LOG_WARNING, "%s", warning.text);
    int left_out = status == 0 ? lesson->view_count - object_model_summary(model).view_count : 0;
    if (left_out > 0)
        log_line(LOG_WARNING,
                 "left out %d of the views, which show too little or are unlike the rest in size", left_out);
    if (status == 0)
        print_summary(model, store);
    object_model_destroy(model);
    workers_destroy(workers);
    return status;
}

int lab_learn(int argc, char **argv, struct error *error)
{
    struct request request = {.object_id = NO_OBJECT};
    const struct command_option options[] = {
        {"mesh", "FILE", "teach from a mesh or a scan: PLY, OBJ, STL, glTF, COLLADA, PCD and others",
         .text = &request.mesh},
        {"units", "UNIT", "of the mesh: mm, cm, m or in (default: as declared, else mm or m by its size)",
         .text = &request.units},
        {"no-colour", NULL, "teach the mesh's shape alone, as its colours are not the object's",
         .flag = &request.ignores_colour},
        {"symmetry", "X,Y,Z",
         "equal turns about each axis of the mesh: 1 for none, 0 for round (default: found)",
         .text = &request.symmetry},
        {"from", "SOURCE", "teach from frames, taking the object that stands ahead", .text = &request.from},
        {"object", "ID", "take this object's masks in a scene folder", .integer = &request.object_id,
         .least = 0, .most = INT32_MAX},
        {"box", "X,Y,W,H", "take the object that starts in this box", .text = &request.box},
        {"add", NULL, "add the views to the label's model", .flag = &request.add},
        {"replace", NULL, "move the label's earlier model to the trash", .flag = &request.replace},
        {0},
    };
    const struct command_line line = {
        "kinectlab learn NAME (--mesh FILE | --from SOURCE) [OPTIONS]",
        "Teaches an object. The model goes to the last --models folder, or else to the state folder.",
        options,
        {&request.label}};
    struct settings *settings;
    int status = settings_from_command_line(&line, SETTINGS_MODELS | SETTINGS_SOURCE, NULL, argc, argv,
                                            &settings, error);
    if (status < 0)
        return status;
    struct lesson lesson = {0};
    struct model_store *store = NULL;
    if ((status = models_open_store(settings, &store, error)) == 0)
        status = learn(&request, settings, store, &lesson, error);
    lesson_clear(&lesson);
    model_store_destroy(store);
    free(settings);
    return status;
}
