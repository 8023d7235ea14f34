/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/image/tensor.h"

#include "kernels/image/tensor.h"

struct _OclTensorConverter
{
  OclStream *stream;
  OclTensorParams params;
  OclKernel *kernel;
  gsize tile_width, tile_height; /* the pixels of one work-item */
  OclBuffer *device_placements;
  OclHostBlock *placements; /* page-locked on a GPU, where regions change with every frame */
  guint n_uploaded; /* how many of @placements the device has, to spare whole frames a transfer */
  GPtrArray *lists; /* OclCommandList: the launch for one region, for two, and so on */
};

static const struct
{
  OclKernelDesc desc;
  gsize tile_width, tile_height;
} kernels[OCL_N_FAMILIES] = {
  [OCL_FAMILY_PORTABLE] = { { "image/tensor", "frame_to_tensor" }, 1, 1 },
  [OCL_FAMILY_CPU] = { { "image/tensor.cpu", "frame_to_tensor" }, OCL_TENSOR_TILE_WIDTH,
      OCL_TENSOR_TILE_HEIGHT },
  /* A warp takes 32 boxes along a line, whose bytes lie side by side. */
  [OCL_FAMILY_GPU] = { { "image/tensor", "frame_to_tensor", .group = { 32, 4, 1 } }, 1, 1 },
};

static gint
count_channels (const OclTensorParams *params)
{
  return params->channels == OCL_CHANNELS_GREY ? 1 : 3;
}

/* How many floats into the target @batch items reach. */
static guint64
get_target_reach (const OclTensorParams *params, guint batch)
{
  return params->offset + (guint64) (batch - 1) * params->batch_stride +
      (guint64) (count_channels (params) - 1) * params->channel_stride +
      (guint64) (params->height - 1) * params->row_stride +
      (guint64) (params->width - 1) * params->column_stride + 1;
}

static OclCommandList *
record (OclTensorConverter *converter, const OclFrame *frame, guint n_regions, GError **error)
{
  const OclTensorParams *params = &converter->params;
  OclBinding placeholders[OCL_FRAME_BINDINGS];
  OclTensorLayout target = {
    .width = params->width,
    .height = params->height,
    .channels = count_channels (params),
    .batch = (gint) n_regions,
    .offset = (gint) params->offset,
    .batch_stride = (gint) params->batch_stride,
    .channel_stride = (gint) params->channel_stride,
    .row_stride = (gint) params->row_stride,
    .column_stride = (gint) params->column_stride,
    .has_mean_image = params->mean_image != NULL,
    .mean = { params->mean[0], params->mean[1], params->mean[2] },
    .scale = { params->scale[0], params->scale[1], params->scale[2] },
  };
  /* Without a mean image any buffer will do, as the kernel does not read it. */
  OclArg mean_image = params->mean_image != NULL
      ? OCL_BUFFER (
            params->mean_image, sizeof (gfloat) * target.channels * target.height * target.width)
      : OCL_BUFFER (converter->device_placements, sizeof (gfloat));

  ocl_frame_get_bindings (frame, placeholders);
  ocl_stream_begin_recording (
      converter->stream, "frame to tensor", placeholders, OCL_FRAME_BINDINGS);
  ocl_launch (converter->stream, converter->kernel,
      OCL_RANGE ((params->width + converter->tile_width - 1) / converter->tile_width,
          (params->height + converter->tile_height - 1) / converter->tile_height, n_regions),
      OCL_BUFFER (frame->buffer, ocl_frame_layout_get_reach (&frame->layout)),
      OCL_STRUCT (frame->layout),
      OCL_BUFFER (converter->device_placements, n_regions * sizeof (OclTensorPlacement)),
      mean_image,
      OCL_BUFFER (params->target, get_target_reach (params, n_regions) * sizeof (gfloat)),
      OCL_STRUCT (target));
  return ocl_stream_end_recording (converter->stream, error);
}

