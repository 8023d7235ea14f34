/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/model/fixture.h"

#include <glib/gstdio.h>
#include <math.h>

#include "ocl/check/reference/net.h"

#define MAX_SEED_BYTES 16384

static gchar *root;
static GPtrArray *paths;

static void
setup (void)
{
  root = test_folder_new ();
  paths = g_ptr_array_new_with_free_func (g_free);
  g_mkdir (fixture_path (""), 0755);
}

static void
teardown (void)
{
  test_folder_remove (root);
  g_free (root);
  g_ptr_array_unref (paths);
}

TCase *
fixture_new_case (const gchar *name)
{
  TCase *cases = tcase_create (name);

  tcase_add_unchecked_fixture (cases, setup, teardown);
  return cases;
}

const gchar *
fixture_path (const gchar *name)
{
  gchar *path = g_build_filename (root, "mes modèles", name, NULL);

  g_ptr_array_add (paths, path);
  return path;
}

static void
write_file (const gchar *path, gconstpointer data, gssize size)
{
  g_remove (path);
  ck_assert (g_file_set_contents_full (path, data, size, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

const gchar *
fixture_write (const gchar *name, gconstpointer data, gssize size)
{
  const gchar *path = fixture_path (name);

  write_file (path, data, size);
  return path;
}

const gchar *
fixture_take (const gchar *name, GByteArray *bytes)
{
  const gchar *path = fixture_write (name, bytes->data, (gssize) bytes->len);

  g_byte_array_unref (bytes);
  return path;
}

static gboolean
append_small_file (GString *seed, const gchar *path)
{
  g_autofree gchar *data = NULL;
  GStatBuf status;
  gsize size;

  if (g_stat (path, &status) != 0 || !S_ISREG (status.st_mode) || status.st_size > MAX_SEED_BYTES ||
      !g_file_get_contents (path, &data, &size, NULL))
    return FALSE;
  g_string_append_len (seed, data, (gssize) size);
  return TRUE;
}

void
fixture_offer_seed (const gchar *target, const gchar *first, const gchar *second)
{
  const gchar *seeds = g_getenv ("OCLVISION_FUZZ_SEEDS");
  g_autoptr (GString) seed = g_string_new (NULL);

  if (seeds == NULL || !append_small_file (seed, first))
    return;
  if (second != NULL && !append_small_file (g_string_append_c (seed, '\0'), second))
    return;

  g_autofree gchar *name =
      g_compute_checksum_for_data (G_CHECKSUM_SHA1, (guchar *) seed->str, seed->len);
  g_autofree gchar *folder = g_build_filename (seeds, target, NULL);
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  g_mkdir_with_parents (folder, 0755);
  write_file (path, seed->str, (gssize) seed->len);
}

OclModel *
fixture_load (OclModelSource source, GError **error)
{
  fixture_offer_seed (g_str_has_suffix (source.model_file, ".onnx") ? "onnx" : "caffe",
      source.model_file, source.weights_file);
  if (source.weights_file != NULL)
    fixture_offer_seed (g_str_has_suffix (source.weights_file, ".h5") ? "hdf5" : "caffemodel",
        source.weights_file, NULL);
  return ocl_model_load (&source, error);
}

void
fixture_check_error (const GError *error, const gchar *expected)
{
  g_auto (GStrv) parts = g_strsplit (expected, "|", -1);

  for (gchar **part = parts; *part != NULL; part++)
    ck_assert_error_says (error, *part);
  ck_assert (g_utf8_validate (error->message, -1, NULL));
}

void
fixture_check_values (const gfloat *values, gsize count, const gchar *expected)
{
  g_auto (GStrv) words = g_strsplit (expected, " ", -1);

  ck_assert_uint_eq (count, g_strv_length (words));
  for (gsize i = 0; i < count; i++) {
    gdouble wanted = g_ascii_strtod (words[i], NULL);
    ck_assert_msg (
        values[i] == wanted || fabs (values[i] - wanted) <= 1e-5 * MAX (fabs (wanted), 1),
        "value %" G_GSIZE_FORMAT " of \"%s\" is %g", i, expected, values[i]);
  }
}

OclModel *
fixture_check (OclModelSource source, const gchar *expected)
{
  g_autoptr (GError) error = NULL;
  OclModel *model = fixture_load (source, &error);

  if (*expected == '!') {
    ck_assert_msg (model == NULL, "it loads, but should fail with: %s", expected);
    fixture_check_error (error, expected + 1);
    return NULL;
  }
  ck_assert_no_error (error);

  const OclGraph *graph = model->graph;
  gsize count = ocl_shape_get_count (&ocl_graph_get_input (graph, 0)->shape);
  g_autofree gfloat *input = g_new (gfloat, count);
  for (gsize i = 0; i < count; i++)
    input[i] = (gfloat) i - 3;

  g_autofree gfloat *output = reference_net_run (graph, input);
  g_autofree gchar *shape = ocl_shape_to_string (&ocl_graph_get_output (graph, 0)->shape);
  g_auto (GStrv) sides = g_strsplit (expected, " = ", 2);
  ck_assert_str_eq (shape, sides[0]);
  if (sides[1] != NULL)
    fixture_check_values (
        output, ocl_shape_get_count (&ocl_graph_get_output (graph, 0)->shape), sides[1]);
  return model;
}
