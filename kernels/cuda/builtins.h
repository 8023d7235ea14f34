/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCL C's built-in functions for kernels that are compiled to PTX, for device=cuda. Most are
 * those of device=native; this adds what only a GPU has. */
#pragma once

#include <opencl-c-base.h> /* clang's: types, constants and as_type() */

#define PTX_INLINE static inline __attribute__ ((always_inline, unused))
#define asm __asm__

/* A `-D` option that is only known at run time. ocl/runtime/cuda/ptx.c writes its value into the
 * PTX, so the driver's compiler sees a constant. */
#define LATE_OPTION(name) \
  ({ \
    int late_value; \
    __asm__("mov.s32 %0, OCL_OPTION_" #name ";" : "=r"(late_value)); \
    late_value; \
  })

PTX_INLINE float
ptx_exp2 (float x)
{
  return __nvvm_ex2_approx_ftz_f (x);
}

#include "kernels/cuda/libm.h"
#define LIBM(name) ptx_##name
#define MINIMUM __builtin_elementwise_min
#define MAXIMUM __builtin_elementwise_max
#define MINIMUM_NUMBER MINIMUM
#define MAXIMUM_NUMBER MAXIMUM
#include "kernels/native/overloads.h"

#define native_exp(x) exp2 ((x) *M_LOG2E_F)

/* clang-format off */

#define SPECIAL_REGISTER(name, axis) \
  (uint) ((axis) == 0 ? __nvvm_read_ptx_sreg_##name##_x () \
      : (axis) == 1 ? __nvvm_read_ptx_sreg_##name##_y () : __nvvm_read_ptx_sreg_##name##_z ())

BUILTIN size_t get_local_id (uint axis) { return SPECIAL_REGISTER (tid, axis); }
BUILTIN size_t get_local_size (uint axis) { return SPECIAL_REGISTER (ntid, axis); }

/* CUDA takes fewer groups along y than OpenCL does, so a launch may be one band of a range. Every
 * kernel gets a last parameter that says which: see OclCudaLaunch. */
#define BAND(offset) \
  ({ \
    uint groups; \
    __asm__ ("ld.param.u32 %0, [ocl_band+" #offset "];" : "=r"(groups)); \
    groups; \
  })

BUILTIN size_t get_group_id (uint axis)
{
  return SPECIAL_REGISTER (ctaid, axis) + (axis == 1 ? BAND (0) : 0);
}
BUILTIN size_t get_num_groups (uint axis)
{
  return axis == 1 ? BAND (4) : SPECIAL_REGISTER (nctaid, axis);
}
BUILTIN size_t get_global_size (uint axis) { return get_num_groups (axis) * get_local_size (axis); }
BUILTIN size_t get_global_id (uint axis)
{
  return (uint) (get_group_id (axis) * get_local_size (axis) + get_local_id (axis));
}

/* LLVM 14 takes the intrinsic to leave alone any local array whose address stays in the kernel, and
 * would keep its values across it. The empty statements say otherwise. */
BUILTIN void barrier (uint fences)
{
  __asm__ volatile ("" ::: "memory");
  __syncthreads ();
  __asm__ volatile ("" ::: "memory");
}

/* A vector that is only aligned as its elements are is moved one element at a time. */
#define DEFINE_IN_SPACE(T, SPACE, N) \
  BUILTIN T##N vload##N (size_t index, SPACE const T *p) \
  { \
    return *(SPACE const unaligned_##T##N *) (p + index * N); \
  } \
  BUILTIN void vstore##N (T##N value, size_t index, SPACE T *p) \
  { \
    *(SPACE unaligned_##T##N *) (p + index * N) = value; \
  }
#define DEFINE_IN_SPACES(T, I, N) DEFINE_IN_SPACE (T, global, N) DEFINE_IN_SPACE (T, local, N)
FOR_TYPES (FOR_VECTORS, DEFINE_IN_SPACES)

/* clang-format on */

BUILTIN float
vload_half (size_t index, global const half *p)
{
  float value;

  __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(((global const ushort *) p)[index]));
  return value;
}

BUILTIN void
vstore_half_rte (float value, size_t index, global half *p)
{
  ushort bits;

  __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  ((global ushort *) p)[index] = bits;
}
