/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Usage: oclvision-hdf5-converter FILE > CAFFEMODEL
 *
 * Caffe stores blob N of a layer as the dataset /data/LAYER/N, where a slash in the layer's name
 * nests groups. The last word on stderr is "ok", or a reason that starts with "it". See hdf5.h. */
#include <hdf5.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ocl/model/caffe/schema.pb-c.h"
#include "ocl/model/caffe/weights.h"

/* libhdf5 can loop for ever on a damaged file. A sound one of 2 GiB takes a few seconds. */
#define BASE_SECONDS 3
#define BYTES_PER_SECOND (8 << 20)

/* Weights hardly compress, so a file that claims much more than its size is not what it seems. */
#define MAX_GROWTH 16
#define ALLOWANCE (16 << 20)

#define MAX_BLOBS 16

#define DAMAGED "it is damaged or truncated. Download or copy it again"

G_GNUC_NORETURN static void
finish (const gchar *report)
{
  if (fflush (stdout) != 0 || ferror (stdout))
    report = "it does not fit in memory. Free some, or use a smaller model";
  (void) fprintf (stderr, "%s\n", report);
  /* libhdf5's exit handler is not safe after a failure. */
  _exit (g_str_equal (report, "ok") ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void
read_blob (hid_t dataset, Ocl__Caffe__Blob *blob, guint64 *bytes_left)
{
  hid_t space = H5Dget_space (dataset), layout = H5Dget_create_plist (dataset);
  gint rank = H5Sget_simple_extent_ndims (space);
  hsize_t dims[OCL_MAX_RANK];
  guint64 count = 1;

  if (rank < 0 || rank > OCL_MAX_RANK || H5Sget_simple_extent_dims (space, dims, NULL) < 0)
    finish (DAMAGED);
  if (H5Pget_external_count (layout) != 0 || H5Pget_layout (layout) == H5D_VIRTUAL)
    finish ("it keeps its values in other files. Save the weights in one file");

  blob->shape->n_dims = rank;
  for (gint i = 0; i < rank; i++) {
    if (!g_uint64_checked_mul (&count, count, dims[i]) || count > OCL_MAX_TENSOR_ELEMENTS ||
        count * sizeof (gfloat) > *bytes_left)
      finish ("it holds more values than the limits allow. Use a smaller model");
    blob->shape->dims[i] = (gint64) dims[i];
  }
  *bytes_left -= MIN (*bytes_left, count * sizeof (gfloat));

  blob->n_floats = (gsize) count;
  blob->floats = g_try_new (gfloat, MAX (blob->n_floats, 1));
  if (blob->floats == NULL)
    finish ("it does not fit in memory. Free some, or use a smaller model");
  if (H5Dread (dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, blob->floats) < 0)
    finish (DAMAGED);

  H5Pclose (layout);
  H5Sclose (space);
}

static void
write_varint (guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    putchar ((gint) (value & 0x7f) | 0x80);
  putchar ((gint) value);
}

static void
write_bytes (ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
  (void) fwrite (data, 1, size, stdout);
}

/* Returns blob @index of @group, or a negative number. Links to other files are not followed. */
static hid_t
open_blob (hid_t group, gsize index)
{
  gchar name[16];
  H5L_info_t link;

  g_snprintf (name, sizeof name, "%" G_GSIZE_FORMAT, index);
  if (H5Lget_info (group, name, &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD)
    return H5I_INVALID_HID;
  return H5Dopen2 (group, name, H5P_DEFAULT);
}

static herr_t
write_layer (hid_t root, const char *name, const H5L_info_t *link, void *bytes_left)
{
  hid_t group = link->type == H5L_TYPE_HARD ? H5Gopen2 (root, name, H5P_DEFAULT) : H5I_INVALID_HID;
  Ocl__Caffe__Layer layer = OCL__CAFFE__LAYER__INIT;
  Ocl__Caffe__Blob blobs[MAX_BLOBS] = { 0 }, *pointers[MAX_BLOBS];
  Ocl__Caffe__Shape shapes[MAX_BLOBS];
  gint64 dims[MAX_BLOBS][OCL_MAX_RANK];

  if (group < 0)
    return 0;

  layer.name = (char *) name;
  layer.blobs = pointers;
  for (gsize i = 0; i < MAX_BLOBS; i++) {
    hid_t dataset = open_blob (group, i);
    if (dataset < 0)
      break;
    ocl__caffe__shape__init (&shapes[i]);
    ocl__caffe__blob__init (&blobs[i]);
    shapes[i].dims = dims[i];
    blobs[i].shape = &shapes[i];
    read_blob (dataset, &blobs[i], bytes_left);
    pointers[layer.n_blobs++] = &blobs[i];
    H5Dclose (dataset);
  }

  write_varint (OCL_CAFFE_FIELD_LAYER << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
  write_varint (ocl__caffe__layer__get_packed_size (&layer));
  ocl__caffe__layer__pack_to_buffer (&layer, &(ProtobufCBuffer){ .append = write_bytes });

  for (gsize i = 0; i < layer.n_blobs; i++)
    g_free (blobs[i].floats);
  H5Gclose (group);
  return 0;
}

static void
limit_resources (guint64 file_size)
{
  rlim_t seconds = BASE_SECONDS + file_size / BYTES_PER_SECOND;

  setrlimit (RLIMIT_CPU, &(struct rlimit){ seconds, seconds });
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0, 0 });
#ifndef OCL_SANITIZED
  /* The values, libhdf5's buffers for them, and its own needs */
  rlim_t bytes = 2 * (ALLOWANCE + MAX_GROWTH * file_size) + (256 << 20);
  setrlimit (RLIMIT_DATA, &(struct rlimit){ bytes, bytes });
#endif
}

int
main (int argc, char **argv)
{
  struct stat status;
  H5L_info_t link;

  if (argc != 2 || stat (argv[1], &status) != 0)
    finish ("it cannot be read. Check the path");

  limit_resources (status.st_size);
  g_setenv ("HDF5_USE_FILE_LOCKING", "FALSE", TRUE);
  H5PLset_loading_state (0);
  H5Eset_auto2 (H5E_DEFAULT, NULL, NULL);

  hid_t file = H5Fopen (argv[1], H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0)
    finish (DAMAGED);
  if (H5Lexists (file, "history", H5P_DEFAULT) > 0)
    finish ("it is a Caffe solverstate, which holds the progress of training and no weights. Use "
            "the .caffemodel.h5 that was saved with it");
  if (H5Lget_info (file, "data", &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD)
    finish ("it has no group \"data\", so these are not Caffe weights. Export a Keras model to "
            "ONNX");

  hid_t root = H5Gopen2 (file, "data", H5P_DEFAULT);
  if (root < 0)
    finish ("it holds an array named \"data\", not Caffe weights. Check the path");

  guint64 bytes_left =
      MIN (ALLOWANCE + MAX_GROWTH * (guint64) status.st_size, OCL_MAX_CONSTANT_BYTES);
  if (H5Lvisit (root, H5_INDEX_NAME, H5_ITER_NATIVE, write_layer, &bytes_left) < 0)
    finish (DAMAGED);
  finish ("ok");
}
