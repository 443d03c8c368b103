/* kinectlab train: a class of furniture, from meshes and from real rooms without it. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "formats/models/furniture_file.h"
#include "lab/commands.h"
#include "lab/interrupt.h"
#include "lab/train/run.h"
#include "pipeline/models.h"

enum { DEFAULT_VIEWS = 12000, LEAST_VIEWS = 8, MOST_VIEWS = 10000000, LEAST_TESTED_INSTANCES = 5 };

#define LEAST_AVERAGE_PRECISION 0.3F

struct request {
    struct catalogue_options meshes;
    const char *background;
    int seed, views;
    bool replace, from_scratch, without_meshes;
    char *folder;
    struct model_store *store;
};

static enum lesson_mode mode_of(const struct request *request)
{
    return request->replace ? LESSON_REPLACE : LESSON_NEW;
}

/* A new class starts from the shipped network, and shares the shipped basis. */
static int read_shipped(const struct settings *settings, struct furniture_model **model, struct error *error)
{
    struct settings *plain = memory_copy(settings, 1, sizeof *settings);
    plain->models.count = 0;
    struct model_set *set = NULL;
    int status = models_survey(plain, NULL, &set, error);
    for (int i = 0; status == 0 && !*model && i < set->entry_count; i++)
        if (set->entries[i].origin == MODEL_SHIPPED && set->entries[i].kind == MODEL_FURNITURE)
            status = furniture_file_read(set->entries[i].path, model, error);
    if (status == 0 && !*model)
        status =
            FAIL(error, ENOENT, "there is no shipped furniture model to start from; give --from-scratch");
    model_set_release(set);
    free(plain);
    return status;
}

static enum starting_point starting_point(const struct catalogue *catalogue,
                                          const struct furniture_model *model)
{
    if (model->class_count != catalogue->reported_count)
        return model->class_count == 0 ? FROM_SCRATCH : FROM_OTHER_CLASSES;
    for (int index = 0; index < model->class_count; index++)
        if (strcmp(model->classes[index].label, catalogue->classes[index].label) != 0)
            return FROM_OTHER_CLASSES;
    return FROM_SAME_CLASSES;
}

static void name_classes(const struct catalogue *catalogue, struct furniture_model *model)
{
    for (int index = 0; index < model->class_count; index++)
        furniture_class_clear_exemplars(&model->classes[index]);
    model->class_count = catalogue->reported_count;
    for (int index = 0; index < model->class_count; index++)
        memcpy(model->classes[index].label, catalogue->classes[index].label, KINECTD_LABEL_BYTES);
}

static int check_metrics(const struct furniture_model *model, const struct class_metrics *metrics,
                         struct error *error)
{
    for (int index = 0; index < model->class_count; index++) {
        const char *label = model->classes[index].label;
        if (metrics[index].instance_count < LEAST_TESTED_INSTANCES)
            return FAIL(error, EINVAL,
                        "'%s' was seen only %d times in the self-test, too few to trust it: it needs more "
                        "--views, or meshes that are not so small or thin",
                        label, metrics[index].instance_count);
        if (metrics[index].average_precision < LEAST_AVERAGE_PRECISION)
            return FAIL(error, EINVAL,
                        "'%s' failed its self-test, with an average precision of %.2f where %.2f is needed: "
                        "give more --views, and a background that does not show it",
                        label, metrics[index].average_precision, LEAST_AVERAGE_PRECISION);
    }
    for (int index = 0; index < model->class_count; index++)
        printf("Trained '%s': %d exemplars; on %d held-out instances, average precision %.2f, precision "
               "%.2f, recall %.2f\n",
               model->classes[index].label, model->classes[index].exemplar_count,
               metrics[index].instance_count, metrics[index].average_precision, metrics[index].precision,
               metrics[index].recall);
    return 0;
}

static int save(const struct request *request, const struct catalogue *catalogue,
                const struct furniture_model *model, struct error *error)
{
    struct byte_buffer members = {0};
    for (int index = 0; index < catalogue->class_count && !request->without_meshes; index++)
        for (int i = 0; i < catalogue->classes[index].mesh_count; i++) {
            struct byte_buffer file = catalogue_export(&catalogue->classes[index].meshes[i]);
            char *name = memory_format("meshes/%s/%03d.ply", catalogue->classes[index].label, i);
            *BUFFER_APPEND(&members, struct model_member) =
                (struct model_member){name, file.bytes, file.size, false};
        }
    struct furniture_origin origin = {request->seed, request->views,
                                      BUFFER_ITEMS(&members, struct model_member),
                                      BUFFER_COUNT(&members, struct model_member)};
    const char *label = request->meshes.label;
    char *draft = memory_format("%s/%s.draft", request->folder, label),
         *path = model_store_path(request->store, label);
    int status = furniture_file_write(draft, label, model, &origin, error);
    if (status == 0 && (status = model_store_install(request->store, label, MODEL_FURNITURE, draft,
                                                     mode_of(request), error)) == 0)
        printf("Saved in %s\n", path);
    for (int i = 0; i < origin.mesh_count; i++) {
        free((void *)origin.meshes[i].name);
        free((void *)origin.meshes[i].bytes);
    }
    free(members.bytes);
    free(path);
    free(draft);
    return status;
}

