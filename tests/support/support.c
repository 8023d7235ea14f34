/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <math.h>

/* With less, a device refuses the tiled kernels, and the runtime takes the portable ones. */
#define GPU_LOCAL_MEMORY (16 << 10)
#define GPU_GROUP_SIZE 64

int
test_skip (const gchar *reason)
{
  static const gchar *last;
  const gchar *interned = g_intern_string (reason);

  if (g_atomic_pointer_get (&last) != interned)
    g_print ("\nskipped: %s\n", reason);
  g_atomic_pointer_set (&last, interned);
  return TEST_SKIP;
}

OclContext *
test_context_new (const gchar *limits)
{
  g_autoptr (GError) error = NULL;
  OclContext *context = ocl_context_new ("auto", limits, &error);

  if (context == NULL) {
    g_printerr ("no device to test on: %s\n", error->message);
    exit (EXIT_FAILURE);
  }
  return context;
}

gboolean
test_device_runs_family (OclFamily family)
{
  if (family == OCL_FAMILY_PORTABLE)
    return TRUE;

  g_autoptr (OclContext) context = test_context_new (NULL);
  const OclDevice *device = ocl_context_get_device (context);

  if (family == OCL_FAMILY_CPU && ocl_device_is_llvmpipe (device))
    test_skip ("llvmpipe does not get the CPU kernels");
  else if (family == OCL_FAMILY_CPU && device->api == OCL_API_CUDA)
    test_skip ("cuda has no CPU kernels");
  else if (family == OCL_FAMILY_GPU && device->kind == OCL_DEVICE_NATIVE)
    test_skip ("native has no GPU kernels");
  else if (family == OCL_FAMILY_GPU && device->local_memory < GPU_LOCAL_MEMORY)
    test_skip ("an embedded device is too small for the GPU kernels");
  else if (family == OCL_FAMILY_GPU && device->max_group_size < GPU_GROUP_SIZE)
    test_skip ("this driver's groups are too small for the GPU kernels");
  else
    return TRUE;
  return FALSE;
}

gboolean
test_device_imitates_gpus (void)
{
  g_autoptr (OclContext) context = test_context_new (NULL);
  gboolean is_cuda = ocl_context_get_device (context)->api == OCL_API_CUDA;

  if (is_cuda)
    test_skip ("cuda has no variants for other GPUs");
  return !is_cuda;
}

OclContext *
test_context_new_for_family (OclFamily family)
{
  g_autofree gchar *limits = g_strconcat ("family=", ocl_family_get_name (family), NULL);

  return test_context_new (limits);
}

gchar *
test_data_path (const gchar *relative)
{
  const gchar *root = g_getenv ("OCLVISION_TEST_DATA");

  if (root == NULL)
    exit (test_skip ("OCLVISION_TEST_DATA is not set"));
  if (!g_file_test (root, G_FILE_TEST_IS_DIR))
    exit (test_skip ("OCLVISION_TEST_DATA names no folder"));
  return g_build_filename (root, relative, NULL);
}

gboolean
test_wants_small_sizes (void)
{
  if (g_getenv ("OCLVISION_TEST_SMALL") == NULL)
    return FALSE;
  test_skip ("large sizes take too long on a simulator");
  return TRUE;
}

gdouble
test_relative_error (const gfloat *ours, const gfloat *reference, gsize count)
{
  gdouble difference = 0, norm = 0;

  for (gsize i = 0; i < count; i++) {
    gdouble delta = (gdouble) ours[i] - reference[i];
    difference += delta * delta;
    norm += (gdouble) reference[i] * reference[i];
  }
  if (isnan (difference))
    return INFINITY;
  return difference == 0 ? 0 : sqrt (difference / norm);
}

gfloat *
test_random_floats (guint32 seed, gsize count, gfloat low, gfloat high)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  gfloat *values = g_new (gfloat, count);

  for (gsize i = 0; i < count; i++)
    values[i] = low + (high - low) * (gfloat) (g_rand_int (random) >> 8) / (1 << 24);
  return values;
}

gchar *
test_folder_new (void)
{
  g_autoptr (GError) error = NULL;
  gchar *path = g_dir_make_tmp ("oclvision-test-XXXXXX", &error);

  g_assert_no_error (error);
  return path;
}

void
test_folder_remove (const gchar *path)
{
  g_autoptr (GDir) dir =
      g_file_test (path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open (path, 0, NULL);

  for (const gchar *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;) {
    g_autofree gchar *child = g_build_filename (path, name, NULL);
    test_folder_remove (child);
  }
  g_remove (path);
}
