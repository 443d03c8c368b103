/* The thin layer under every kernel: GCC's vector types at the width of the level being compiled, and the
 * few operations that they cannot name. Only *_kernels.c files include it. */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#define KERNEL_TABLE(name) name##_kernels_avx512
#define X86(operation) _mm512_##operation
#define NATIVE(vector) ((__m512i)(vector))
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define KERNEL_TABLE(name) name##_kernels_avx2
#define X86(operation) _mm256_##operation
#define NATIVE(vector) ((__m256i)(vector))
#elif defined(                                                                                               \
    KERNELS_DOTPROD) /* not the compiler's own macro, which a builder's -mcpu sets for every level */
#define VECTOR_BYTES 16
#define KERNEL_TABLE(name) name##_kernels_dotprod
#else
#define VECTOR_BYTES 16
#define KERNEL_TABLE(name) name##_kernels_baseline
#define X86(operation) _mm_##operation
#define NATIVE(vector) ((__m128i)(vector))
#endif

#ifdef __x86_64__
#include <immintrin.h>
#define BY_MACHINE(x86, neon) (x86)
#else
#include <arm_neon.h>
#define BY_MACHINE(x86, neon) (neon)
#endif

enum {
    LANES_8 = VECTOR_BYTES,
    LANES_16 = VECTOR_BYTES / 2,
    LANES_32 = VECTOR_BYTES / 4,
    LANES_64 = VECTOR_BYTES / 8
};

