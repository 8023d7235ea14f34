/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/mean.h"

#include <math.h>

#include "ocl/model/caffe/weights.h"
#include "ocl/model/file-kind.h"
#include "ocl/model/numbers.h"

/* A 4096x4096 colour image of doubles takes 384 MiB. */
#define MAX_MEAN_FILE_BYTES (512 << 20)

#define MAX_NUMPY_HEADER_BYTES 4096

typedef struct
{
  GBytes *values;
  gint channels, height, width;
  gsize channel_stride, row_stride, column_stride;
} Image;

static void
image_clear (Image *image)
{
  g_clear_pointer (&image->values, g_bytes_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Image, image_clear)

/* Returns what follows 'key': in a NumPy header, which is a printed Python dictionary. */
static const gchar *
find_numpy_value (const gchar *header, const gchar *key)
{
  const gchar *found = strstr (header, key);

  if (found == NULL)
    return "";
  found += strlen (key);
  return found + strspn (found, "'\": (");
}

static gboolean
parse_numpy_header (const gchar *header, OclShape *shape, OclNumberType *type)
{
  const gchar *description = find_numpy_value (header, "descr");
  gchar *cursor = (gchar *) find_numpy_value (header, "shape");
  gint64 dims[OCL_MAX_RANK];
  gsize rank = 0;

  if (g_str_has_prefix (description, "<f4"))
    *type = OCL_NUMBER_FLOAT;
  else if (g_str_has_prefix (description, "<f8"))
    *type = OCL_NUMBER_DOUBLE;
  else if (g_str_has_prefix (description, "<f2"))
    *type = OCL_NUMBER_HALF;
  else if (g_str_has_prefix (description, "|u1"))
    *type = OCL_NUMBER_UINT8;
  else
    return FALSE;

  while (rank < OCL_MAX_RANK && g_ascii_isdigit (*cursor)) {
    dims[rank++] = g_ascii_strtoll (cursor, &cursor, 10);
    cursor += strspn (cursor, "L, ");
  }
  return *cursor == ')' && ocl_shape_init (shape, dims, rank, NULL);
}

static gboolean
read_numpy (const OclFile *file, OclCaffeBlob *blob, gboolean *column_major, GError **error)
{
  guint8 prefix[12];
  gchar header[MAX_NUMPY_HEADER_BYTES + 1] = "";
  OclNumberType type;

  if (!ocl_file_read_into (file, 0, sizeof prefix, prefix, error))
    return FALSE;

  /* The header's length has 16 bits in version 1, and 32 since. */
  gsize start = prefix[6] == 1 ? 10 : 12, length = prefix[8] | prefix[9] << 8;
  if (!ocl_file_read_into (file, start, MIN (length, MAX_NUMPY_HEADER_BYTES), header, error))
    return FALSE;
  if (!parse_numpy_header (header, &blob->shape, &type))
    return ocl_file_fail (file, error, OCL_ERROR_UNSUPPORTED,
        "is not a NumPy array of floats or bytes. Save the mean as float32.");
  *column_major = g_str_has_prefix (find_numpy_value (header, "fortran_order"), "True");

  guint64 size = (guint64) ocl_shape_get_count (&blob->shape) * ocl_number_get_size (type);
  g_autoptr (GBytes) bytes = ocl_file_read (file, start + length, size, error);
  if (bytes != NULL)
    blob->values = ocl_floats_convert (bytes, type, 0, error);
  return blob->values != NULL;
}

static gboolean
is_channel_count (gint size)
{
  return size == 1 || size == 3 || size == 4;
}

/* Takes [C], [H,W], [C,H,W] and [H,W,C], after any leading axes of 1. */
static gboolean
find_axes (const OclShape *shape, gboolean column_major, Image *image)
{
  gint sizes[3] = { 1, 1, 1 };
  gsize strides[3] = { 0, 0, 0 }, stride = 1;

  for (guint i = 0; i < shape->rank; i++) {
    guint axis = column_major ? i : shape->rank - 1 - i, from_end = shape->rank - 1 - axis;
    if (from_end >= 3 && shape->dims[axis] != 1)
      return FALSE;
    if (from_end < 3) {
      sizes[2 - from_end] = shape->dims[axis];
      strides[2 - from_end] = stride;
    }
    stride *= shape->dims[axis];
  }

  gboolean channels_last =
      is_channel_count (sizes[2]) && (!is_channel_count (sizes[0]) || sizes[0] * sizes[1] == 1);
  guint channel = channels_last ? 2 : 0, row = channels_last ? 0 : 1;
  image->channels = sizes[channel];
  image->height = sizes[row];
  image->width = sizes[row + 1];
  image->channel_stride = strides[channel];
  image->row_stride = strides[row];
  image->column_stride = strides[row + 1];
  return TRUE;
}

static gboolean
read_image (const OclFile *file, Image *image, GError **error)
{
  OclCaffeBlob blob = { .values = NULL };
  gboolean column_major = FALSE;
  OclFileKind kind;

  if (!ocl_file_expect (file, OCL_FILE_BINARYPROTO | OCL_FILE_NUMPY, &kind, error) ||
      !ocl_file_check_size (file, MAX_MEAN_FILE_BYTES, error))
    return FALSE;
  if (kind == OCL_FILE_NUMPY ? !read_numpy (file, &blob, &column_major, error)
                             : !ocl_caffe_blob_read (file, &blob, error))
    return FALSE;

  image->values = blob.values;
  const gfloat *values = g_bytes_get_data (blob.values, NULL);
  for (gsize i = 0, count = ocl_shape_get_count (&blob.shape); i < count; i++)
    if (!isfinite (values[i]))
      return ocl_file_fail (file, error, OCL_ERROR_FORMAT,
          "holds a value that is not finite. Compute or download it again.");

  if (find_axes (&blob.shape, column_major, image))
    return TRUE;

  g_autofree gchar *shape = ocl_shape_to_string (&blob.shape);
  return ocl_file_fail (file, error, OCL_ERROR_FORMAT,
      "has the shape %s, which is not that of one image. Check that it is the right file.", shape);
}

static gfloat
get_pixel (const Image *image, gint channel, gint y, gint x)
{
  const gfloat *values = g_bytes_get_data (image->values, NULL);

  return values[channel * image->channel_stride + y * image->row_stride + x * image->column_stride];
}

static void
crop_center (const Image *image, gint height, gint width, gfloat *values)
{
  gint top = (image->height - height) / 2, left = (image->width - width) / 2;

  for (gint channel = 0; channel < image->channels; channel++)
    for (gint y = 0; y < height; y++)
      for (gint x = 0; x < width; x++)
        *values++ = get_pixel (image, channel, top + y, left + x);
}

static void
average_channels (const Image *image, gfloat *values)
{
  for (gint channel = 0; channel < image->channels; channel++) {
    gdouble sum = 0;
    for (gint y = 0; y < image->height; y++)
      for (gint x = 0; x < image->width; x++)
        sum += get_pixel (image, channel, y, x);
    values[channel] = (gfloat) (sum / image->height / image->width);
  }
}

OclMean *
ocl_mean_load (const gchar *path, gint channels, gint height, gint width, GError **error)
{
  g_autoptr (OclFile) file = ocl_file_open (path, "mean file", error);
  g_auto (Image) image = { .values = NULL };

  if (file == NULL || !read_image (file, &image, error))
    return NULL;

  if (image.channels != channels) {
    ocl_file_fail (file, error, OCL_ERROR_SETTINGS,
        "has %d channels, but the net's input has %d. Use the mean that the model was trained "
        "with.",
        image.channels, channels);
    return NULL;
  }

  g_autoptr (OclMean) mean = g_new0 (OclMean, 1);
  mean->per_pixel = image.height >= height && image.width >= width;
  mean->values = ocl_floats_new (mean->per_pixel ? channels * height * width : channels, error);
  if (mean->values == NULL)
    return NULL;

  if (mean->per_pixel)
    crop_center (&image, height, width, mean->values);
  else
    average_channels (&image, mean->values);
  return g_steal_pointer (&mean);
}

void
ocl_mean_free (OclMean *mean)
{
  if (mean == NULL)
    return;

  g_free (mean->values);
  g_free (mean);
}

gboolean
ocl_mean_get_size (const gchar *path, gint size[3], GError **error)
{
  g_autoptr (OclFile) file = ocl_file_open (path, "mean file", error);
  g_auto (Image) image = { .values = NULL };

  if (file == NULL || !read_image (file, &image, error))
    return FALSE;

  size[0] = image.channels;
  size[1] = image.height;
  size[2] = image.width;
  return TRUE;
}
