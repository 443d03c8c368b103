/* ROS 2 bags in SQLite: a table of topics, and a table of messages in which each row is a block, at the
 * offset of its row id. SQLite reads through the file's bag_input, so it never writes beside a bag, and it
 * sees an unpacked file and a failing disk as the other containers do. */
#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

#include "formats/bags/file.h"
#include "formats/optional_library.h"

#define SQLITE_FUNCTIONS(EACH)                                                                               \
    EACH(sqlite3_bind_int64)                                                                                 \
    EACH(sqlite3_close)                                                                                      \
    EACH(sqlite3_column_blob)                                                                                \
    EACH(sqlite3_column_bytes)                                                                               \
    EACH(sqlite3_column_int64)                                                                               \
    EACH(sqlite3_db_config)                                                                                  \
    EACH(sqlite3_errmsg)                                                                                     \
    EACH(sqlite3_exec)                                                                                       \
    EACH(sqlite3_finalize)                                                                                   \
    EACH(sqlite3_limit)                                                                                      \
    EACH(sqlite3_open_v2)                                                                                    \
    EACH(sqlite3_prepare_v2)                                                                                 \
    EACH(sqlite3_reset)                                                                                      \
    EACH(sqlite3_step) EACH(sqlite3_vfs_find) EACH(sqlite3_vfs_register) EACH(sqlite3_vfs_unregister)

enum {
    PAGE_SIZE_OFFSET = 16,
    LARGEST_PAGE_BYTES = 65536, /* stored as 1 */
    LONGEST_SKIP_ROWS = 1 << 20,
};

struct database {
    struct {
        SQLITE_FUNCTIONS(LIBRARY_POINTER)
    } call;
    sqlite3_vfs file_system;
    char file_system_name[sizeof "bag-0x0123456789abcdef"];
    sqlite3 *connection;
    sqlite3_stmt *find_row, *read_row;
};

struct open_input {
    sqlite3_file base;
    struct bag_input *input;
};

