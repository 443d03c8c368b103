#include "formats/folders/listed_reader.h"

#include <errno.h>

#include "base/memory.h"
#include "formats/timeline.h"

struct listed_reader {
    struct frame_reader base;
    struct frame_list list;
    struct listed_place {
        int64_t position_ns;
        uint32_t stretch;
    } * places;
    int next;
};

static int next_listed(struct frame_reader *base, struct frame_pool *pool, int64_t end_ns,
                       struct frame **frame, int64_t *position_ns, struct error *error)
{
    struct listed_reader *reader = (struct listed_reader *)base;
    if (reader->next == reader->list.count || reader->places[reader->next].position_ns > end_ns)
        return -ENODATA;
    int index = reader->next++;
    int status = reader->list.read(reader->list.folder, index, pool, frame, error);
    if (status < 0)
        return status;
    (*frame)->stretch = reader->places[index].stretch;
    *position_ns = reader->places[index].position_ns;
    return 0;
}

static void seek_listed(struct frame_reader *base, int64_t position_ns)
{
    struct listed_reader *reader = (struct listed_reader *)base;
    reader->next = 0;
    while (reader->next < reader->list.count && reader->places[reader->next].position_ns < position_ns)
        reader->next++;
}

static void close_listed(struct frame_reader *base)
{
    struct listed_reader *reader = (struct listed_reader *)base;
    reader->list.close(reader->list.folder);
    free(reader->places);
    free(reader);
}

struct frame_reader *listed_reader_create(const struct frame_list *list)
{
    static const struct frame_reader_functions functions = {next_listed, seek_listed, close_listed, NULL};
    struct listed_reader *reader = NEW(struct listed_reader, 1);
    reader->list = *list;
    reader->places = NEW(struct listed_place, list->count);
    struct timeline timeline = {0};
    for (int i = 0; i < list->count; i++) {
        timeline_advance(&timeline, list->stamp_ns(list->folder, i), 0);
        reader->places[i] = (struct listed_place){timeline.now_ns - timeline.first_ns, timeline.breaks};
    }
    reader->base = (struct frame_reader){.functions = &functions,
                                         .kind = list->kind,
                                         .frame_count = list->count,
                                         .duration_ns = reader->places[list->count - 1].position_ns};
    return &reader->base;
}
