/* Stages searches whose answers are known, and writes down their hypotheses for scripts/train-verifier:
 *
 *     stage_hypotheses DATA real|views|meshes FIRST_ROUND ROUNDS > ROWS
 *
 * Each round teaches a new set of objects, and searches for it in frames that it was not taught from. */
#include <string.h>

#include "base/memory.h"
#include "tools/verifier/corpus.h"
#include "tools/verifier/things.h"

enum {
    FOLDS = 7,
    DEGRADED_COPIES = 5,
    STRANGERS = 3, /* pasted from the other table */
    ROOMS_A_ROUND = 16,
    CAST_SIZE = 20, /* the first are taught, and the rest are strangers */
    TAUGHT_MESHES = 8,
    TAUGHT_BY_VIEWS = 14,
    SHOTS_A_ROUND = 30,
    LARGE_STRANGERS = 3,
    OTHER_TABLE_SHOTS = 2,
    PACKED_SHOTS = 6,
    PACKED_COPIES = 15,
    FIRST_MESH_IDENTITY = TABLE_COUNT * IDENTITIES_A_SOURCE,
    FIRST_INVENTED_IDENTITY = 1000,
};
static const float UNTAUGHT_SHARE = 0.3F, COLOURLESS_FRAME_SHARE = 0.08F;

static void add_views(struct lesson *lesson, const struct shot *shot, int identity)
{
    size_t pixels = camera_pixels(&shot->frame->camera);
    for (int owner = 1; owner < shot->count; owner++) {
        if (shot->instances[owner].identity != identity)
            continue;
        uint8_t *mask = NEW(uint8_t, pixels);
        for (size_t i = 0; i < pixels; i++)
            mask[i] = shot->owners[i] == owner;
        lesson_add_view(lesson, shot->frame, mask, cpu_best_level(), &(struct error){""});
        free(mask);
    }
}

static void search_degraded(struct corpus *corpus, struct taught *taught, struct shot shot, float harshness,
                            enum trial trial)
{
    shot_degrade(&shot, harshness, &corpus->random);
    shot.frame->has_colour = !random_chance(&corpus->random, COLOURLESS_FRAME_SHARE);
    record_search(corpus, taught, &shot, trial);
}

static void search_rooms(struct corpus *corpus, struct taught *taught)
{
    for (int i = 0; i < ROOMS_A_ROUND; i++) {
        struct shot room = corpus_room(corpus);
        if (i % 3 == 0)
            stage_table(&room, &corpus->random);
        if (i % 4 > 0)
            shot_add_holes(&room, &corpus->random);
        room.frame->has_colour = i % 2;
        record_search(corpus, taught, &room, TRIAL_ROOM);
    }
}

static struct shot random_table_shot(struct corpus *corpus)
{
    const struct table_scene *table = &corpus->tables[random_below(&corpus->random, TABLE_COUNT)];
    return shot_copy(&table->shots[random_below(&corpus->random, table->count)], corpus->pool);
}

/* Scanned meshes, stretched at times, and invented ones. Some strangers are look-alikes of what is taught. */
struct cast {
    struct mesh meshes[CAST_SIZE];
    struct prop props[CAST_SIZE];
};

/* The same product comes in other sizes, and another in the same tin of another height. */
static void make_look_alike(const struct mesh *original, struct random *random, struct mesh *mesh)
{
    float factor = random_between(random, 1.22F, 1.55F),
          scale = random_chance(random, 0.5F) ? factor : 1 / factor;
    int axis = (int)random_below(random, 4);
    mesh_append(mesh, original, POSE_IDENTITY);
    mesh_scale(mesh, axis == 3 ? vec3(scale, scale, scale)
                               : vec3_add(vec3(1, 1, 1), vec3_scale(MAT3_IDENTITY.row[axis], scale - 1)));
    if (random_chance(random, 0.7F))
        thing_paint(mesh, random);
}

