/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints what the engine would build for some GPUs of Intel and AMD, for .ci/spills to compile.
 * Each line holds a compiler's name for the GPU, a program and its defines, with tabs between them.
 * The portable programs are all listed, since any device may fall back on them. */
#include "tests/ocl/gpus/pose.h"
#include "tests/support/suite.h"

/* The graphs' builder works only inside a test. */
START_TEST (list)
{
  /* Iris Xe, Arc A750 and Radeon RX 6800, as their makers' drivers describe them. */
  static const struct
  {
    const gchar *target, *vendor;
    guint units, group_size;
    gboolean integrated;
  } gpus[] = {
    { "tgllp", "Intel(R) Corporation", 96, 512, TRUE },
    { "dg2-g10", "Intel(R) Corporation", 448, 1024 },
    { "gfx1030", "Advanced Micro Devices, Inc.", 30, 256 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (gpus); i++) {
    const OclDevice gpu = { OCL_DEVICE_GPU, .name = (gchar *) gpus[i].target,
      .vendor = (gchar *) gpus[i].vendor, .unified_memory = gpus[i].integrated, .has_half = TRUE,
      .compute_units = gpus[i].units, .max_group_size = gpus[i].group_size,
      .local_memory = 64 << 10 };
    g_autoptr (GPtrArray) variants = test_gpu_list_variants (&gpu);

    for (guint j = 0; j < variants->len; j++) {
      const TestVariant *variant = variants->pdata[j];

      if (variant->source->family != OCL_FAMILY_PORTABLE)
        g_print ("%s\t%s\t%s\n", gpu.name, variant->source->name, variant->defines);
    }
    for (const OclProgramSource *source = ocl_program_sources; source->name != NULL; source++) {
      if (source->family == OCL_FAMILY_PORTABLE)
        g_print ("%s\t%s\t\n", gpu.name, source->name);
    }
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("list");

  tcase_add_test (cases, list);
  return test_run ("list-variants", cases);
}