/* Training that goes on with the same classes keeps the newest network beside the one that it makes: a
 * snapshot ensemble. Any other has one network. */
static struct network *network_to_train(const struct training_run *run, struct furniture_model *model)
{
    if (model->network_count > 1) {
        network_destroy(model->networks[0]);
        model->networks[0] = model->networks[--model->network_count];
    }
    if (run->start != FROM_SAME_CLASSES)
        return model->networks[0];
    struct network *copy = model->networks[model->network_count++] = network_create();
    memcpy(copy->weights, model->networks[0]->weights, network_offset(NETWORK_LAYERS) * sizeof(float));
    return copy;
}

static int run_training(const struct request *request, const struct training_run *run,
                        struct furniture_model *model, struct error *error)
{
    name_classes(run->catalogue, model);
    interrupt_catch();
    int status = train_network(run, network_to_train(run, model), error);
    if (status < 0)
        return status;
    if (run->start == FROM_SCRATCH)
        train_basis(run, &model->basis);
    train_exemplars(run, model);
    struct class_metrics metrics[FURNITURE_MOST_CLASSES];
    calibrate_and_validate(run, model, metrics);
    if (interrupt_arrived())
        return FAIL(error, EINTR, TRAINING_STOPPED);
    status = check_metrics(model, metrics, error);
    if (status == 0 && (status = save(request, run->catalogue, model, error)) < 0)
        return status;
    unlink(run->checkpoint_path);
    return status;
}

static int train(const struct request *request, const struct settings *settings, struct error *error)
{
    struct source_options source_options = settings_source_options(settings);
    struct catalogue *catalogue = NULL;
    struct background *background = NULL;
    struct furniture_model *model = request->from_scratch ? furniture_model_create() : NULL;
    int status =
        model_store_check(request->store, request->meshes.label, MODEL_FURNITURE, mode_of(request), error);
    if (status == 0 && (status = catalogue_read(&request->meshes, &catalogue, error)) == 0 && !model)
        status = read_shipped(settings, &model, error);
    if (status == 0 &&
        (status = background_read(request->background, &source_options, catalogue, &background, error)) == 0)
        status = folder_make(request->folder, error);
    if (status == 0) {
        char *checkpoint_path = memory_format("%s/%s.training", request->folder, request->meshes.label);
        struct training_run run = {.catalogue = catalogue,
                                   .background = background,
                                   .seed = request->seed,
                                   .views = request->views,
                                   .start = starting_point(catalogue, model),
                                   .level = settings->kernels,
                                   .workers = workers_create(settings->threads),
                                   .checkpoint_path = checkpoint_path};
        status = run_training(request, &run, model, error);
        workers_destroy(run.workers);
        free(checkpoint_path);
    }
    furniture_model_destroy(model);
    background_destroy(background);
    catalogue_destroy(catalogue);
    return status;
}

int lab_train(int argc, char **argv, struct error *error)
{
    struct request request = {.meshes.units = "m", .seed = 1, .views = DEFAULT_VIEWS};
    const struct command_option options[] = {
        {"meshes", "DIR",
         "PLY, OBJ, STL or glTF files of the class, or a folder of them for each of several classes",
         .text = &request.meshes.folder},
        {"background", "SOURCE", "rooms that do not show the class", .text = &request.background},
        {"units", "UNIT", "of the meshes: m, cm, mm or in (default m)", .text = &request.meshes.units},
        {"up", "AXIS", "y, with the front at +z (default), or z, with the front at -y",
         .text = &request.meshes.up},
        {"rival", "NAME", "a folder in --meshes of look-alikes, which are never reported",
         .text = &request.meshes.rival},
        {"views", "N", "how many views to learn from (default 12000)", .integer = &request.views,
         .least = LEAST_VIEWS, .most = MOST_VIEWS},
        {"seed", "N", "for every random choice (default 1)", .integer = &request.seed, .least = 0,
         .most = INT32_MAX},
        {"from-scratch", NULL, "do not start from the shipped model", .flag = &request.from_scratch},
        {"without-meshes", NULL, "keep no copy of the meshes in the model", .flag = &request.without_meshes},
        {"replace", NULL, "move the label's earlier model to the trash", .flag = &request.replace},
        {0},
    };
    const struct command_line line = {"kinectlab train CLASS --meshes DIR --background SOURCE [OPTIONS]",
                                      "Trains a class of furniture. The model goes to the last --models "
                                      "folder, or else to the state folder.\n"
                                      "If it is stopped, the same command resumes.",
                                      options,
                                      {&request.meshes.label}};
    struct settings *settings;
    int status = settings_from_command_line(&line, SETTINGS_MODELS | SETTINGS_SOURCE, NULL, argc, argv,
                                            &settings, error);
    if (status < 0)
        return status;
    request.folder = settings_lesson_folder(settings);
    if (!request.meshes.folder || !request.background)
        status = FAIL(error, EINVAL, "give --meshes DIR and --background SOURCE; see --help");
    else if ((status = models_open_store(settings, &request.store, error)) == 0)
        status = train(&request, settings, error);
    model_store_destroy(request.store);
    free(request.folder);
    free(settings);
    return status;
}
