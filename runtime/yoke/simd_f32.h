/* Vectors of floats and small integers, as wide as those of simd.h. */
#ifndef YOKE_SIMD_F32_H
#define YOKE_SIMD_F32_H

#include <yoke/simd.h>

#if !defined(YOKE_INTRINSIC) && defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef float yoke_f32 __attribute__((vector_size(YOKE_VECTOR_BYTES)));
typedef int32_t yoke_i32 __attribute__((vector_size(YOKE_VECTOR_BYTES)));
typedef int8_t yoke_i8 __attribute__((vector_size(YOKE_VECTOR_BYTES)));
enum { YOKE_F32_LANES = YOKE_VECTOR_BYTES / sizeof(float) };

/* ---- Moving ---- */

static inline yoke_f32 yoke_f32_splat(float value)
{
    return value - (yoke_f32){ 0 };
}

/* These two touch memory only in the first `count` lanes, from none to all. The others load as 0. */
static inline yoke_f32 yoke_f32_load_first(const float *from, int64_t count)
{
#if defined(YOKE_BUILD_AVX512)
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif defined(YOKE_BUILD_AVX2)
    return _mm256_maskload_ps(from, (__m256i)((yoke_i32){ 0, 1, 2, 3, 4, 5, 6, 7 } < (int32_t)count));
#else
    return (yoke_f32){ count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0,
                       count > 3 ? from[3] : 0 };
#endif
}

static inline void yoke_f32_store_first(float *to, int64_t count, yoke_f32 value)
{
#if defined(YOKE_BUILD_AVX512)
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
#elif defined(YOKE_BUILD_AVX2)
    _mm256_maskstore_ps(to, (__m256i)((yoke_i32){ 0, 1, 2, 3, 4, 5, 6, 7 } < (int32_t)count), value);
#else
    for (int lane = 0; lane < count; lane++)
        to[lane] = value[lane];
#endif
}

/* Keeps the compiler from loading a value again for each use. */
static inline yoke_f32 yoke_f32_in_register(yoke_f32 value)
{
#ifdef YOKE_BUILD_AVX512
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* The lanes of four vectors as one vector of bytes, each clamped to lie from 0 to 255. */
static inline yoke_i8 yoke_i32_pack(const yoke_i32 from[4])
{
#ifdef YOKE_BUILD_AVX512
    const __m512i *v = (const __m512i *)from;
    const __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32(v[0], v[1]), _mm512_packs_epi32(v[2], v[3]));
    return (yoke_i8)_mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
                                             bytes);
#elif defined(YOKE_BUILD_AVX2)
    const __m256i *v = (const __m256i *)from;
    const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]));
    return (yoke_i8)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#elif defined(__SSE2__)
    const __m128i *v = (const __m128i *)from;
    return (yoke_i8)_mm_packus_epi16(_mm_packs_epi32(v[0], v[1]), _mm_packs_epi32(v[2], v[3]));
#else
    yoke_i8 bytes = { 0 };
    for (int lane = 0; lane < YOKE_VECTOR_BYTES; lane++)
        bytes[lane] = (int8_t)yoke_max(0, yoke_min(from[lane / YOKE_F32_LANES][lane % YOKE_F32_LANES], UINT8_MAX));
    return bytes;
#endif
}

/* ---- Masks ---- */

/* Bit i tells whether a and b differ in lane i. */
static inline uint64_t yoke_i8_differing(yoke_i8 a, yoke_i8 b)
{
#ifdef YOKE_BUILD_AVX512
    return _mm512_cmpneq_epi8_mask((__m512i)a, (__m512i)b);
#elif defined(YOKE_BUILD_AVX2)
    return (uint32_t)_mm256_movemask_epi8((__m256i)(a != b));
#elif defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)(a != b));
#else
    uint64_t bits = 0;
    for (int lane = 0; lane < YOKE_VECTOR_BYTES; lane++)
        bits |= (uint64_t)(a[lane] != b[lane]) << lane;
    return bits;
#endif
}

/* Lists first + i for each bit i that is set, and returns the list's new end. It may overwrite 64 entries. */
static inline int32_t *yoke_list_bits(int32_t *end, int32_t first, uint64_t bits)
{
#ifdef YOKE_BUILD_AVX512
    const yoke_i32 lanes = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

    YOKE_UNROLL_FULLY
    for (int i = 0; i < 64; i += 16) {
        const __m512i numbers = (__m512i)(lanes + first + i);
        _mm512_storeu_si512(end, _mm512_mask_compress_epi32(numbers, (__mmask16)(bits >> i), numbers));
        end += __builtin_popcount((uint16_t)(bits >> i));
    }
#else
    for (; bits; bits &= bits - 1)
        *end++ = first + __builtin_ctzll(bits);
#endif
    return end;
}

/* ---- Arithmetic ---- */

/* Adds `term` to the lanes in which a is at most b. */
static inline yoke_i32 yoke_i32_add_if_at_most(yoke_i32 sum, int32_t term, yoke_f32 a, yoke_f32 b)
{
#ifdef YOKE_BUILD_AVX512
    return (yoke_i32)_mm512_mask_add_epi32((__m512i)sum, _mm512_cmp_ps_mask(b, a, _CMP_GE_OQ), (__m512i)sum,
                                           _mm512_set1_epi32(term));
#else
    return sum + ((a <= b) & term);
#endif
}

/* a b + c, which the generic build rounds twice and the others once. */
static inline yoke_f32 yoke_f32_fma(yoke_f32 a, yoke_f32 b, yoke_f32 c)
{
#ifdef YOKE_INTRINSIC
    return YOKE_INTRINSIC(fmadd_ps)(a, b, c);
#else
    return a * b + c;
#endif
}

static inline yoke_f32 yoke_f32_min(yoke_f32 a, yoke_f32 b)
{
#ifdef YOKE_INTRINSIC
    return YOKE_INTRINSIC(min_ps)(a, b);
#elif defined(__SSE2__)
    return _mm_min_ps(a, b);
#else
    return (yoke_f32)(((a < b) & (yoke_i32)a) | (~(a < b) & (yoke_i32)b));
#endif
}

#endif