static int read_bytes(sqlite3_file *file, void *to, int size, sqlite3_int64 offset)
{
    struct span bytes = bag_input_read(((struct open_input *)file)->input, offset, size);
    memset((char *)to + bytes.size, 0, size - bytes.size);
    if (bytes.size > 0)
        memcpy(to, bytes.bytes, bytes.size);
    return bytes.size == (size_t)size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

/* SQLite would fill up a page that is cut short with zeros, and give them as part of an image. */
static int size_in_whole_pages(sqlite3_file *file, sqlite3_int64 *size)
{
    struct bag_input *input = ((struct open_input *)file)->input;
    struct byte_cursor field = {.left = bag_input_read(input, PAGE_SIZE_OFFSET, sizeof(uint16_t))};
    uint64_t page_bytes = __builtin_bswap16(take_u16(&field));
    *size = (sqlite3_int64)(input->size - input->size % (page_bytes > 1 ? page_bytes : LARGEST_PAGE_BYTES));
    if ((uint64_t)*size < input->size)
        bag_input_note_cut(input);
    return SQLITE_OK;
}

static int close_nothing(sqlite3_file *file __attribute__((unused)))
{
    return SQLITE_OK;
}

static int lock_nothing(sqlite3_file *file __attribute__((unused)), int level __attribute__((unused)))
{
    return SQLITE_OK;
}

static int know_no_control(sqlite3_file *file __attribute__((unused)), int operation __attribute__((unused)),
                           void *argument __attribute__((unused)))
{
    return SQLITE_NOTFOUND;
}

static int never_change(sqlite3_file *file __attribute__((unused)))
{
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_input(sqlite3_vfs *file_system, const char *name __attribute__((unused)), sqlite3_file *file,
                      int flags, int *granted_flags)
{
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = close_nothing,
                                               .xRead = read_bytes,
                                               .xFileSize = size_in_whole_pages,
                                               .xLock = lock_nothing,
                                               .xUnlock = lock_nothing,
                                               .xFileControl = know_no_control,
                                               .xDeviceCharacteristics = never_change};
    bool is_database = flags & SQLITE_OPEN_MAIN_DB;
    *(struct open_input *)file = (struct open_input){{is_database ? &methods : NULL}, file_system->pAppData};
    if (granted_flags)
        *granted_flags = flags;
    return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

static bool connect_database(struct database *database, struct bag_input *input)
{
    snprintf(database->file_system_name, sizeof database->file_system_name, "bag-%p", (void *)database);
    database->file_system = *database->call.sqlite3_vfs_find(NULL);
    database->file_system.zName = database->file_system_name;
    database->file_system.szOsFile = sizeof(struct open_input);
    database->file_system.pAppData = input;
    database->file_system.xOpen = open_input;
    database->call.sqlite3_vfs_register(&database->file_system, false);
    if (database->call.sqlite3_open_v2("/bag", &database->connection, SQLITE_OPEN_READONLY,
                                       database->file_system_name) != SQLITE_OK)
        return false;
    /* A view could compute for ever. */
    database->call.sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, false, NULL);
    database->call.sqlite3_limit(database->connection, SQLITE_LIMIT_LENGTH, MCAP_MAX_RECORD_BYTES);
    /* Only with this does SQLite read a file that is shorter than its header says. */
    return database->call.sqlite3_exec(database->connection, "PRAGMA writable_schema = ON", NULL, NULL,
                                       NULL) == SQLITE_OK;
}

static bool prepare(const struct database *database, const char *query, sqlite3_stmt **statement)
{
    return database->call.sqlite3_prepare_v2(database->connection, query, -1, statement, NULL) == SQLITE_OK;
}

static struct span column_bytes(const struct database *database, sqlite3_stmt *row, int column)
{
    const uint8_t *bytes = database->call.sqlite3_column_blob(row, column);
    return (struct span){bytes, database->call.sqlite3_column_bytes(row, column)};
}

static bool declare_topics(struct bag_file *file)
{
    const struct database *database = file->state;
    sqlite3_stmt *topics;
    if (!prepare(database,
                 "SELECT id, name, serialization_format, type FROM topics WHERE id BETWEEN 0 AND 65535",
                 &topics))
        return false;
    while (database->call.sqlite3_step(topics) == SQLITE_ROW && !bag_file_is_past_limits(file))
        bag_file_declare(file, database->call.sqlite3_column_int64(topics, 0),
                         column_bytes(database, topics, 1), column_bytes(database, topics, 2),
                         (struct span){0}, column_bytes(database, topics, 3));
    return database->call.sqlite3_finalize(topics) == SQLITE_OK;
}

/* Returns SQLite's code, which is SQLITE_ROW if there is a row. */
static int find_row(const struct database *database, uint64_t offset, uint64_t limit, uint64_t channel_bits,
                    struct bag_place *place, uint16_t *channel_id)
{
    sqlite3_stmt *row = database->find_row;
    database->call.sqlite3_bind_int64(row, 1, (int64_t)offset);
    database->call.sqlite3_bind_int64(row, 2, (int64_t)limit);
    database->call.sqlite3_bind_int64(row, 3, (int64_t)channel_bits);
    int code = database->call.sqlite3_step(row);
    if (code == SQLITE_ROW) {
        uint64_t id = database->call.sqlite3_column_int64(row, 0),
                 ns = database->call.sqlite3_column_int64(row, 1);
        int64_t log_ns = ns < MCAP_LATEST_NS ? (int64_t)ns : MCAP_LATEST_NS;
        *place = (struct bag_place){.offset = id, .end = id + 1, .start_ns = log_ns, .end_ns = log_ns};
        *channel_id = database->call.sqlite3_column_int64(row, 2);
        code = id >= offset && id < limit ? SQLITE_ROW : SQLITE_CORRUPT;
    }
    database->call.sqlite3_reset(row);
    return code;
}

/* After a damaged page, ever longer skips look for the next sound one. */
static bool next_row(struct bag_file *file, uint64_t *offset, uint64_t limit, uint64_t channel_bits,
                     struct bag_place *place, uint16_t *channel_id)
{
    limit = limit < INT64_MAX ? limit : INT64_MAX;
    for (uint64_t skip = 0; skip < LONGEST_SKIP_ROWS && *offset + skip < limit; skip += 1 + skip / 8) {
        int code = find_row(file->state, *offset + skip, limit, channel_bits, place, channel_id);
        if (code == SQLITE_ROW)
            *offset = place->end;
        if (code == SQLITE_ROW || code == SQLITE_DONE)
            return code == SQLITE_ROW;
        bag_input_note(&file->input,
                       (struct bag_damage){0, 0, "rows of its database are damaged or missing"});
    }
    return false;
}

static bool next_block(struct bag_file *file, uint64_t *offset, uint64_t limit, uint64_t channel_bits,
                       struct bag_place *place)
{
    return next_row(file, offset, limit, channel_bits, place, &(uint16_t){0});
}

/* A block is the channel's id, the time and the message. */
static uint64_t unpack_row(struct bag_file *file, const struct bag_place *place, struct byte_buffer *records)
{
    const struct database *database = file->state;
    sqlite3_stmt *row = database->read_row;
    records->size = 0;
    database->call.sqlite3_bind_int64(row, 1, (int64_t)place->offset);
    if (database->call.sqlite3_step(row) == SQLITE_ROW) {
        struct span data = column_bytes(database, row, 1);
        put_u16(records, database->call.sqlite3_column_int64(row, 0));
        put_u64(records, place->start_ns);
        buffer_put(records, data.bytes, data.size);
    } else {
        bag_input_note(&file->input, (struct bag_damage){place->offset, 0, "skipped a damaged message"});
    }
    database->call.sqlite3_reset(row);
    return place->end;
}

static bool take_message(struct byte_cursor *records, struct mcap_message *message)
{
    *message = (struct mcap_message){.channel = take_u16(records) - 1};
    message->log_ns = message->publish_ns = mcap_take_time(records);
    message->data = take_span(records, records->left.size);
    return true;
}

static void note_unmerged_log(struct bag_input *input)
{
    char *path = memory_format("%s-wal", input->path);
    struct stat facts;
    if (stat(path, &facts) == 0 && facts.st_size > 0)
        bag_input_note(input, (struct bag_damage){UINT64_MAX, 0,
                                                  "its last messages are still in its -wal file; 'sqlite3 "
                                                  "FILE \"PRAGMA wal_checkpoint\"' moves them in"});
    free(path);
}

static int read_contents(struct bag_file *file, struct error *error)
{
    struct database *database = file->state = NEW(struct database, 1);
    if (optional_library_load("libsqlite3.so.0", (const char *[]){SQLITE_FUNCTIONS(LIBRARY_NAME) NULL},
                              &database->call, error) < 0) {
        error_prefix(error, "%s", file->input.path);
        return -ENOTSUP;
    }
    note_unmerged_log(&file->input);
    if (!connect_database(database, &file->input) ||
        !prepare(database,
                 "SELECT rowid, timestamp, topic_id FROM messages "
                 "WHERE rowid >= ?1 AND rowid < ?2 AND (?3 >> (topic_id & 63)) & 1 ORDER BY rowid",
                 &database->find_row) ||
        !prepare(database, "SELECT topic_id, data FROM messages WHERE rowid = ?1", &database->read_row) ||
        !declare_topics(file)) {
        const struct byte_buffer *damage = &file->input.damage;
        return FAIL(error, EINVAL, "%s is an SQLite database, but cannot be read as a ROS 2 bag: %s",
                    file->input.path,
                    damage->size > 0 ? BUFFER_ITEMS(damage, struct bag_damage)->reason
                                     : database->call.sqlite3_errmsg(database->connection));
    }
    struct bag_place place;
    uint16_t id;
    for (uint64_t offset = 0; next_row(file, &offset, UINT64_MAX, UINT64_MAX, &place, &id);) {
        struct bag_file_channel *channel = bag_file_channel(file, id);
        if (channel)
            channel->messages++;
        bag_file_add_block(file, &place, bag_channel_bit(id));
    }
    file->is_indexed = true;
    return 0;
}

static void close_database(struct bag_file *file)
{
    struct database *database = file->state;
    if (database->file_system.zName) {
        database->call.sqlite3_finalize(database->find_row);
        database->call.sqlite3_finalize(database->read_row);
        database->call.sqlite3_close(database->connection);
        database->call.sqlite3_vfs_unregister(&database->file_system);
    }
    free(database);
}

const struct bag_container SQLITE_CONTAINER = {
    "ROS 2 bag", "SQLite format 3", 0, read_contents, next_block, unpack_row, take_message, close_database};
