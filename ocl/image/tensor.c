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
  /* OclCommandList: the launch for one region, for two, and so on. The second array is for
   * transposed frames, whose range differs. */
  GPtrArray *lists[2];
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

#define SWAP(type, a, b) \
  G_STMT_START \
  { \
    type swapped = (a); \
    (a) = (b); \
    (b) = swapped; \
  } \
  G_STMT_END

/* Makes a walk over @count elements from @offset start at the other end. */
static void
reverse_walk (gint *offset, gint *stride, gint count)
{
  *offset += (count - 1) * *stride;
  *stride = -*stride;
}

/* The tensor as it lies over a frame of @orientation. */
static OclTensorLayout
describe_target (const OclTensorParams *params, OclOrientation orientation, guint n_regions)
{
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
    .mean_row_stride = params->mean_image != NULL ? params->width : 0,
    .mean_column_stride = params->mean_image != NULL ? 1 : 0,
    .padding = { params->padding[0], params->padding[1], params->padding[2] },
    .mean = { params->mean[0], params->mean[1], params->mean[2] },
    .scale = { params->scale[0], params->scale[1], params->scale[2] },
  };

  if (orientation & OCL_ORIENTATION_TRANSPOSE) {
    SWAP (gint, target.width, target.height);
    SWAP (gint, target.row_stride, target.column_stride);
    SWAP (gint, target.mean_row_stride, target.mean_column_stride);
  }
  if (orientation & OCL_ORIENTATION_MIRROR_X) {
    reverse_walk (&target.offset, &target.column_stride, target.width);
    target.mean_column_stride *= -1;
  }
  if (orientation & OCL_ORIENTATION_MIRROR_Y) {
    reverse_walk (&target.offset, &target.row_stride, target.height);
    target.mean_row_stride *= -1;
  }
  return target;
}

#define N_BINDINGS (OCL_FRAME_BINDINGS + 1)

static void
get_bindings (const OclFrame *frame, const OclTensorLayout *target, OclBinding bindings[N_BINDINGS])
{
  ocl_frame_get_bindings (frame, bindings);
  bindings[OCL_FRAME_BINDINGS] = OCL_BIND_MEMORY (target, sizeof (*target));
}