/* Defines the type NAMEv, with unaligned load_NAME and store_NAME, and
 * select_NAME(mask, if_set, if_clear). */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_VECTOR(name, lane, mask)                                                                      \
    typedef lane name##v __attribute__((vector_size(VECTOR_BYTES)));                                         \
    static inline name##v load_##name(const lane *from)                                                      \
    {                                                                                                        \
        name##v vector;                                                                                      \
        memcpy(&vector, from, sizeof vector);                                                                \
        return vector;                                                                                       \
    }                                                                                                        \
    static inline void store_##name(lane *to, name##v vector)                                                \
    {                                                                                                        \
        memcpy(to, &vector, sizeof vector);                                                                  \
    }                                                                                                        \
    static inline name##v splat_##name(lane value)                                                           \
    {                                                                                                        \
        return value - (name##v){0};                                                                         \
    }                                                                                                        \
    static inline name##v select_##name(mask chosen, name##v if_set, name##v if_clear)                       \
    {                                                                                                        \
        return (name##v)((chosen & (mask)if_set) | (~chosen & (mask)if_clear));                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_VECTOR(i8, int8_t, i8v)
DEFINE_VECTOR(u8, uint8_t, i8v)
DEFINE_VECTOR(i16, int16_t, i16v)
DEFINE_VECTOR(u16, uint16_t, i16v)
DEFINE_VECTOR(i32, int32_t, i32v)
DEFINE_VECTOR(u64, uint64_t, i32v)
DEFINE_VECTOR(f32, float, i32v)

/* Defines an operation that is one instruction on either machine. */
#define DEFINE_LANEWISE(name, type, x86, neon)                                                               \
    static inline type name(type a, type b)                                                                  \
    {                                                                                                        \
        return (type)BY_MACHINE(X86(x86)(NATIVE(a), NATIVE(b)), neon(a, b));                                 \
    }

DEFINE_LANEWISE(min_u8, u8v, min_epu8, vminq_u8)
DEFINE_LANEWISE(max_u8, u8v, max_epu8, vmaxq_u8)
DEFINE_LANEWISE(add_saturated_u8, u8v, adds_epu8, vqaddq_u8)

static inline f32v abs_f32(f32v a)
{
    return (f32v)((i32v)a & INT32_MAX);
}

/* If either is NaN, these give `b`. */
static inline f32v max_f32(f32v a, f32v b)
{
    return BY_MACHINE((f32v)X86(max_ps)(a, b), select_f32(a > b, a, b));
}

static inline f32v min_f32(f32v a, f32v b)
{
    return BY_MACHINE((f32v)X86(min_ps)(a, b), select_f32(a < b, a, b));
}

/* The lanes must not be NaN. */
static inline float largest_f32(f32v a)
{
#if VECTOR_BYTES == 64
    return _mm512_reduce_max_ps(a);
#else
    for (int half = LANES_32 / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            a[lane] = a[lane] > a[lane + half] ? a[lane] : a[lane + half];
    return a[0];
#endif
}

static inline f32v to_f32(i32v a)
{
    return __builtin_convertvector(a, f32v);
}

/* Rounds towards zero. The values must fit. */
static inline i32v to_i32(f32v a)
{
    return __builtin_convertvector(a, i32v);
}

/* Bit i is the top bit of byte i. */
static inline uint64_t top_bits(i8v a)
{
#if VECTOR_BYTES == 64
    return _mm512_movepi8_mask(NATIVE(a));
#elif defined(__x86_64__)
    return (uint32_t)X86(movemask_epi8)(NATIVE(a));
#else
    u8v bits = (u8v)(a >> 7) & (u8v){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
#endif
}

/* In each group of 16 bytes, every byte moves down one place and the first becomes the last. */
static inline u8v rotate_sixteens(u8v a)
{
#if VECTOR_BYTES > 16
    return (u8v)X86(alignr_epi8)(NATIVE(a), NATIVE(a), 1);
#else
    return (u8v)BY_MACHINE(_mm_srli_si128(NATIVE(a), 1) | _mm_slli_si128(NATIVE(a), 15), vextq_u8(a, a, 1));
#endif
}

/* Each 64-bit lane is the sum of its eight bytes. */
static inline u64v sum_octets(u8v a)
{
    return (u64v)BY_MACHINE(X86(sad_epu8)(NATIVE(a), NATIVE((u8v){0})),
                            vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(a))));
}

/* Each 32-bit lane is the sum of the products of its two 16-bit lanes. */
static inline i32v dot_pairs(i16v a, i16v b)
{
    return (i32v)BY_MACHINE(X86(madd_epi16)(NATIVE(a), NATIVE(b)),
                            vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)));
}

/* Adds to each 32-bit lane the products of its four bytes. `a` must be below 128, so that AVX2 is exact. */
static inline i32v add_dot_quads(i32v sums, u8v a, i8v b)
{
#if VECTOR_BYTES == 64
    return (i32v)_mm512_dpbusd_epi32(NATIVE(sums), NATIVE(a), NATIVE(b));
#elif VECTOR_BYTES == 32
    return sums + dot_pairs((i16v)_mm256_maddubs_epi16(NATIVE(a), NATIVE(b)), splat_i16(1));
#elif defined(__x86_64__)
    return sums + dot_pairs((i16v)a & 0xff, (i16v)((u16v)b << 8) >> 8) +
           dot_pairs((i16v)a >> 8, (i16v)b >> 8);
#elif defined(KERNELS_DOTPROD)
    return vdotq_s32(sums, (i8v)a, b);
#else
    i16v low = vmull_s8(vget_low_s8((i8v)a), vget_low_s8(b)), high = vmull_high_s8((i8v)a, b);
    return vpadalq_s16(sums, vpaddq_s16(low, high));
#endif
}

/* The same, with one quad of bytes in every lane of `a`. */
static inline i32v add_dot_one_quad(i32v sums, const uint8_t *a, i8v b)
{
    uint32_t quad;
    memcpy(&quad, a, sizeof quad);
#ifdef KERNELS_DOTPROD
    return vdotq_lane_s32(sums, b, vcreate_s8(quad), 0);
#else
    return add_dot_quads(sums, (u8v)splat_i32((int32_t)quad), b);
#endif
}

static inline int32_t sum_i32(i32v a)
{
    int32_t sum = 0;
    for (int lane = 0; lane < LANES_32; lane++)
        sum += a[lane];
    return sum;
}

/* Defines load_NARROW_as_WIDE, and store_WIDE_as_NARROW, which keeps each lane's low bits. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_WIDENING(narrow, lane, wide, lanes)                                                           \
    typedef lane narrow##_for_##wide __attribute__((vector_size((lanes) * sizeof(lane))));                   \
    static inline wide##v load_##narrow##_as_##wide(const lane *from)                                        \
    {                                                                                                        \
        narrow##_for_##wide vector;                                                                          \
        memcpy(&vector, from, sizeof vector);                                                                \
        return __builtin_convertvector(vector, wide##v);                                                     \
    }                                                                                                        \
    static inline void store_##wide##_as_##narrow(lane *to, wide##v vector)                                  \
    {                                                                                                        \
        narrow##_for_##wide narrowed = __builtin_convertvector(vector, narrow##_for_##wide);                 \
        memcpy(to, &narrowed, sizeof narrowed);                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_WIDENING(u8, uint8_t, i16, LANES_16)
DEFINE_WIDENING(u16, uint16_t, i32, LANES_32)
