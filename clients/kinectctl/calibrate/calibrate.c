/* kinectctl calibrate: finds `mount` from a taught object and an arm's poses. */
#include <stdlib.h>
#include <string.h>

#include "clients/kinectctl/calibrate/collect.h"
#include "clients/kinectctl/commands.h"

enum { POSE_DECIMALS = 6, ERROR_DECIMALS = 3 };

static const char *const placement_names[PLACEMENT_COUNT] = {"fixed", "wrist"};

/* `mount` is the pose of the camera's body, which has x forward, y left and z up. */
static const struct rigid BODY_TO_OPTICAL = {.rotation = {{0.5, -0.5, 0.5}, 0.5}};

static bool fits_with_parts_shifted(struct samples samples, int shift, enum placement placement)
{
    for (int i = 0; i < samples.count; i++) {
        double numbers[RIGID_NUMBERS], *parts = numbers + 3;
        rigid_to_numbers(samples.items[i].arm, numbers);
        samples.items[i].arm.rotation =
            rotation_of(parts[shift], parts[(shift + 1) % 4], parts[(shift + 2) % 4], parts[(shift + 3) % 4]);
    }
    return hand_eye_solve(samples.items, samples.count, placement, &(struct hand_eye){0},
                          &(struct error){0}) == 0;
}

/* Tries the commonest mistakes. */
static const char *guess_cause(const struct samples *samples, enum placement placement)
{
    if (fits_with_parts_shifted(*samples, 0,
                                placement == PLACEMENT_FIXED ? PLACEMENT_WRIST : PLACEMENT_FIXED))
        return "they would if fixed and wrist were swapped, or if each were inverted: give the tool's pose "
               "in the base's frame";
    if (fits_with_parts_shifted(*samples, 1, placement))
        return "they would as --pose-format wxyz";
    if (fits_with_parts_shifted(*samples, 3, placement))
        return "they would as --pose-format xyzw";
    return "check --pose-format, that the arm was at rest for each, and that the object did not slip";
}

static void add_pose(cJSON *root, const char *key, struct rigid rigid)
{
    double numbers[RIGID_NUMBERS];
    rigid_to_numbers(rigid, numbers);
    json_add_numbers(root, key, numbers, RIGID_NUMBERS, POSE_DECIMALS);
}

static cJSON *add_errors(cJSON *object, const double errors[ASPECT_COUNT])
{
    json_add_number(object, "mm", errors[ASPECT_POSITION] / MILLIMETRE_M, ERROR_DECIMALS);
    json_add_number(object, "degrees", errors[ASPECT_ORIENTATION] / DEGREE_RAD, ERROR_DECIMALS);
    return object;
}

static void print_json(const struct hand_eye *fit, int count)
{
    cJSON *root = cJSON_CreateObject();
    add_pose(root, "mount", rigid_compose(fit->camera, BODY_TO_OPTICAL));
    add_pose(root, "optical", fit->camera);
    add_pose(root, "object", fit->object);
    add_errors(cJSON_AddObjectToObject(root, "residual"), fit->residual);
    add_errors(cJSON_AddObjectToObject(root, "uncertainty"), fit->uncertainty);
    cJSON *poses = cJSON_AddArrayToObject(root, "poses");
    for (int i = 0; i < count; i++) {
        cJSON *pose = add_errors(cJSON_CreateObject(), fit->errors[i]);
        cJSON_AddBoolToObject(pose, "position_used", !fit->is_outlier[i][ASPECT_POSITION]);
        cJSON_AddBoolToObject(pose, "orientation_used", !fit->is_outlier[i][ASPECT_ORIENTATION]);
        cJSON_AddItemToArray(poses, pose);
    }
    char *text = json_finish(root);
    puts(text ? text : "{}");
    free(text);
}

static void print_errors(const char *subject, const double errors[ASPECT_COUNT])
{
    printf("%s %.1f mm and %.2f degrees\n", subject, errors[ASPECT_POSITION] / MILLIMETRE_M,
           errors[ASPECT_ORIENTATION] / DEGREE_RAD);
}

static void print_text(const struct hand_eye *fit, int count, enum placement placement)
{
    for (int i = 0; i < count; i++) {
        const bool *is_outlier = fit->is_outlier[i];
        if (!is_outlier[ASPECT_POSITION] && !is_outlier[ASPECT_ORIENTATION])
            continue;
        printf("pose %d: %sleft out, ", i + 1,
               !is_outlier[ASPECT_POSITION]      ? "orientation "
               : !is_outlier[ASPECT_ORIENTATION] ? "position "
                                                 : "");
        print_errors("being off by", fit->errors[i]);
    }
    printf("residual of %d poses:", count);
    print_errors("", fit->residual);
    print_errors("uncertainty of the mount:", fit->uncertainty);
    printf("For the settings file, with base-frame naming the arm's %s:\nmount = ",
           placement == PLACEMENT_FIXED ? "base" : "tool");
    pose_text_write(stdout, rigid_compose(fit->camera, BODY_TO_OPTICAL));
    putchar('\n');
}

int run_calibrate(const struct call *call, struct error *error)
{
    enum placement placement = 0;
    while (placement < PLACEMENT_COUNT && strcasecmp(call->operands[0], placement_names[placement]) != 0)
        placement++;
    if (placement == PLACEMENT_COUNT)
        return FAIL(
            error, MISUSE,
            "CAMERA is fixed, if the arm holds the object, or wrist, if it carries the camera; not '%.80s'",
            call->operands[0]);
    struct samples samples = {0};
    int result = collect_samples(call->invocation, call->operands[1], &samples, error);
    if (result < 0)
        return result;
    if (samples.count < HAND_EYE_LEAST_SAMPLES)
        return FAIL(error, ERANGE, "a calibration needs %d poses or more, and has %d%s",
                    HAND_EYE_LEAST_SAMPLES, samples.count,
                    samples.overtaken ? "; others were followed by the next before the object was measured, "
                                        "so let the arm rest longer, or give a list with --poses"
                                      : "");

    struct hand_eye fit;
    struct error fault;
    result = hand_eye_solve(samples.items, samples.count, placement, &fit, &fault);
    if (result == -EINVAL)
        return FAIL(error, EINVAL, "%s; %s", fault.text, guess_cause(&samples, placement));
    if (result < 0)
        return FAIL(error, ERANGE, "%s", fault.text);
    if (call->invocation->options[OPTION_JSON])
        print_json(&fit, samples.count);
    else
        print_text(&fit, samples.count, placement);
    return 0;
}
