/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every kernel has a known-answer check, which passes on a sound driver and fails when the driver
 * spoils that kernel's output. If a new kernel fails here, see ocl/check/check.h. */
#include "ocl/check/run.h"
#include "tests/support/driver.h"
#include "tests/support/suite.h"

/* Some kernels serve only devices with small groups. */
static const gchar *const limits[] = { NULL, "max-group-size=64" };
static OclContext *contexts[G_N_ELEMENTS (limits)];

/* What a check launched of its own program. */
typedef struct
{
  const OclProgramSource *subject;
  GHashTable *kernels;
} Launches;

static void
set_up (void)
{
  /* The driver knows a kernel's program by its source, which a cached binary lacks. */
  g_setenv ("GST_OCLVISION_CACHE", "/dev/null/cache", TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (limits); i++)
    contexts[i] = test_context_new (limits[i]);
}

static void
tear_down (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (limits); i++)
    g_clear_pointer (&contexts[i], ocl_context_unref);
}

static void
note_launch (
    const OclProgramSource *source, const gchar *defines, const gchar *kernel, gpointer data)
{
  Launches *launches = data;

  if (source == launches->subject && kernel != NULL)
    g_hash_table_add (launches->kernels, (gpointer) kernel);
}

static gboolean
run (OclContext *context, Launches *launches, const gchar *defines, GError **error)
{
  return ocl_check_run (
      context, launches->subject, defines, (const gchar *[]){ NULL }, note_launch, launches, error);
}

/* Spoils each kernel that this variant's check launches, unless it is among the @covered. */
static void
try_variant (OclContext *context, const OclProgramSource *source, const gchar *defines,
    GHashTable *covered, GString *faults)
{
  g_autoptr (GHashTable) kernels = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GError) error = NULL;
  Launches launches = { source, kernels };

  ck_assert_msg (run (context, &launches, defines, &error), "%s: %s", source->name, error->message);
  for (guint i = 0; i < source->n_kernels; i++) {
    const gchar *kernel = source->kernels[i].name;

    if (!g_hash_table_contains (kernels, kernel) || !g_hash_table_add (covered, (gpointer) kernel))
      continue;
    for (TestSpoil how = TEST_SPOIL_EXCESS; how <= TEST_SPOIL_NAN; how++) {
      test_driver_spoil_kernel (source->name, kernel, how);
      if (run (context, &launches, defines, NULL))
        g_string_append_printf (faults, "\n%s:%s passes with fault %d.", source->name, kernel, how);
    }
    test_driver_reset ();
  }
}

START_TEST (a_spoilt_kernel_fails_its_check)
{
  const OclProgramSource *source = &ocl_program_sources[_i];
  g_autoptr (GHashTable) covered = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GString) faults = g_string_new (NULL);

  for (guint n = 0; n < G_N_ELEMENTS (contexts); n++) {
    /* Elsewhere the tensor cores' instructions are written out in OpenCL C. */
    OclDevice device = *ocl_context_get_device (contexts[n]);
    device.nvidia_capability = 90;
    g_auto (GStrv) variants = ocl_check_list_variants (source, &device);

    for (gchar **defines = variants;
         *defines != NULL && g_hash_table_size (covered) < source->n_kernels; defines++)
      try_variant (contexts[n], source, *defines, covered, faults);
  }
  for (guint i = 0; i < source->n_kernels; i++) {
    if (!g_hash_table_contains (covered, source->kernels[i].name))
      g_string_append_printf (
          faults, "\nNo check launches %s:%s.", source->name, source->kernels[i].name);
  }
  ck_assert_msg (faults->len == 0, "%s", faults->str);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("corruption");
  gint n_programs = 0;

  while (ocl_program_sources[n_programs].name != NULL)
    n_programs++;
  tcase_add_unchecked_fixture (cases, set_up, tear_down);
  tcase_add_loop_test (cases, a_spoilt_kernel_fails_its_check, 0, n_programs);
  return test_run ("corruption", cases);
}
