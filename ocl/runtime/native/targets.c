/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/native/targets.h"

#ifdef __arm__
#include <sys/auxv.h>
#endif

#include "ocl/runtime/programs.h"

/* The vector width of target @name, or 0 if this CPU does not run it. */
static guint
probe (const gchar *name)
{
#ifdef __x86_64__
  gboolean avx2 = __builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma") &&
      __builtin_cpu_supports ("bmi2");
  gboolean avx512 = avx2 && __builtin_cpu_supports ("avx512f") &&
      __builtin_cpu_supports ("avx512bw") && __builtin_cpu_supports ("avx512dq") &&
      __builtin_cpu_supports ("avx512vl");

  if (g_str_equal (name, "avx512"))
    return avx512 ? 16 : 0;
  if (g_str_equal (name, "avx2"))
    return avx2 ? 8 : 0;
#elif defined(__arm__)
  if (g_str_equal (name, "neon"))
    return (getauxval (AT_HWCAP) & HWCAP_ARM_NEON) != 0 ? 4 : 0;
#endif
  return 4;
}

gboolean
ocl_native_choose_target (guint max_width, OclNativeTarget *target)
{
  for (guint i = 0; ocl_native_targets[i] != NULL; i++) {
    guint width = probe (ocl_native_targets[i]);

    if (width != 0 && width <= max_width) {
      *target = (OclNativeTarget){ i, ocl_native_targets[i], width };
      return TRUE;
    }
  }
  return FALSE;
}