static OclCommandList *
record (OclTensorConverter *converter, const OclFrame *frame, OclOrientation orientation,
    guint n_regions, GError **error)
{
  const OclTensorParams *params = &converter->params;
  OclBinding placeholders[N_BINDINGS];
  OclTensorLayout target = describe_target (params, orientation, n_regions);
  /* Without a mean image any buffer will do, as the kernel does not read it. */
  OclArg mean_image = params->mean_image != NULL
      ? OCL_BUFFER (
            params->mean_image, sizeof (gfloat) * target.channels * target.height * target.width)
      : OCL_BUFFER (converter->device_placements, sizeof (gfloat));

  get_bindings (frame, &target, placeholders);
  ocl_stream_begin_recording (converter->stream, "frame to tensor", placeholders, N_BINDINGS);
  ocl_launch (converter->stream, converter->kernel,
      OCL_RANGE ((target.width + converter->tile_width - 1) / converter->tile_width,
          (target.height + converter->tile_height - 1) / converter->tile_height, n_regions),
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
    for (guint is_transposed = 0; is_transposed < 2; is_transposed++) {
      OclCommandList *list = record (converter, &frame,
          is_transposed ? OCL_ORIENTATION_TRANSPOSE : OCL_ORIENTATION_UPRIGHT, n_regions, error);
      if (list == NULL)
        return FALSE;
      g_ptr_array_add (converter->lists[is_transposed], list);
    }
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
  OclFamily best = ocl_context_get_family (context);
  OclFamily family = ocl_context_choose_family (context, best, kernels[best].desc.program);
  g_autoptr (OclTensorConverter) converter = g_new0 (OclTensorConverter, 1);
  gsize placements_size = params->max_batch * sizeof (OclTensorPlacement);
  g_autoptr (OclHostPool) pool = ocl_host_pool_new (context, placements_size);

  converter->stream = stream;
  converter->params = *params;
  for (guint i = 0; i < G_N_ELEMENTS (converter->lists); i++)
    converter->lists[i] = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_command_list_unref);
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
  for (guint i = 0; i < G_N_ELEMENTS (converter->lists); i++)
    g_ptr_array_unref (converter->lists[i]);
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

/* One axis of a region on its way into the tensor. */
typedef struct
{
  gint start, size; /* of the region */
  gint tensor_size;
  gdouble pixel_size; /* as it is shown, in any unit */
  gboolean is_mirrored;
} Span;

static gint
round_size (gdouble size, gint most)
{
  return (gint) CLAMP (size + 0.5, 1, most);
}

/* Only one axis of the two has room to shrink; the other stays as it is. Odd margins fall as they
 * would for an upright frame. */
static OclTensorAxis
place_axis (const OclTensorParams *params, Span span, Span other)
{
  OclTensorAxis axis = { span.start, span.size, 0, span.tensor_size };

  if (params->resize_mode == OCL_RESIZE_CROP) {
    axis.from_size = round_size (
        other.size * other.pixel_size * span.tensor_size / (other.tensor_size * span.pixel_size),
        span.size);
    axis.from += (span.size - axis.from_size + span.is_mirrored) / 2;
  } else if (params->resize_mode == OCL_RESIZE_LETTERBOX) {
    axis.to_size = round_size (
        span.size * span.pixel_size * other.tensor_size / (other.size * other.pixel_size),
        span.tensor_size);

    gint room = span.tensor_size - axis.to_size;
    gint before = params->alignment == OCL_ALIGN_CENTRE ? room / 2 : 0;
    axis.to = span.is_mirrored ? room - before : before;
  }
  axis.step = (gfloat) axis.from_size / (gfloat) axis.to_size;
  return axis;
}

static OclTensorPlacement
place_region (const OclTensorConverter *converter, const OclFrame *frame, const OclRect *region)
{
  const OclTensorParams *params = &converter->params;
  const OclView *view = &frame->view;
  Span x = { frame->layout.left + region->x, region->width, params->width,
    MAX (view->pixel_width, 1), (view->orientation & OCL_ORIENTATION_MIRROR_X) != 0 };
  Span y = { frame->layout.top + region->y, region->height, params->height,
    MAX (view->pixel_height, 1), (view->orientation & OCL_ORIENTATION_MIRROR_Y) != 0 };

  if (view->orientation & OCL_ORIENTATION_TRANSPOSE)
    SWAP (gint, x.tensor_size, y.tensor_size);
  return (OclTensorPlacement){ place_axis (params, x, y), place_axis (params, y, x) };
}

OclTensorMapping
ocl_tensor_converter_get_mapping (
    const OclTensorConverter *converter, const OclView *view, const OclRect *region)
{
  OclTensorPlacement placement = place_region (converter, &(OclFrame){ .view = *view }, region);
  OclTensorLayout target = describe_target (&converter->params, view->orientation, 1);
  OclTensorAxis x = placement.x, y = placement.y;
  OclRect source = { x.from, y.from, x.from_size, y.from_size };

  if (view->orientation & OCL_ORIENTATION_MIRROR_X)
    x.to = target.width - x.to - x.to_size;
  if (view->orientation & OCL_ORIENTATION_MIRROR_Y)
    y.to = target.height - y.to - y.to_size;
  if (view->orientation & OCL_ORIENTATION_TRANSPOSE)
    SWAP (OclTensorAxis, x, y);
  return (OclTensorMapping){ source, { x.to, y.to, x.to_size, y.to_size }, view->orientation };
}

OclPoint
ocl_tensor_mapping_point_to_frame (const OclTensorMapping *mapping, OclPoint point)
{
  const OclRect *source = &mapping->source, *target = &mapping->target;
  gdouble x = ((gdouble) point.x - target->x) / target->width;
  gdouble y = ((gdouble) point.y - target->y) / target->height;

  if (mapping->orientation & OCL_ORIENTATION_TRANSPOSE)
    SWAP (gdouble, x, y);
  if (mapping->orientation & OCL_ORIENTATION_MIRROR_X)
    x = 1 - x;
  if (mapping->orientation & OCL_ORIENTATION_MIRROR_Y)
    y = 1 - y;
  return (OclPoint){ (gfloat) (source->x + x * source->width),
    (gfloat) (source->y + y * source->height) };
}

OclBounds
ocl_tensor_mapping_bounds_to_frame (const OclTensorMapping *mapping, OclBounds bounds)
{
  OclPoint first =
      ocl_tensor_mapping_point_to_frame (mapping, (OclPoint){ bounds.left, bounds.top });
  OclPoint last =
      ocl_tensor_mapping_point_to_frame (mapping, (OclPoint){ bounds.right, bounds.bottom });

  if (mapping->orientation & OCL_ORIENTATION_MIRROR_X)
    SWAP (gfloat, first.x, last.x);
  if (mapping->orientation & OCL_ORIENTATION_MIRROR_Y)
    SWAP (gfloat, first.y, last.y);
  return (OclBounds){ first.x, first.y, last.x, last.y };
}

static void
upload_placements (
    OclTensorConverter *converter, const OclFrame *frame, const OclRect *regions, guint n_regions)
{
  OclTensorPlacement *placements = converter->placements->data;
  gboolean changed = n_regions > converter->n_uploaded;

  for (guint i = 0; i < n_regions; i++) {
    OclTensorPlacement placement = place_region (converter, frame, &regions[i]);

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
  const gfloat *rows[3] = { OCL_TO_RGB (layout, 0), OCL_TO_RGB (layout, 1),
    OCL_TO_RGB (layout, 2) };
  OclFrameLayout selected = *layout;
  gfloat *first = OCL_TO_RGB (&selected, 0);

  if (channels == OCL_CHANNELS_BGR) {
    memcpy (first, rows[2], 4 * sizeof (gfloat));
    memcpy (OCL_TO_RGB (&selected, 2), rows[0], 4 * sizeof (gfloat));
  } else if (channels == OCL_CHANNELS_GREY && layout->is_yuv) {
    first[1] = first[2] = 0;
    first[3] += OCL_NEUTRAL_CHROMA * (rows[0][1] + rows[0][2]);
    /* The chroma planes then need not be read. */
    ocl_frame_layout_drop_chroma (&selected);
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
  OclOrientation orientation = frame->view.orientation;
  OclTensorLayout target = describe_target (&converter->params, orientation, n_regions);
  GPtrArray *lists = converter->lists[(orientation & OCL_ORIENTATION_TRANSPOSE) != 0];
  OclBinding bindings[N_BINDINGS];

  g_return_if_fail (n_regions >= 1 && n_regions <= lists->len);

  ocl_stream_set_label (converter->stream, "frame to tensor");
  upload_placements (converter, frame, regions, n_regions);
  get_bindings (&selected, &target, bindings);
  ocl_stream_replay (converter->stream, lists->pdata[n_regions - 1], bindings, N_BINDINGS);
}
