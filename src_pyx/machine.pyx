"""What this CPU and this build can do. Compiled for the baseline, so it runs anywhere."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #include <cpuid.h>
    #define CSG_HAS __builtin_cpu_supports
    #define CSG_AVX2 (CSG_HAS("avx2") && CSG_HAS("fma"))
    #ifdef CSG_CHECKED /* that build runs its 16-lane kernels on AVX2 */
    #define CSG_AVX512 CSG_AVX2
    #else
    #define CSG_AVX512 (CSG_AVX2 && CSG_HAS("avx512dq") && CSG_HAS("avx512bw") && CSG_HAS("avx512vl"))
    #endif
    #define CSG_AMD __builtin_cpu_is("amd")
    static int csg_has_bfloat16(void) { /* older compilers have no name for it */
        unsigned a, b, c, d;
        return CSG_HAS("avx512vl") && __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a >> 5 & 1);
    }
    #else
    #define CSG_AVX2 0
    #define CSG_AVX512 0
    #define CSG_AMD 0
    #define csg_has_bfloat16() 0
    #endif
    #ifdef _OPENMP
    #include <omp.h>
    #define CSG_OPENMP 1
    #else
    #define CSG_OPENMP 0
    #define omp_get_max_threads() 1
    #define omp_get_num_procs() 1
    #endif
    #if defined(_OPENMP) && !defined(_WIN32) /* which cannot fork */
    #include <dlfcn.h>
    /* Looked up by name, since the OpenMP library in the process may be an older one that another package brought. */
    static int csg_stop_threads(void) {
        int (*pause)(int) = (int (*)(int))dlsym(RTLD_DEFAULT, "omp_pause_resource_all");
        if (pause) pause(1 /* omp_pause_soft */);
        return pause != NULL;
    }
    #else
    #define csg_stop_threads() 1
    #endif
    """
    bint CSG_AVX2, CSG_AVX512, CSG_AMD, CSG_OPENMP
    bint csg_has_bfloat16()
    bint csg_stop_threads()
    int omp_get_max_threads()
    int omp_get_num_procs()

OPENMP = CSG_OPENMP


def instruction_sets():
    """Those that this CPU runs, with the one to use last.

    AMD's cores do a bfloat16 dot product as often as a multiply-add. Intel's do fewer, so there it is not the default.
    """
    sets = ["baseline"] + (["avx2"] if CSG_AVX2 else []) + (["avx512"] if CSG_AVX512 else [])
    if CSG_AVX512 and csg_has_bfloat16():
        sets.insert(len(sets) if CSG_AMD else -1, "avx512bf16")
    return sets


def count_cores():
    """Those in the process's affinity mask, even if OMP_PROC_BIND has since bound this thread to one."""
    return omp_get_num_procs()


def thread_limit():
    """As OMP_NUM_THREADS or threadpoolctl has set it, and otherwise the cores."""
    return omp_get_max_threads()


def stop_threads():
    """End the calling thread's OpenMP workers, for which a forked child would wait for ever. Returns whether it can."""
    return csg_stop_threads()
