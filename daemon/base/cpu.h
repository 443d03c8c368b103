/* Vector levels, and the choice of kernels at run time.
 *
 * A module NAME declares `struct NAME_kernels`, a table of functions, and DECLARE_KERNELS(NAME).
 * NAME_reference.c defines the result in plain C, as NAME_kernels_reference. NAME_kernels.c is written over
 * base/vector.h, compiled once for each level, and defines KERNEL_TABLE(NAME). All give the same bits.
 * A stage that needs no vector types is compiled for each level where it stands, by COMPILE_FOR_LEVELS. */
#pragma once

#ifdef __x86_64__
enum cpu_level { CPU_REFERENCE, CPU_BASELINE, CPU_AVX2, CPU_AVX512, CPU_LEVEL_COUNT };
#define EACH_KERNEL_TABLE(prefix) prefix##_reference, prefix##_baseline, prefix##_avx2, prefix##_avx512
#else
enum cpu_level { CPU_REFERENCE, CPU_BASELINE, CPU_DOTPROD, CPU_LEVEL_COUNT };
#define EACH_KERNEL_TABLE(prefix) prefix##_reference, prefix##_baseline, prefix##_dotprod
#endif

/* Also defines NAME_kernels_for(level). */
#define DECLARE_KERNELS(name)                                                                                \
    extern const struct name##_kernels EACH_KERNEL_TABLE(name##_kernels);                                    \
    static inline const struct name##_kernels *name##_kernels_for(enum cpu_level level)                      \
    {                                                                                                        \
        return (const struct name##_kernels *[]){EACH_KERNEL_TABLE(&name##_kernels)}[level];                 \
    }

/* For plain C whose loops the compiler turns into vectors. Defines NAME_by_level[], the static function NAME
 * compiled for each level, with all that it calls in its file. AArch64's levels differ only in an instruction
 * that such code does not use. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and lists
#ifdef __x86_64__
#define COMPILE_FOR_LEVELS(type, name, parameters, arguments)                                                \
    __attribute__((flatten, target("avx2"))) static type name##_avx2 parameters                              \
    {                                                                                                        \
        return name arguments;                                                                               \
    }                                                                                                        \
    __attribute__((flatten,                                                                                  \
                   target("avx512bw,avx512vl,avx512dq,avx512vnni"))) static type name##_avx512 parameters    \
    {                                                                                                        \
        return name arguments;                                                                               \
    }                                                                                                        \
    static type(*const name##_by_level[]) parameters = {name, name, name##_avx2, name##_avx512};
#else
#define COMPILE_FOR_LEVELS(type, name, parameters, arguments)                                                \
    static type(*const name##_by_level[]) parameters = {name, name, name};
#endif
// NOLINTEND(bugprone-macro-parentheses)

/* Every level up to this one runs on this machine. */
enum cpu_level cpu_best_level(void);

/* "reference", then "sse2", "avx2" and "avx512" on x86-64, or "neon" and "dotprod" on AArch64. */
const char *cpu_level_name(enum cpu_level level);
