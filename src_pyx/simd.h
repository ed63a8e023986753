/* The SIMD primitives that Cython cannot spell. CSG_LANES (4, 8 or 16) is set by the build. */
#ifndef CSG_SIMD_H
#define CSG_SIMD_H
#include <stdint.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#define CSG_PRIMITIVE static inline __attribute__((always_inline))
typedef float vec __attribute__((vector_size(4 * CSG_LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * CSG_LANES)));
typedef uint32_t uvec __attribute__((vector_size(4 * CSG_LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * CSG_LANES), aligned(4)));

#ifdef __clang__
#define CSG_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define CSG_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

/* Lane lists are written for one quad (four lanes) and repeated across the vector. */
#if CSG_LANES == 4
#define CSG_QUADS(f) f(0)
#elif CSG_LANES == 8
#define CSG_QUADS(f) f(0), f(4)
#else
#define CSG_QUADS(f) f(0), f(4), f(8), f(12)
#endif
#define CSG_EVEN(q) q, q + 2, CSG_LANES + q, CSG_LANES + q + 2
#define CSG_ODD(q) q + 1, q + 3, CSG_LANES + q + 1, CSG_LANES + q + 3

CSG_PRIMITIVE vec load(const float *p) { return *(const unaligned_vec *)p; }
CSG_PRIMITIVE void store(float *p, vec v) { *(unaligned_vec *)p = v; }
CSG_PRIMITIVE vec splat(float x) { return x - (vec){0}; }
CSG_PRIMITIVE vec blend(ivec mask, vec a, vec b) { return (vec)((mask & (ivec)a) | (~mask & (ivec)b)); }
CSG_PRIMITIVE vec if_positive(vec x, vec a, vec b) { return blend(x > 0, a, b); }
CSG_PRIMITIVE vec vabs(vec x) { return (vec)((ivec)x & INT32_MAX); }

