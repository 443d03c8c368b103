#include "board.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct board *board;

static int (*true_clock_gettime)(clockid_t, struct timespec *);

int board_open(void)
{
    const char *path = getenv("KINECT_EMULATOR_BOARD");
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        err(EXIT_FAILURE, "the emulator cannot open $KINECT_EMULATOR_BOARD");
    return descriptor;
}

__attribute__((constructor)) static void map_board(void)
{
    int descriptor = board_open();
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (board == MAP_FAILED)
        err(EXIT_FAILURE, "the emulator cannot map its board");
    close(descriptor);
    true_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
}

/* Steps the wall clock for this process alone. Other libraries may ask the time before
 * the constructor runs. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (!true_clock_gettime)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    int result = true_clock_gettime(clock_id, tp);
    if (clock_id == CLOCK_REALTIME)
        tp->tv_sec += board->wall_step_s;
    return result;
}
