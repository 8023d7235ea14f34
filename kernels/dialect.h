/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The dialect of every kernel. This file is put in front of each program.
 *
 * A program is one file, and its suffix names its family:
 *
 *   NAME.cl      portable: OpenCL C 1.1 that runs on the smallest embedded profile
 *   NAME.cpu.cl  tuned for CPUs: explicit vectors, one row or tile per work-item
 *   NAME.gpu.cl  tuned for GPUs: anything that OpenCL C 1.2 and the device offer
 *
 * All programs:
 * - Include other files as "kernels/...", which the build pastes in, each once.
 * - Spell each kernel out as `kernel void name (...)`, with no macro or #if in the signature: the
 *   build reads the signatures, and the runtime checks launches against them.
 * - Take `global` pointers, int, uint, float, and structs of ints and floats by value. Such a
 * struct holds no array of arrays, whose size Rusticl 22.3 gets wrong; the build checks this.
 * - Check their own bounds, as a range is rounded up to whole groups.
 * - Declare helpers INLINE.
 *
 * Portable and CPU programs are also compiled ahead of time, for device=native. So they:
 * - Use no barriers, local memory, atomics, images, 64-bit types or `half` arithmetic.
 * - Take shapes as arguments, 256 bytes at most, and no -D options. A variant is a file that
 * defines a constant and includes a common body.
 * - Call only get_global_id() of the work-item functions, and only in a kernel's own body.
 * - Keep to the built-in functions under kernels/native. A CPU program may also use a
 *   compiler's builtin behind its feature macro, such as __AVX2__, with a plain fallback.
 *
 * OCL_VECTOR_WIDTH is the number of floats in a CPU's register (4, 8 or 16), as in OclDevice, and
 * OCL_NATIVE is defined ahead of time. */

#ifdef OCL_SANITIZED
/* With its checks inlined and unrolled, a kernel would take minutes to compile. */
#define INLINE static inline
#elif __OPENCL_VERSION__ >= 120 && \
        (!defined(__OPENCL_C_VERSION__) || __OPENCL_C_VERSION__ >= 120) || \
    defined(OCL_NATIVE)
#define INLINE static inline __attribute__ ((always_inline))
#elif defined(__clang__)
/* OpenCL C 1.1 has no `static`, and a C99 `inline` alone leaves no definition to link. */
#define INLINE __attribute__ ((always_inline))
#else
#define INLINE
#endif
