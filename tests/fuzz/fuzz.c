#include "fuzz.h"

#include <ctype.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "sources/simulator.h"

#define BUNDLE_MARK "\n@@"

const struct fuzz_target *const fuzz_targets[] = {
    &fuzz_recording, &fuzz_cdr,       &fuzz_folder, &fuzz_model,   &fuzz_request, &fuzz_frame,
    &fuzz_settings,  &fuzz_furniture, &fuzz_lesson, &fuzz_message, &fuzz_mesh,    &fuzz_ros1,
    &fuzz_sqlite,    &fuzz_tiff,      &fuzz_labels, NULL};

struct error fuzz_error;
static char *home;

const struct fuzz_target *fuzz_target_named(const char *name)
{
    for (const struct fuzz_target *const *target = fuzz_targets; *target && name; target++)
        if (strcmp((*target)->name, name) == 0)
            return *target;
    fprintf(stderr, "there is no fuzz target '%s'\n", name ? name : "");
    exit(EXIT_FAILURE);
}

static void leave_folder(void)
{
    fuzz_remove(home);
}

void fuzz_enter_folder(void)
{
    const char *parent = getenv("TMPDIR");
    home = memory_format("%s/kdfXXXXXX", parent ? parent : P_tmpdir);
    REQUIRE(mkdtemp(home) && chdir(home) == 0 && atexit(leave_folder) == 0);
    const char *const places[] = {"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        setenv(places[i], home, true);
    unsetenv("NOTIFY_SOCKET");
    fuzz_write("kinectd/kinectd.conf", span_of_text(""));
}

void fuzz_fail(const char *file, int line, const char *claim)
{
    fprintf(stderr, "%s:%d: it is not so that %s (last error: %s)\n", file, line, claim, fuzz_error.text);
    abort();
}

bool fuzz_accepts(int status)
{
    REQUIRE(status >= 0 || fuzz_error.text[0]);
    fuzz_error.text[0] = '\0';
    return status >= 0;
}

struct frame *fuzz_sample_frame(const char *variant, int number)
{
    struct source *source;
    struct frame *frame;
    struct source_options options = {.start_s = (double)number / SIMULATOR_HZ};
    REQUIRE(simulator_open(variant, &options, &source, &fuzz_error) == 0);
    REQUIRE(source->functions->next(source, &frame, &fuzz_error) == 0);
    source_close(source);
    return frame;
}

const struct kinectd_message *fuzz_sample_message(void)
{
    static const struct kinectd_message message = {
        .capture = {.run = "5f0c1e9a",
                    .sensor = "sensor",
                    .frame_id = "optical",
                    .stamp_ns = 1000000000000000000,
                    .camera = {16, 12, 13, 13, 7.5, 5.5},
                    .has_up = true,
                    .up = {0, -1, 0}},
        .has_floor = true,
        .floor = {{0, -1, 0}, 1.2},
        .stage_count = 1,
        .stages = {{"match", 1.5}},
        .count = 1,
        .detections = {{.label = "mug",
                        .score = 0.9,
                        .box2d = {1, 2, 3, 4},
                        .box3d = {{0, 0, 1}, {0.1, 0.1, 0.1}, {0, 0, 0, 1}},
                        .has_pose = true,
                        .pose = {{0, 0, 1}, {0, 0, 0, 1}},
                        .has_fit = true,
                        .track = 7,
                        .smoothed = {{0, 0, 1}, {0, 0, 0, 1}}}}};
    return &message;
}

void fuzz_check_frame(const struct frame *frame)
{
    const float slack = 0.01F;
    REQUIRE(camera_check(&frame->camera, &fuzz_error) == 0);
    REQUIRE(!frame->has_up || fabsf(vec3_length(frame->up) - 1) < slack);
}

/* A name that is taken by a folder, or whose folder is taken by a file, is passed over. */
void fuzz_write(const char *path, struct span contents)
{
    char *folder = memory_format("./%s", path);
    *strrchr(folder, '/') = '\0';
    folder_make(folder, &(struct error){""});
    free(folder);
    FILE *file = fopen(path, "wb");
    if (file && contents.size > 0)
        fwrite(contents.bytes, contents.size, 1, file);
    if (file)
        fclose(file);
}

struct byte_buffer fuzz_read(const char *path)
{
    char *bytes;
    size_t size;
    REQUIRE(file_read(path, INT32_MAX, &bytes, &size, &fuzz_error) == 0);
    return (struct byte_buffer){(uint8_t *)bytes, size, size};
}

static int remove_entry(const char *path, const struct stat *facts __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
    return remove(path);
}

void fuzz_remove(const char *path)
{
    const int most_open_folders = 8;
    nftw(path, remove_entry, most_open_folders, FTW_DEPTH | FTW_PHYS);
}

void bundle_add(struct byte_buffer *bundle, const char *name, struct span contents)
{
    char *line = memory_format(BUNDLE_MARK "%s\n", name);
    buffer_put(bundle, line, strlen(line));
    buffer_put(bundle, contents.bytes, contents.size);
    free(line);
}

bool bundle_take(struct span *bundle, char name[BUNDLE_NAME_BYTES], struct span *contents)
{
    const size_t mark = strlen(BUNDLE_MARK);
    if (bundle->size < mark || memcmp(bundle->bytes, BUNDLE_MARK, mark) != 0)
        return false;
    const uint8_t *at = bundle->bytes + mark, *end = bundle->bytes + bundle->size;
    int length = 0;
    for (bool after_word = false; at < end && *at != '\n' && length < BUNDLE_NAME_BYTES - 1; at++) {
        name[length++] = isalnum(*at) || (after_word && *at && strchr("./-", *at)) ? (char)*at : '_';
        after_word = isalnum(*at);
    }
    name[length] = '\0';
    at += at < end;
    const uint8_t *next = memmem(at, end - at, BUNDLE_MARK, mark);
    *contents = (struct span){at, (next ? next : end) - at};
    *bundle = (struct span){at + contents->size, end - at - contents->size};
    return true;
}
