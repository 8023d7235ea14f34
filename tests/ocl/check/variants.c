/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whichever variant of a GPU program a plan asks for, that program's check launches the same one.
 */
#include "ocl/check/run.h"
#include "tests/ocl/gpus/pose.h"
#include "tests/support/suite.h"

static const OclDevice gpus[] = {
  { OCL_DEVICE_GPU, (gchar *) "H100", (gchar *) "NVIDIA", .has_half = TRUE, .many_registers = TRUE,
      .nvidia_capability = 90, .compute_units = 132, .max_group_size = 1024,
      .local_memory = 48 << 10 },
  { OCL_DEVICE_GPU, (gchar *) "Mali", (gchar *) "ARM", .has_half = TRUE, .unified_memory = TRUE,
      .compute_units = 4, .max_group_size = 64, .local_memory = 32 << 10 },
};

typedef struct
{
  const TestVariant *wanted;
  gboolean was_launched;
} Search;

static void
note_launch (
    const OclProgramSource *source, const gchar *defines, const gchar *kernel, gpointer data)
{
  Search *search = data;

  search->was_launched |= kernel != NULL && source == search->wanted->source &&
      g_str_equal (defines, search->wanted->defines);
}

START_TEST (each_variant_is_launched_by_its_check)
{
  g_autoptr (GPtrArray) variants = test_gpu_list_variants (&gpus[_i]);
  g_autoptr (OclContext) context = test_gpu_pose (&gpus[_i]);
  g_autoptr (GString) missed = g_string_new (NULL);

  ck_assert_uint_gt (variants->len, 10);
  for (guint i = 0; i < variants->len; i++) {
    Search search = { variants->pdata[i] };

    /* Nothing runs on a posed GPU, so the answers are wrong. */
    ocl_check_run (context, search.wanted->source, search.wanted->defines,
        (const gchar *[]){ NULL }, note_launch, &search, NULL);
    if (!search.was_launched)
      g_string_append_printf (
          missed, "\n%s %s", search.wanted->source->name, search.wanted->defines);
  }
  ck_assert_msg (missed->len == 0, "not launched:%.2000s", missed->str);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("variants");

  tcase_add_loop_test (cases, each_variant_is_launched_by_its_check, 0, G_N_ELEMENTS (gpus));
  return test_run ("variants", cases);
}
