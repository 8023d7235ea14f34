/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* kernels/cuda/variants.ini has what plans ask for, on NVIDIA's GPUs from old to new. */
#include "ocl/check/run.h"
#include "ocl/net/gpu/tile.h"
#include "ocl/runtime/cuda/ptx.h"
#include "tests/ocl/gpus/workloads.h"
#include "tests/support/cuda/stand-in.h"
#include "tests/support/suite.h"

#define POOL "net/gpu/pool.gpu"

static const struct
{
  const gchar *name;
  gint capability;
  gboolean is_integrated;
} gpus[] = {
  { "NVIDIA GeForce GTX 960", 52 },
  { "Tesla T4", 75 },
  { "Orin", 87, TRUE },
  { "NVIDIA H100", 90 },
};

static OclContext *
open_gpu (guint index, const gchar *limits)
{
  test_cuda.name = gpus[index].name;
  test_cuda.capability = gpus[index].capability;
  test_cuda.is_integrated = gpus[index].is_integrated;
  test_cuda.skips_kernels = FALSE;

  OclContext *context = ocl_context_new ("cuda", limits, NULL);
  test_cuda.skips_kernels = TRUE;
  return context;
}

/* A variant that is missing, or is for a newer GPU, fails its plan. */
START_TEST (every_workload_is_planned)
{
  g_autoptr (OclContext) context = open_gpu (_i, NULL);

  test_workloads_plan (context);
  ck_assert_int_eq (ocl_context_get_family (context), OCL_FAMILY_GPU);
  ck_assert_ptr_null (ocl_context_pop_warning (context));
}
END_TEST

static void
assert_compiled (
    const OclProgramSource *source, const gchar *defines, const gchar *kernel, gpointer data)
{
  if (!ocl_device_has_variant (data, source->name, defines))
    ck_abort_msg ("%s %s", source->name, defines);
}

/* What gst-oclvision-info tries. Nothing runs, so the answers are wrong. */
START_TEST (every_check_finds_its_variants)
{
  g_autoptr (OclContext) context = open_gpu (_i, NULL);
  const OclDevice *device = ocl_context_get_device (context);

  for (const OclProgramSource *source = ocl_program_sources; source->name != NULL; source++) {
    g_auto (GStrv) variants = ocl_check_list_variants (source, device);

    for (guint i = 0; source->family == OCL_FAMILY_GPU && variants[i] != NULL; i++) {
      ocl_check_run (context, source, variants[i], (const gchar *[]){ NULL }, assert_compiled,
          (gpointer) device, NULL);
    }
  }
}
END_TEST

START_TEST (lowered_limits_take_the_portable_kernels)
{
  static const gchar *const limits[] = { "max-group-size=64", "registers=few", "profile=embedded" };
  g_autoptr (OclContext) context = open_gpu (0, limits[_i]);

  ck_assert_int_eq (ocl_context_get_family (context), OCL_FAMILY_PORTABLE);
}
END_TEST

START_TEST (every_tile_is_there_for_every_input)
{
  static const gchar *const inputs[] = { "-DINPUT_HALF=0 -DINPUT_ALIGNED=1 -DNORMALIZES=0",
    "-DINPUT_HALF=0 -DINPUT_ALIGNED=0 -DNORMALIZES=0",
    "-DINPUT_HALF=1 -DINPUT_ALIGNED=1 -DNORMALIZES=0",
    "-DINPUT_HALF=1 -DINPUT_ALIGNED=0 -DNORMALIZES=0",
    "-DINPUT_HALF=1 -DINPUT_ALIGNED=1 -DNORMALIZES=1" };

  for (const OclTile *tile = ocl_tiles; tile < ocl_tiles + ocl_n_tiles; tile++) {
    g_autofree gchar *sizes = ocl_tile_get_defines (tile);
    const gchar *program =
        tile->design == OCL_DESIGN_TILED ? "net/gpu/tiled.gpu" : "net/gpu/mma.gpu";
    guint first = tile->design == OCL_DESIGN_TENSOR_HALF ? 2 : 0;
    guint end = tile->design == OCL_DESIGN_TENSOR_FLOAT ? 2 : G_N_ELEMENTS (inputs);

    for (guint i = first; i < end; i++) {
      g_autofree gchar *defines = g_strjoin (" ", "-DHALF_ARITHMETIC=0", inputs[i], sizes, NULL);

      ck_assert_msg (ocl_ptx_find (program, defines, 80) != NULL, "%s %s", program, defines);
    }
  }
}
END_TEST