static void choose_cast(struct corpus *corpus, int round, int taught_count, struct cast *cast)
{
    const float scanned_share = 0.45F, look_alike_share = 0.35F, stretch = 0.22F;
    struct random *random = &corpus->random;
    int first_scan = (int)random_below(random, corpus->mesh_count),
        stride = 1 + 2 * (int)random_below(random, 3);
    for (int i = 0; i < CAST_SIZE; i++) {
        int identity = FIRST_INVENTED_IDENTITY + round * CAST_SIZE + i,
            scan = (first_scan + i * stride) % corpus->mesh_count;
        struct mesh *mesh = &cast->meshes[i];
        *mesh = (struct mesh){0};
        if (i >= taught_count && i < CAST_SIZE - LARGE_STRANGERS && random_chance(random, look_alike_share)) {
            make_look_alike(&cast->meshes[random_below(random, taught_count)], random, mesh);
        } else if (i < CAST_SIZE - LARGE_STRANGERS && random_chance(random, scanned_share)) {
            identity = FIRST_MESH_IDENTITY + scan;
            mesh_append(mesh, &corpus->meshes[scan], POSE_IDENTITY);
            float scale = random_between(random, 0.9F, 1.4F);
            mesh_scale(mesh, vec3_scale(vec3(expf(stretch * random_normal(random)),
                                             expf(stretch * random_normal(random)), 1),
                                        scale));
        } else {
            *mesh = thing_invent(random);
            /* The last strangers are as large as cartons and monitors, whose faces any box would fit into. */
            float scale = i >= CAST_SIZE - LARGE_STRANGERS ? random_between(random, 1.5F, 2.6F) : 1;
            mesh_scale(mesh, vec3(scale, scale, scale));
        }
        if (!mesh->colours)
            mesh_paint(mesh, MESH_PLAIN_GREY * 0x010101);
        cast->props[i] = prop_create(mesh, identity, random);
    }
}

static void clear_cast(struct cast *cast)
{
    for (int i = 0; i < CAST_SIZE; i++)
        mesh_clear(&cast->meshes[i]);
}

static void stage_some(struct corpus *corpus, const struct cast *cast, int count, float crowding,
                       struct shot *shot)
{
    const int strides[] = {1, 3, 7, 9, 11, 13}; /* prime to CAST_SIZE */
    struct prop props[CAST_SIZE];
    int first = (int)random_below(&corpus->random, CAST_SIZE),
        stride = strides[random_below(&corpus->random, COUNT_OF(strides))];
    for (int i = 0; i < count; i++)
        props[i] = cast->props[(first + i * stride) % CAST_SIZE];
    stage_props(shot, props, count, crowding, &corpus->random);
}

static struct shot stage_shot(struct corpus *corpus, const struct cast *cast, int count, float crowding)
{
    bool is_real_table = random_chance(&corpus->random, 0.45F);
    struct shot shot = is_real_table ? random_table_shot(corpus) : corpus_room(corpus);
    if (!is_real_table)
        stage_table(&shot, &corpus->random);
    stage_some(corpus, cast, count, crowding, &shot);
    return shot;
}

/* Neighbouring frames are often alike, so they are held out together. */
static bool is_held_out(int index, int round)
{
    return (index + round / FOLDS) / 2 % FOLDS == round % FOLDS;
}

static void teach_real(struct corpus *corpus, const struct table_scene *table, int first_identity, int round,
                       struct taught *taught)
{
    float kept_share = round < FOLDS || round % 3 ? 1 : 0.4F; /* of the views */
    for (int identity = first_identity; identity < first_identity + IDENTITIES_A_SOURCE; identity++) {
        struct lesson lesson = {0};
        bool is_taught = round < FOLDS || !random_chance(&corpus->random, UNTAUGHT_SHARE);
        for (int i = 0; i < table->count && is_taught; i++)
            if (!is_held_out(i, round) && random_chance(&corpus->random, kept_share))
                add_views(&lesson, &table->shots[i], identity);
        if (lesson.view_count > 0)
            taught_add(taught, &lesson, identity);
        lesson_clear(&lesson);
    }
}