/* v, kept in a register. GCC would otherwise load it again for each use. */
CSG_PRIMITIVE vec held(vec v) {
#if (CSG_LANES == 8 && defined(__AVX__)) || defined(__AVX512F__)
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* p, as one address. GCC would otherwise keep an index register for each constant offset from it. */
CSG_PRIMITIVE float *opaque(const float *p) {
    __asm__("" : "+r"(p));
    return (float *)p;
}

/* The greater of a and b in each lane; b if either is NaN. */
CSG_PRIMITIVE vec vmax(vec a, vec b) {
#if CSG_LANES == 16 && defined(__AVX512F__)
    return _mm512_max_ps(a, b);
#elif CSG_LANES == 8 && defined(__AVX__)
    return _mm256_max_ps(a, b);
#else
    return blend(a > b, a, b);
#endif
}

/* Each quad becomes (a0 + a1, a2 + a3, b0 + b1, b2 + b3). */
CSG_PRIMITIVE vec fold(vec a, vec b) {
    return CSG_SHUFFLE(a, b, CSG_QUADS(CSG_EVEN)) + CSG_SHUFFLE(a, b, CSG_QUADS(CSG_ODD));
}

/* p[0:4] = the sum of a's quads, and p[4:8] = the sum of b's. */
CSG_PRIMITIVE void store_quad_sums(float *p, vec a, vec b) {
#if CSG_LANES == 4
    store(p, a);
    store(p + 4, b);
#elif CSG_LANES == 8
    store(p, CSG_SHUFFLE(a, b, 0, 1, 2, 3, 12, 13, 14, 15) + CSG_SHUFFLE(a, b, 4, 5, 6, 7, 8, 9, 10, 11));
#else
    vec c = CSG_SHUFFLE(a, b, 0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23)
          + CSG_SHUFFLE(a, b, 8, 9, 10, 11, 24, 25, 26, 27, 12, 13, 14, 15, 28, 29, 30, 31);
    c += CSG_SHUFFLE(c, c, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
    __builtin_memcpy(p, &c, 8 * sizeof(float));
#endif
}

/* out[k * stride + i] = in[i * CSG_LANES + k], for a square of CSG_LANES. */
#define CSG_LOW(q) q, CSG_LANES + q, q + 1, CSG_LANES + q + 1
#define CSG_HIGH(q) q + 2, CSG_LANES + q + 2, q + 3, CSG_LANES + q + 3
#define CSG_QUAD_PAIR(q) q, q + 1, q + 2, q + 3, CSG_LANES + q, CSG_LANES + q + 1, CSG_LANES + q + 2, CSG_LANES + q + 3
#if CSG_LANES == 16
#define CSG_HALF(q) CSG_QUAD_PAIR(q), CSG_QUAD_PAIR(q + 4)
#elif CSG_LANES == 8
#define CSG_HALF(q) CSG_QUAD_PAIR(q)
#else
#define CSG_HALF(q) 0, 1, 2, 3 /* one quad needs no second stage */
#endif
CSG_PRIMITIVE void transpose(float *out, intptr_t stride, const float *in) {
    enum { QUADS = CSG_LANES / 4 };
    vec v[4][QUADS], w[QUADS];
    _Pragma("GCC unroll 4") for (int q = 0; q < QUADS; q++) { /* within the quads of four rows */
        const float *p = in + 4 * q * CSG_LANES;
        vec a = load(p), b = load(p + CSG_LANES), c = load(p + 2 * CSG_LANES), d = load(p + 3 * CSG_LANES);
        vec ac = CSG_SHUFFLE(a, c, CSG_QUADS(CSG_LOW)), ca = CSG_SHUFFLE(a, c, CSG_QUADS(CSG_HIGH));
        vec bd = CSG_SHUFFLE(b, d, CSG_QUADS(CSG_LOW)), db = CSG_SHUFFLE(b, d, CSG_QUADS(CSG_HIGH));
        v[0][q] = CSG_SHUFFLE(ac, bd, CSG_QUADS(CSG_LOW)), v[1][q] = CSG_SHUFFLE(ac, bd, CSG_QUADS(CSG_HIGH));
        v[2][q] = CSG_SHUFFLE(ca, db, CSG_QUADS(CSG_LOW)), v[3][q] = CSG_SHUFFLE(ca, db, CSG_QUADS(CSG_HIGH));
    }
    _Pragma("GCC unroll 4") for (int k = 0; k < 4; k++) { /* and then the quads themselves */
        for (int size = 1; size < QUADS; size *= 2) {
            for (int q = 0; q < QUADS / 2; q++) {
                w[2 * q] = CSG_SHUFFLE(v[k][q], v[k][q + QUADS / 2], CSG_HALF(0));
                w[2 * q + 1] = CSG_SHUFFLE(v[k][q], v[k][q + QUADS / 2], CSG_HALF(CSG_LANES / 2));
            }
            for (int q = 0; q < QUADS; q++) v[k][q] = w[q];
        }
        for (int q = 0; q < QUADS; q++) store(out + (4 * q + k) * stride, v[k][q]);
    }
}

/* A lane of a product's operand holds CSG_PACK numbers: one float, or two bfloat16 that `dot` sums over.
   `pack` pairs the lanes of two vectors. `narrow` pairs the neighbouring lanes of one, into its first half. */
#if defined(CSG_BFLOAT16) && defined(__AVX512BF16__)
#define CSG_PACK 2
#define CSG_WORDS(q) q, q + 16, q + 1, q + 17, q + 2, q + 18, q + 3, q + 19
typedef int16_t svec __attribute__((vector_size(64)));
CSG_PRIMITIVE vec dot(vec sum, vec a, vec b) { return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b); }
CSG_PRIMITIVE vec narrow(vec a) { return (vec)_mm512_cvtne2ps_pbh(a, a); }
CSG_PRIMITIVE vec pack(vec a, vec b) {
    return (vec)_mm512_permutexvar_epi16((__m512i)(svec){CSG_QUADS(CSG_WORDS)}, (__m512i)_mm512_cvtne2ps_pbh(b, a));
}
#else
#define CSG_PACK 1
CSG_PRIMITIVE vec dot(vec sum, vec a, vec b) { return sum + a * b; }
CSG_PRIMITIVE vec narrow(vec a) { return a; }
CSG_PRIMITIVE vec pack(vec a, vec b) { return (void)b, a; }
#endif

/* Adding 1.5 * 2^23 rounds a float to an integer, and leaves that in its low bits. */
#define CSG_ROUNDER 12582912.0f

/* exp(x) for x <= 0, to float precision down to exp(-80): 2^n times a Taylor series in x - n ln 2. */
CSG_PRIMITIVE vec vexp(vec x) {
    x = vmax(splat(-80.0f), x);
    vec shifted = x * 1.44269504f + CSG_ROUNDER;
    vec n = shifted - CSG_ROUNDER;
    vec r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
    vec r2 = r * r;
    vec tail = (r * (1.0f / 120) + 1.0f / 24) + r2 * (1.0f / 720);
    vec series = (r + 1.0f) + r2 * ((r * (1.0f / 6) + 0.5f) + r2 * tail);
    return series * (vec)(((uvec)shifted + 127) << 23);
}

/* The same to a relative 1e-5, in half the time: enough for a sigmoid. */
CSG_PRIMITIVE vec quick_exp(vec x) {
    x = vmax(splat(-80.0f), x);
    vec shifted = x * 1.44269504f + CSG_ROUNDER;
    vec r = x * 1.44269504f - (shifted - CSG_ROUNDER);
    vec r2 = r * r;
    vec series = (r * 0.69312420f + 1.0f) + r2 * ((r * 0.05590642f + 0.24022099f) + r2 * 0.00958285f);
    return (vec)((uvec)series + ((uvec)shifted << 23));
}

/* log(1 + x) for x from 0 to 1, to a relative 1e-5. */
CSG_PRIMITIVE vec quick_log1p(vec x) {
    vec x2 = x * x;
    return x * ((x * -0.49930289f + 0.99999035f)
                + x2 * ((x * -0.20883446f + 0.32475930f) + x2 * (x * -0.02333614f + 0.09986609f)));
}

/* x86 slows a hundredfold on denormals. Returns the flags to hand to restore_denormals. */
#ifdef __SSE2__
CSG_PRIMITIVE unsigned flush_denormals(void) {
    unsigned flags = _mm_getcsr();
    _mm_setcsr(flags | 0x8040);
    return flags;
}
CSG_PRIMITIVE void restore_denormals(unsigned flags) { _mm_setcsr(flags); }
#else
CSG_PRIMITIVE unsigned flush_denormals(void) { return 0; }
CSG_PRIMITIVE void restore_denormals(unsigned flags) { (void)flags; }
#endif
#endif