START_TEST (late_options_are_written_into_the_ptx)
{
  const gchar *common = "-DGROUP_SIZE=128 -DSLICES=1 -DWINDOW_HEIGHT=3 -DWINDOW_WIDTH=3";
  const gchar *rare = "-DGROUP_SIZE=128 -DSLICES=1 -DWINDOW_HEIGHT=3 -DWINDOW_WIDTH=4321";
  const OclPtxVariant *variant = ocl_ptx_find (POOL, rare, 90);
  g_autofree gchar *whole = g_strconcat (rare, " -DINPUT_HALF=0", NULL);
  g_autofree gchar *ptx = ocl_ptx_specialize (variant, whole, FALSE, NULL);
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_ne (variant, ocl_ptx_find (POOL, common, 90));
  ck_assert_ptr_nonnull (strstr (ptx, ", 4321;"));
  ck_assert_ptr_nonnull (strstr (ptx, ".maxntid 128\n"));
  ck_assert_ptr_null (ocl_ptx_specialize (variant, rare, FALSE, &error));
  ck_assert_error_says (error, "needs a number for the option INPUT_HALF");
}
END_TEST

START_TEST (a_variant_does_not_stand_in_for_another)
{
  ck_assert_ptr_nonnull (ocl_ptx_find (POOL, "-DGROUP_SIZE=128 -DSLICES=1", 90));
  ck_assert_ptr_null (ocl_ptx_find (POOL, "-DGROUP_SIZE=12 -DSLICES=1", 90));
  ck_assert_ptr_null (ocl_ptx_find (POOL, "-DGROUP_SIZE=128 -DSLICES=1 -DOCL_NATIVE", 90));
  ck_assert_ptr_null (ocl_ptx_find (POOL, "-DGROUP_SIZE=128 -DSLICES=1 -DNVIDIA_CAPABILITY=0", 90));
  ck_assert_ptr_null (ocl_ptx_find ("flow/motion.cpu", NULL, 90));
}
END_TEST

/* The driver may fuse a product and a sum that name no rounding, and so change the last bit. */
START_TEST (the_flow_leaves_the_driver_no_rounding_to_choose)
{
  guint n_checked = 0;

  for (const OclPtxProgram *program = ocl_ptx_programs; program->name != NULL; program++) {
    if (strstr (ocl_program_find (program->name)->source, "FP_CONTRACT OFF") == NULL)
      continue;

    g_autofree gchar *ptx = ocl_ptx_specialize (program->variants, NULL, FALSE, NULL);
    ck_assert_msg (ptx != NULL &&
            !g_regex_match_simple (
                "\\n((add|sub|mul)(\\.ftz)?\\.f32|div\\.full|(div|sqrt|rsqrt|rcp)\\.approx)", ptx,
                0, 0),
        "%s", program->name);
    n_checked += g_str_has_prefix (program->name, "flow/motion");
  }
  ck_assert_uint_ge (n_checked, 2);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("variants");

  tcase_add_loop_test (cases, every_workload_is_planned, 0, G_N_ELEMENTS (gpus));
  tcase_add_loop_test (cases, every_check_finds_its_variants, 0, 3);
  tcase_add_loop_test (cases, lowered_limits_take_the_portable_kernels, 0, 3);
  tcase_add_test (cases, every_tile_is_there_for_every_input);
  tcase_add_test (cases, late_options_are_written_into_the_ptx);
  tcase_add_test (cases, a_variant_does_not_stand_in_for_another);
  tcase_add_test (cases, the_flow_leaves_the_driver_no_rounding_to_choose);
  return test_run ("cuda-variants", cases);
}
