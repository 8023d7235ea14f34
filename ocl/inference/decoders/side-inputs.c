/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/decoders/side-inputs.h"

typedef enum
{
  ONES,
  WIDTH_AND_HEIGHT,
  HEIGHT_AND_WIDTH,
} Filling;

static const struct
{
  const gchar *name;
  Filling filling;
} known[] = {
  { "pixel_mask", ONES }, /* DETR */
  { "scale_factor", ONES }, /* PaddleDetection */
  { "im_shape", HEIGHT_AND_WIDTH },
  { "orig_target_sizes", WIDTH_AND_HEIGHT }, /* RT-DETR and D-FINE */
};

static gboolean
fill (const OclDecoderParams *params, const OclNetTensor *input, Filling filling, GError **error)
{
  gfloat width = (gfloat) params->net->width, height = (gfloat) params->net->height;
  const gfloat pairs[][2] = { [ONES] = { 1, 1 },
    [WIDTH_AND_HEIGHT] = { width, height },
    [HEIGHT_AND_WIDTH] = { height, width } };
  gsize count = ocl_shape_get_count (&input->shape), size = ocl_buffer_get_size (input->buffer);
  g_autofree gfloat *content = g_malloc (size);

  /* What lies between the elements has to stay as it is. */
  if (!ocl_buffer_read (input->buffer, 0, content, size, error))
    return FALSE;
  for (gsize i = 0; i < count; i++) {
    gsize offset = input->offset, rest = i;

    for (guint axis = input->shape.rank; axis-- > 0; rest /= (gsize) input->shape.dims[axis])
      offset += rest % (gsize) input->shape.dims[axis] * input->strides[axis];
    for (gsize item = 0; item < params->max_batch; item++)
      content[offset + item * input->batch_stride] = pairs[filling][i % 2];
  }
  return ocl_buffer_write (input->buffer, 0, content, size, error);
}

gboolean
ocl_side_inputs_fill (const OclDecoderParams *params, GError **error)
{
  for (guint i = 1; i < ocl_net_get_n_inputs (params->net->net); i++) {
    const gchar *name = ocl_net_get_input (params->net->net, i).name;
    guint row = 0;

    while (row < G_N_ELEMENTS (known) && !g_str_equal (known[row].name, name))
      row++;
    if (row == G_N_ELEMENTS (known)) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_UNSUPPORTED,
          "%s takes \"%s\" beside the image, and nothing says what that should hold. Export the "
          "model with the image as its only input.",
          params->settings->model_file, name);
      return FALSE;
    }
    if (!fill (params, ocl_net_runner_get_input (params->runner, i), known[row].filling, error))
      return FALSE;
  }
  return TRUE;
}
