"""What this CPU and this build can do. Compiled for the baseline, so it runs anywhere."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define CSG_HAS __builtin_cpu_supports
    #define CSG_AVX2 (CSG_HAS("avx2") && CSG_HAS("fma"))
    #ifdef CSG_CHECKED /* that build runs its 16-lane kernels on AVX2 */
    #define CSG_AVX512 CSG_AVX2
    #else
    #define CSG_AVX512 (CSG_AVX2 && CSG_HAS("avx512dq") && CSG_HAS("avx512bw") && CSG_HAS("avx512vl"))
    #endif
    #else
    #define CSG_AVX2 0
    #define CSG_AVX512 0
    #endif
    #ifdef _OPENMP
    #include <omp.h>
    #define CSG_OPENMP 1
    #define csg_stop_threads() omp_pause_resource_all(omp_pause_soft)
    #else
    #define CSG_OPENMP 0
    #define csg_stop_threads() 0
    #endif
    """
    bint CSG_AVX2, CSG_AVX512, CSG_OPENMP
    int csg_stop_threads()

OPENMP = CSG_OPENMP


def instruction_sets():
    """Those that this CPU runs, slowest first."""
    return ["baseline"] + (["avx2"] if CSG_AVX2 else []) + (["avx512"] if CSG_AVX512 else [])


def stop_threads():
    """End the calling thread's OpenMP workers. A forked child would wait for them for ever."""
    csg_stop_threads()
