/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The manual lists exactly the layers and operators that the readers have. */
#include "ocl/model/caffe/layer.h"
#include "ocl/model/onnx/node.h"
#include "tests/support/suite.h"

/* The names in the first column of the table under @heading */
static GHashTable *
read_listed (const gchar *heading)
{
  GHashTable *names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree gchar *text = NULL;
  gboolean inside = FALSE;

  ck_assert (g_file_get_contents (MANUAL_PATH, &text, NULL, NULL));
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  for (gchar **line = lines; *line != NULL; line++) {
    if (g_str_has_prefix (*line, "## "))
      inside = g_str_equal (*line, heading);
    if (!inside || !g_str_has_prefix (*line, "| `"))
      continue;

    *strstr (*line, "` |") = '\0';
    g_auto (GStrv) cell = g_strsplit (*line + strlen ("| `"), "`, `", -1);
    for (gchar **name = cell; *name != NULL; name++)
      g_hash_table_add (names, g_strdup (*name));
  }
  return names;
}

START_TEST (caffe_layers_are_listed)
{
  g_autoptr (GHashTable) listed = read_listed ("## Caffe");

  for (const OclCaffeLayerType *const *table = ocl_caffe_layer_tables; *table != NULL; table++)
    for (const OclCaffeLayerType *row = *table; row->type != NULL; row++)
      ck_assert_msg (g_hash_table_remove (listed, row->type), "%s is not listed", row->type);
  ck_assert_uint_eq (g_hash_table_size (listed), 0);
}
END_TEST

START_TEST (onnx_operators_are_listed)
{
  g_autoptr (GHashTable) listed = read_listed ("## ONNX");

  for (const OclOnnxOperator *const *table = ocl_onnx_operator_tables; *table != NULL; table++)
    for (const OclOnnxOperator *row = *table; row->name != NULL; row++)
      ck_assert_msg (g_hash_table_remove (listed, row->name), "%s is not listed", row->name);
  ck_assert_uint_eq (g_hash_table_size (listed), 0);
}
END_TEST

int
main (void)
{
  TCase *tests = tcase_create ("manual");

  tcase_add_test (tests, caffe_layers_are_listed);
  tcase_add_test (tests, onnx_operators_are_listed);
  return test_run ("formats-manual", tests);
}
