/* Preloaded into a program, this makes the disk under its recordings small, slow or faulty. Only they are
 * written with pwrite and fallocate.
 *
 *     POOR_DISK_BYTES     the size of the disk, which each file has to itself
 *     POOR_DISK_NO_CLAIMS if set, room cannot be set aside, as on many network file systems
 *     POOR_DISK_STALL     writes wait while a file of this name exists
 *     POOR_DISK_BAD_BYTE  a pread that takes in this byte of a file fails */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STALL_POLL_US = 5000 };

static int64_t disk_bytes(void)
{
    const char *text = getenv("POOR_DISK_BYTES");
    return text ? strtoll(text, NULL, 10) : INT64_MAX;
}

static int fail(int code)
{
    errno = code;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    const char *stall = getenv("POOR_DISK_STALL");
    while (stall && access(stall, F_OK) == 0)
        usleep(STALL_POLL_US);
    int64_t room = disk_bytes() - offset;
    if (room <= 0)
        return fail(ENOSPC);
    return syscall(SYS_pwrite64, descriptor, bytes, size < (size_t)room ? size : (size_t)room, offset);
}

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    const char *text = getenv("POOR_DISK_BAD_BYTE");
    int64_t bad = text ? strtoll(text, NULL, 10) : -1;
    return bad >= offset && bad - offset < (int64_t)size
               ? fail(EIO)
               : syscall(SYS_pread64, descriptor, bytes, size, offset);
}

int fallocate(int descriptor __attribute__((unused)), int mode __attribute__((unused)), off_t offset,
              off_t size)
{
    if (getenv("POOR_DISK_NO_CLAIMS"))
        return fail(EOPNOTSUPP);
    return offset + size > disk_bytes() ? fail(ENOSPC) : 0;
}

int fstatvfs(int descriptor, struct statvfs *disk)
{
    struct stat file;
    if (fstat(descriptor, &file) < 0)
        return -1;
    *disk =
        (struct statvfs){.f_frsize = 1, .f_blocks = disk_bytes(), .f_bavail = disk_bytes() - file.st_size};
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