/* Real colours on real shapes, none of which was taught. */
static void search_other_table(struct corpus *corpus, const struct table_scene *table, struct taught *taught)
{
    for (int i = 0; i < OTHER_TABLE_SHOTS; i++)
        search_degraded(corpus, taught,
                        shot_copy(&table->shots[random_below(&corpus->random, table->count)], corpus->pool),
                        0.4F, TRIAL_ROOM);
}

/* The first rounds hold out each frame once, as it was photographed. */
static void run_real(struct corpus *corpus, int which, int round)
{
    struct random *random = &corpus->random;
    struct table_scene table = {corpus->tables[which].count, NEW(struct shot, corpus->tables[which].count)};
    struct taught taught = {0};
    struct cast cast;
    choose_cast(corpus, round, TAUGHT_BY_VIEWS, &cast);
    for (int i = 0; i < table.count; i++) {
        table.shots[i] = shot_copy(&corpus->tables[which].shots[i], corpus->pool);
        shot_disguise(&table.shots[i], round >= FOLDS && round % 2,
                      round >= FOLDS ? max_int(round % 9 - 3, 0) : 0);
    }
    teach_real(corpus, &table, which * IDENTITIES_A_SOURCE, round, &taught);
    for (int i = 0; i < table.count * (1 + DEGRADED_COPIES); i++) {
        if (!is_held_out(i % table.count, round))
            continue;
        struct shot shot = shot_copy(&table.shots[i % table.count], corpus->pool);
        for (int other = 0; other < table.count && i >= 3 * table.count; other++)
            if (is_held_out(other, round) && other != i % table.count)
                shot_paste(&shot, &table.shots[other],
                           1 + (int)random_below(random, table.shots[other].count - 1));
        const struct table_scene *strangers = &corpus->tables[!which];
        for (int k = 0; k < STRANGERS && i >= 2 * table.count && i % 2; k++) {
            const struct shot *from = &strangers->shots[random_below(random, strangers->count)];
            shot_paste(&shot, from, 1 + (int)random_below(random, from->count - 1));
        }
        if (i >= 4 * table.count)
            stage_some(corpus, &cast, 2 + (int)random_below(random, 5), random_between(random, 0, 1), &shot);
        if (i < table.count)
            record_search(corpus, &taught, &shot, round < FOLDS ? TRIAL_REAL : TRIAL_REAL_DEGRADED);
        else
            search_degraded(corpus, &taught, shot, 0.5F, TRIAL_REAL_DEGRADED);
    }
    search_other_table(corpus, &corpus->tables[!which], &taught);
    search_rooms(corpus, &taught);
    taught_clear(&taught);
    clear_cast(&cast);
    for (int i = 0; i < table.count; i++)
        shot_clear(&table.shots[i]);
    free(table.shots);
}

static void run_staged_views(struct corpus *corpus, int round)
{
    struct taught taught = {0};
    struct lesson lessons[TAUGHT_BY_VIEWS] = {0};
    struct cast cast;
    choose_cast(corpus, round, TAUGHT_BY_VIEWS, &cast);
    for (int i = 0, count = 4 + (int)random_below(&corpus->random, 20); i < count; i++) {
        struct shot shot = stage_shot(corpus, &cast, 9, 0);
        for (int k = 0; k < TAUGHT_BY_VIEWS; k++)
            add_views(&lessons[k], &shot, cast.props[k].identity);
        shot_clear(&shot);
    }
    for (int k = 0; k < TAUGHT_BY_VIEWS; k++) {
        if (lessons[k].view_count > 0)
            taught_add(&taught, &lessons[k], cast.props[k].identity);
        lesson_clear(&lessons[k]);
    }
    for (int i = 0; i < SHOTS_A_ROUND; i++)
        search_degraded(corpus, &taught,
                        stage_shot(corpus, &cast, 10, square(random_between(&corpus->random, 0, 1))), 0.3F,
                        TRIAL_STAGED_VIEWS);
    search_rooms(corpus, &taught);
    taught_clear(&taught);
    clear_cast(&cast);
}

