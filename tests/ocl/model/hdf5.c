/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caffe weights in HDF5. */
#include "config.h"

#include "tests/ocl/model/fixture.h"

#define DEFINITION \
  "input: 'x' input_shape { dim: [1, 2] } layer { name: 'block/fc' type: 'InnerProduct' " \
  "bottom: 'x' top: 'y' inner_product_param { num_output: 2 } }"

static void
check_weights (const gchar *path, const gchar *expected)
{
  ocl_model_free (fixture_check (
      (OclModelSource){ fixture_write ("net.prototxt", DEFINITION, -1), path }, expected));
}

#ifdef HAVE_HDF5

#include <hdf5.h>
#include <unistd.h>

/* Without @values, the dataset takes no room in the file. */
static void
add_dataset (hid_t file, const gchar *name, hid_t type, hsize_t rows, const gfloat *values)
{
  hid_t space = H5Screate_simple (2, (hsize_t[]){ rows, 2 }, NULL);
  hid_t links = H5Pcreate (H5P_LINK_CREATE);

  H5Pset_create_intermediate_group (links, TRUE);
  hid_t dataset = H5Dcreate2 (file, name, type, space, links, H5P_DEFAULT, H5P_DEFAULT);
  ck_assert_int_ge (dataset, 0);
  if (values != NULL)
    H5Dwrite (dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  H5Dclose (dataset);
  H5Pclose (links);
  H5Sclose (space);
}

static const gchar *
write_weights (const gchar *name, const gchar *group, hid_t type, hsize_t rows)
{
  const gchar *path = fixture_path (name);
  hid_t file = H5Fcreate (path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  g_autofree gchar *weights = g_strconcat (group, "/block/fc/0", NULL);
  g_autofree gchar *bias = g_strconcat (group, "/block/fc/1", NULL);

  add_dataset (file, weights, type, rows, rows == 2 ? (gfloat[]){ 1, 2, 3, 4 } : NULL);
  add_dataset (file, bias, type, 1, (gfloat[]){ 10, 19 });
  H5Fclose (file);
  return path;
}

START_TEST (hdf5_weights)
{
  check_weights (write_weights ("w.h5", "data", H5T_IEEE_F32LE, 2), "1x2 = 3 2");
  check_weights (write_weights ("w.caffemodel", "data", H5T_IEEE_F64BE, 2), "1x2 = 3 2");
  check_weights (write_weights ("w.h5", "data", H5T_IEEE_F32LE, 3), "!\"block/fc\"|2x2|3x2");
  check_weights (write_weights ("w.h5", "data", H5T_IEEE_F32LE, 1 << 26), "!w.h5|limits");
  check_weights (write_weights ("w.h5", "history", H5T_IEEE_F32LE, 2), "!w.h5|solverstate");
  check_weights (write_weights ("w.h5", "model_weights", H5T_IEEE_F32LE, 2), "!w.h5|Keras");

  const gchar *cut = write_weights ("w.h5", "data", H5T_IEEE_F32LE, 2);
  ck_assert_int_eq (truncate (cut, 2000), 0);
  check_weights (cut, "!w.h5|truncated");
}
END_TEST

#else

START_TEST (hdf5_weights)
{
  check_weights (fixture_write ("w", "\x89HDF\r\n\x1a\n", -1), "!HDF5|-Dhdf5=enabled");
}
END_TEST

#endif

int
main (void)
{
  TCase *tests = fixture_new_case ("hdf5");

  tcase_add_test (tests, hdf5_weights);
  return test_run ("hdf5", tests);
}
