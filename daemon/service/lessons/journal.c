#include "service/lessons/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"

#define JOURNAL_FOLDER "%s/unfinished-lessons"

enum { USER_AND_GROUP = 0660 };

struct journal_entry journal_begin(const char *state_dir, const char *label)
{
    char *folder = memory_format(JOURNAL_FOLDER, state_dir);
    folder_make(folder, &(struct error){""});
    struct journal_entry entry = {.path = memory_format("%s/%s", folder, label)};
    free(folder);
    entry.lock = open(entry.path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, USER_AND_GROUP);
    if (entry.lock >= 0)
        flock(entry.lock, LOCK_SH | LOCK_NB);
    return entry;
}

void journal_end(struct journal_entry *entry, bool settled)
{
    if (settled)
        unlink(entry->path);
    if (entry->lock >= 0)
        close(entry->lock);
    free(entry->path);
}

void journal_report(const char *state_dir, struct jobs *jobs)
{
    char *folder = memory_format(JOURNAL_FOLDER, state_dir);
    struct folder_listing labels;
    folder_list(folder, "", &labels, &(struct error){""}); /* absent until the first lesson */
    for (int i = 0; i < labels.count; i++) {
        struct journal_entry entry = {.path = memory_format("%s/%s", folder, labels.names[i])};
        entry.lock = open(entry.path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
        bool abandoned = entry.lock >= 0 && flock(entry.lock, LOCK_EX | LOCK_NB) == 0;
        if (abandoned)
            jobs_add_failure(jobs, "learn", labels.names[i],
                             "the daemon stopped before the lesson was stored; teach it again");
        journal_end(&entry, abandoned);
    }
    folder_listing_clear(&labels);
    free(folder);
}