/* Of the taught meshes, the one that fills its box best, as cartons and cans are what gets packed. */
static struct shot stage_packed(struct corpus *corpus, const struct cast *cast, const struct taught *taught)
{
    struct ranked best = {INFINITY, 0};
    struct prop props[PACKED_COPIES];
    for (int i = 0; i < taught->count; i++) {
        const float *size_m = taught->models[i]->ranked_size_m;
        float cost = size_m[0] * size_m[1] / taught->models[i]->most_area_m2 +
                     size_m[0] * random_between(&corpus->random, 0, 5);
        for (int k = 0; k < TAUGHT_MESHES; k++)
            if (cast->props[k].identity == taught->identities[i])
                ranking_insert(&best, 1, 1, (struct ranked){cost, k});
    }
    /* A bare mesh may be of a plain thing, whose seams are all that shows where it ends. */
    struct mesh plain = {0};
    mesh_append(&plain, cast->props[best.item].mesh, POSE_IDENTITY);
    mesh_paint(&plain, (64 + random_below(&corpus->random, 160)) * 0x010101);
    bool is_plain = !taught->models[0]->has_colour && random_chance(&corpus->random, 0.5F);
    for (int i = 0; i < PACKED_COPIES; i++) {
        props[i] = cast->props[best.item];
        props[i].mesh = is_plain ? &plain : props[i].mesh;
    }
    struct shot shot = corpus_room(corpus);
    stage_table(&shot, &corpus->random);
    stage_props(&shot, props, 2 + (int)random_below(&corpus->random, PACKED_COPIES - 1), 0, &corpus->random);
    mesh_clear(&plain);
    return shot;
}

/* Every other round has bare meshes. In the rest, a few have colours that are not the object's. */
static void run_meshes(struct corpus *corpus, int round)
{
    const float miscoloured_share = 0.06F;
    struct taught taught = {0};
    struct cast cast;
    choose_cast(corpus, round, TAUGHT_MESHES, &cast);
    for (int k = 0; k < TAUGHT_MESHES; k++) {
        struct lesson lesson = {0};
        mesh_append(&lesson.mesh, &cast.meshes[k], POSE_IDENTITY);
        if (round % 2)
            mesh_paint(&lesson.mesh, 0);
        else if (random_chance(&corpus->random, miscoloured_share))
            thing_paint(&lesson.mesh, &corpus->random);
        taught_add(&taught, &lesson, cast.props[k].identity);
        lesson_clear(&lesson);
    }
    for (int i = 0; i < SHOTS_A_ROUND; i++)
        search_degraded(corpus, &taught,
                        stage_shot(corpus, &cast, 6 + (int)random_below(&corpus->random, 12),
                                   random_between(&corpus->random, 0.2F, 1)),
                        0.7F, TRIAL_MESH);
    for (int i = 0; i < PACKED_SHOTS; i++)
        search_degraded(corpus, &taught, stage_packed(corpus, &cast, &taught), 0.7F, TRIAL_MESH);
    search_rooms(corpus, &taught);
    taught_clear(&taught);
    clear_cast(&cast);
}

int main(int argc, char **argv)
{
    static struct corpus corpus;
    if (argc != 5) {
        fputs("usage: stage_hypotheses DATA real|views|meshes FIRST_ROUND ROUNDS > ROWS\n", stderr);
        return EXIT_FAILURE;
    }
    corpus_load(&corpus, argv[1]);
    int first = (int)strtol(argv[3], NULL, 10), end = first + (int)strtol(argv[4], NULL, 10);
    for (int round = first; round < end; round++) {
        corpus.random.state = (uint64_t)round << 32 | (uint8_t)argv[2][0];
        for (int table = 0; table < TABLE_COUNT && strcmp(argv[2], "real") == 0; table++)
            run_real(&corpus, table, round);
        if (strcmp(argv[2], "views") == 0)
            run_staged_views(&corpus, round);
        if (strcmp(argv[2], "meshes") == 0)
            run_meshes(&corpus, round);
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