/* Some drivers compile at the first launch, which the first frame should not wait for. */
static gboolean
record_and_warm_up (OclTensorConverter *converter, GError **error)
{
  OclFrame frame = { .layout = { .width = 1,
                         .height = 1,
                         .component = { { .step = 1 }, { .step = 1 }, { .step = 1 } } } };
  g_autoptr (OclBuffer) pixel = ocl_buffer_new (ocl_stream_get_account (converter->stream),
      "a black pixel", ocl_frame_layout_get_reach (&frame.layout), NULL, error);

  if (pixel == NULL)
    return FALSE;
  frame.buffer = pixel;
  for (guint n_regions = 1; n_regions <= converter->params.max_batch; n_regions++) {
    OclCommandList *list = record (converter, &frame, n_regions, error);
    if (list == NULL)
      return FALSE;
    g_ptr_array_add (converter->lists, list);
  }
  ocl_tensor_converter_queue (converter, &frame, &(OclRect){ 0, 0, 1, 1 }, 1);
  return ocl_stream_finish (converter->stream, error);
}

OclTensorConverter *
ocl_tensor_converter_new (OclStream *stream, const OclTensorParams *params, GError **error)
{
  if (get_target_reach (params, params->max_batch) > G_MAXINT32 / sizeof (gfloat)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "A batch of %u inputs of %dx%d pixels reaches past 2 GiB. Use a smaller input-size or "
        "batch-size.",
        params->max_batch, params->width, params->height);
    return NULL;
  }

  OclContext *context = ocl_stream_get_context (stream);
  OclFamily family = ocl_context_get_family (context);
  g_autoptr (OclTensorConverter) converter = g_new0 (OclTensorConverter, 1);
  gsize placements_size = params->max_batch * sizeof (OclTensorPlacement);
  g_autoptr (OclHostPool) pool = ocl_host_pool_new (context, placements_size);

  converter->stream = stream;
  converter->params = *params;
  converter->lists = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_command_list_unref);
  converter->tile_width = kernels[family].tile_width;
  converter->tile_height = kernels[family].tile_height;
  converter->placements = ocl_host_pool_acquire (pool, error);
  if (converter->placements == NULL)
    return NULL;
  converter->kernel = ocl_kernel_new (context, &kernels[family].desc, error);
  if (converter->kernel == NULL)
    return NULL;
  converter->device_placements = ocl_buffer_new (
      ocl_stream_get_account (stream), "input regions", placements_size, NULL, error);
  if (converter->device_placements == NULL || !record_and_warm_up (converter, error))
    return NULL;
  return g_steal_pointer (&converter);
}

void
ocl_tensor_converter_free (OclTensorConverter *converter)
{
  g_ptr_array_unref (converter->lists);
  g_clear_pointer (&converter->kernel, ocl_kernel_free);
  g_clear_pointer (&converter->device_placements, ocl_buffer_unref);
  g_clear_pointer (&converter->placements, ocl_host_block_unref);
  g_free (converter);
}

void
ocl_tensor_converter_reset (OclTensorConverter *converter)
{
  converter->n_uploaded = 0;
}

/* Shrinks [*start, *start + *size) about its centre to @length * @numerator / @denominator. */
static void
centre_span (gint *start, gint *size, gint length, gint numerator, gint denominator)
{
  gint64 rounded = ((gint64) length * numerator + denominator / 2) / denominator;
  gint wanted = (gint) CLAMP (rounded, 1, *size);

  *start += (*size - wanted) / 2;
  *size = wanted;
}

