/* Cached models are trusted if they carry OBJECT_FEATURE_VERSION. If the bytes that a lesson gives change and
 * the version does not, users go on searching with stale templates. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <libdeflate.h>

#include "base/memory.h"
#include "sources/simulator/props.h"
#include "vision/models/model.h"
#include "vision/render/renderer.h"
#include "vision/render/shapes.h"
#include "vision/teach/teach.h"

/* Change these together, and never the checksum alone. */
enum { PINNED_VERSION = 13 };
static const uint32_t PINNED_CHECKSUM = 0x91baeddb;

enum { WOOD = 0xb08860, PAPER = 0xf0e8d0 };

/* A compiler may leave anything in the padding after a bool. */
static void clear_padding_after(bool *last)
{
    memset(last + 1, 0, -(uintptr_t)(last + 1) % sizeof(int));
}

static uint32_t add_model(uint32_t checksum, struct lesson lesson)
{
    struct object_model *model = NULL;
    assert_int_equal(object_model_build(&lesson, cpu_best_level(), NULL, &model, &(struct error){""}), 0);
    assert_true(model->template_count > 0);
    clear_padding_after(&model->symmetry.declared);
    clear_padding_after(&model->revolution.by_colour);
    for (struct view *view = model->views; view < model->views + model->view_count; view++) {
        clear_padding_after(&view->appearance.has_heading);
        clear_padding_after(&view->has_depth);
    }
    checksum = libdeflate_crc32(checksum, model, object_model_bytes(model));
    object_model_destroy(model);
    lesson_clear(&lesson);
    return checksum;
}

static struct lesson show_on_table(enum prop prop)
{
    struct mesh thing = prop_build(prop), table = {0};
    shape_add_panel(&table, vec3(-1, -1, 0), vec3(2, 0, 0), vec3(0, 2, 0), WOOD);
    struct pose viewer = camera_looking_at(vec3(0.6F, 0.3F, 0.5F), vec3(0, 0, 0), vec3(0, 0, 1));
    struct renderer *renderer = renderer_create();
    const struct rendering *seen =
        render(renderer, &CAMERA_KINECT, (struct placed_mesh[]){{&thing, viewer}, {&table, viewer}}, 2,
               &LIGHTING_FROM_CAMERA);
    size_t pixels = camera_pixels(&CAMERA_KINECT);
    struct taught_view view = {.camera = CAMERA_KINECT,
                               .depth_mm = NEW(uint16_t, pixels),
                               .rgb = memory_copy(seen->rgb, pixels, 3),
                               .mask = NEW(uint8_t, pixels)};
    for (size_t i = 0; i < pixels; i++) {
        view.depth_mm[i] = round_int(seen->depth_m[i] * MM_PER_M);
        view.mask[i] = seen->ids[i] == 1;
    }
    renderer_destroy(renderer);
    mesh_clear(&thing);
    mesh_clear(&table);
    return (struct lesson){.view_count = 1, .views = memory_copy(&view, 1, sizeof view)};
}

static void the_version_changes_with_the_bytes(void **state)
{
    (void)state;
    struct mesh sheet = {0};
    shape_add_panel(&sheet, vec3(0, 0, 0), vec3(0.12F, 0, 0), vec3(0, 0.1F, 0), PAPER);
    uint32_t checksum = add_model(0, (struct lesson){.mesh = prop_build(PROP_MUG)});
    checksum = add_model(checksum, (struct lesson){.mesh = sheet});
    checksum = add_model(checksum, show_on_table(PROP_CARTON));
    if ((int)OBJECT_FEATURE_VERSION != PINNED_VERSION)
        fail_msg("set PINNED_VERSION to %d and PINNED_CHECKSUM to 0x%08x", OBJECT_FEATURE_VERSION, checksum);
    if (checksum != PINNED_CHECKSUM)
        fail_msg("built models have changed (0x%08x): raise OBJECT_FEATURE_VERSION in vision/models/model.h",
                 checksum);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_version_changes_with_the_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
