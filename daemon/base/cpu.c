#include "base/cpu.h"

#include <sys/auxv.h>

enum cpu_level cpu_best_level(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vnni"))
        return CPU_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return CPU_AVX2;
#else
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
        return CPU_DOTPROD;
#endif
    return CPU_BASELINE;
}

const char *cpu_level_name(enum cpu_level level)
{
#ifdef __x86_64__
    static const char *const names[CPU_LEVEL_COUNT] = {"reference", "sse2", "avx2", "avx512"};
#else
    static const char *const names[CPU_LEVEL_COUNT] = {"reference", "neon", "dotprod"};
#endif
    return names[level];
}