static OclTensorPlacement
place_region (const OclTensorParams *params, const OclFrameLayout *layout, const OclRect *region)
{
  OclTensorAxis x = { layout->left + region->x, region->width, 0, params->width };
  OclTensorAxis y = { layout->top + region->y, region->height, 0, params->height };

  /* Only one axis of the two has room to shrink; the other stays as it is. */
  if (params->resize_mode == OCL_RESIZE_CROP) {
    centre_span (&x.from, &x.from_size, region->height, params->width, params->height);
    centre_span (&y.from, &y.from_size, region->width, params->height, params->width);
  } else if (params->resize_mode == OCL_RESIZE_LETTERBOX) {
    centre_span (&x.to, &x.to_size, params->height, region->width, region->height);
    centre_span (&y.to, &y.to_size, params->width, region->height, region->width);
  }
  x.step = (gfloat) x.from_size / (gfloat) x.to_size;
  y.step = (gfloat) y.from_size / (gfloat) y.to_size;
  return (OclTensorPlacement){ x, y };
}

OclTensorMapping
ocl_tensor_converter_get_mapping (const OclTensorConverter *converter, const OclRect *region)
{
  OclTensorPlacement placement = place_region (&converter->params, &(OclFrameLayout){ 0 }, region);
  OclTensorAxis x = placement.x, y = placement.y;

  return (OclTensorMapping){ { x.from, y.from, x.from_size, y.from_size },
    { x.to, y.to, x.to_size, y.to_size } };
}

static void
upload_placements (OclTensorConverter *converter, const OclFrameLayout *layout,
    const OclRect *regions, guint n_regions)
{
  OclTensorPlacement *placements = converter->placements->data;
  gboolean changed = n_regions > converter->n_uploaded;

  for (guint i = 0; i < n_regions; i++) {
    OclTensorPlacement placement = place_region (&converter->params, layout, &regions[i]);

    /* The steps follow from the integers before them. */
    changed = changed ||
        memcmp (&placement.x, &placements[i].x, offsetof (OclTensorAxis, step)) != 0 ||
        memcmp (&placement.y, &placements[i].y, offsetof (OclTensorAxis, step)) != 0;
    placements[i] = placement;
  }
  if (changed) {
    ocl_stream_write (converter->stream, converter->device_placements, 0, placements,
        n_regions * sizeof (OclTensorPlacement));
    converter->n_uploaded = n_regions;
  }
}

/* @layout with the rows of its matrix giving @channels, in place of R, G and B. */
static OclFrameLayout
select_channels (const OclFrameLayout *layout, OclChannels channels)
{
  const gfloat (*rows)[4] = layout->to_rgb;
  OclFrameLayout selected = *layout;
  gfloat *first = selected.to_rgb[0];

  if (channels == OCL_CHANNELS_BGR) {
    memcpy (first, rows[2], sizeof (rows[2]));
    memcpy (selected.to_rgb[2], rows[0], sizeof (rows[0]));
  } else if (channels == OCL_CHANNELS_GREY && layout->is_yuv) {
    first[1] = first[2] = 0;
    first[3] += OCL_NEUTRAL_CHROMA * (rows[0][1] + rows[0][2]);
    /* The chroma planes then need not be read. */
    selected.component[1] = selected.component[2] = layout->component[0];
  } else if (channels == OCL_CHANNELS_GREY) {
    for (guint i = 0; i < 4; i++)
      first[i] =
          OCL_LUMA_RED * rows[0][i] + OCL_LUMA_GREEN * rows[1][i] + OCL_LUMA_BLUE * rows[2][i];
  }
  return selected;
}

void
ocl_tensor_converter_queue (
    OclTensorConverter *converter, const OclFrame *frame, const OclRect *regions, guint n_regions)
{
  OclFrame selected = { frame->buffer,
    select_channels (&frame->layout, converter->params.channels) };
  OclBinding bindings[OCL_FRAME_BINDINGS];

  g_return_if_fail (n_regions >= 1 && n_regions <= converter->lists->len);

  ocl_stream_set_label (converter->stream, "frame to tensor");
  upload_placements (converter, &frame->layout, regions, n_regions);
  ocl_frame_get_bindings (&selected, bindings);
  ocl_stream_replay (
      converter->stream, converter->lists->pdata[n_regions - 1], bindings, OCL_FRAME_BINDINGS);
}
