/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/image/pyramid.h"

static const OclRowsProgram program = { "image/pyramid", "image/pyramid.cpu", "image/pyramid.gpu" };

/* The levels that each launch makes on a GPU, and the work-items in its groups where it has them.
 */
#define GPU_LEVELS 3
#define GPU_GROUP_SIZE 256
#define GPU_SMALL_GROUP_SIZE 64

struct _OclPyramid
{
  OclStream *stream;
  OclPyramidParams params;
  OclKernel *first, *later; /* from the frame, and from a level */
  guint group_size; /* on a GPU */
  OclPyramidLevel levels[OCL_PYRAMID_MAX_LEVELS];
};

static gboolean
allocate_level (OclPyramid *pyramid, guint index, GError **error)
{
  const OclPyramidParams *params = &pyramid->params;
  OclAccount *account = ocl_stream_get_account (pyramid->stream);
  OclPyramidLevel *level = &pyramid->levels[index];
  gint width = ((params->width - 1) >> index) + 1, height = ((params->height - 1) >> index) + 1;
  gint border = ocl_divide_up (params->border, OCL_PLANE_ALIGNMENT) * OCL_PLANE_ALIGNMENT;

  level->plane = ocl_plane_make (width, height);
  level->luma =
      ocl_buffer_new (account, "luma", ocl_pyramid_level_luma_arg (level).size, NULL, error);
  if (level->luma == NULL || index < params->first_features)
    return level->luma != NULL;

  level->feature_plane =
      (OclFeaturePlane){ ocl_plane_make (width + 2 * border, height + 2 * border), border };

  /* No kernel writes the border. */
  gsize size = ocl_pyramid_level_features_arg (level).size;
  g_autofree guint8 *flat = memset (g_malloc (size), OCL_FEATURE_ZERO, size);
  level->features = ocl_buffer_new (account, "features", size, flat, error);
  return level->features != NULL;
}

OclPyramid *
ocl_pyramid_new (OclStream *stream, const OclPyramidParams *params, GError **error)
{
  OclContext *context = ocl_stream_get_context (stream);
  g_autoptr (OclPyramid) pyramid = g_new0 (OclPyramid, 1);
  const struct
  {
    OclKernel **kernel;
    const gchar *name, *gpu_name;
  } kernels[] = {
    { &pyramid->first, "pyramid_luma", "pyramid_base" },
    { &pyramid->later, "pyramid_step", "pyramid_levels" },
  };

  pyramid->stream = stream;
  pyramid->params = *params;
  pyramid->params.family =
      ocl_context_choose_family (context, params->family, program[params->family]);
  pyramid->group_size = ocl_context_get_device (context)->max_group_size >= GPU_GROUP_SIZE
      ? GPU_GROUP_SIZE
      : GPU_SMALL_GROUP_SIZE;
  for (guint i = 0; i < G_N_ELEMENTS (kernels); i++) {
    OclKernelDesc desc =
        ocl_rows_describe_kernel (program, pyramid->params.family, kernels[i].name);

    if (pyramid->params.family == OCL_FAMILY_GPU)
      desc = (OclKernelDesc){ desc.program, kernels[i].gpu_name,
        .group = { pyramid->group_size, 1, 1 }, .fixed_group = TRUE };
    *kernels[i].kernel = ocl_kernel_new (context, &desc, error);
    if (*kernels[i].kernel == NULL)
      return NULL;
  }
  for (guint i = 0; i < params->n_levels; i++) {
    if (!allocate_level (pyramid, i, error))
      return NULL;
  }
  return g_steal_pointer (&pyramid);
}

void
ocl_pyramid_free (OclPyramid *pyramid)
{
  for (guint i = 0; i < OCL_PYRAMID_MAX_LEVELS; i++) {
    g_clear_pointer (&pyramid->levels[i].luma, ocl_buffer_unref);
    g_clear_pointer (&pyramid->levels[i].features, ocl_buffer_unref);
  }
  g_clear_pointer (&pyramid->first, ocl_kernel_free);
  g_clear_pointer (&pyramid->later, ocl_kernel_free);
  g_free (pyramid);
}

const OclPyramidLevel *
ocl_pyramid_get_level (const OclPyramid *pyramid, guint index)
{
  return &pyramid->levels[index];
}

static OclArg
frame_arg (const OclFrame *frame)
{
  return OCL_BUFFER (frame->buffer, ocl_frame_layout_get_reach (&frame->layout));
}

/* Makes the levels from @first on. An empty plane still needs some buffer. */
static void
launch_on_gpu (OclPyramid *pyramid, const OclFrame *frame, guint first)
{
  const OclPyramidLevel *base = &pyramid->levels[first > 0 ? first - 1 : 0];
  gint tile = first > 0 ? OCL_PYRAMID_GPU_TILE / 2 : OCL_PYRAMID_GPU_TILE;
  OclLevelShape shapes[GPU_LEVELS] = { 0 };
  OclArg args[2 + 3 * GPU_LEVELS] = {
    first > 0 ? ocl_pyramid_level_luma_arg (base) : frame_arg (frame),
    first > 0 ? OCL_STRUCT (base->plane) : OCL_STRUCT (frame->layout),
  };

  for (guint i = 0; i < GPU_LEVELS; i++) {
    const OclPyramidLevel *level = &pyramid->levels[MIN (first + i, pyramid->params.n_levels - 1)];
    OclArg *at = &args[2 + 3 * i];

    if (first + i < pyramid->params.n_levels)
      shapes[i] = (OclLevelShape){ level->plane, level->feature_plane };
    at[0] = OCL_STRUCT (shapes[i]);
    at[1] = ocl_pyramid_level_luma_arg (level);
    at[2] = level->features != NULL ? ocl_pyramid_level_features_arg (level) : at[1];
  }
  ocl_stream_launch (pyramid->stream, first > 0 ? pyramid->later : pyramid->first,
      OCL_RANGE ((gsize) pyramid->group_size * ocl_divide_up (base->plane.width, tile),
          ocl_divide_up (base->plane.height, tile)),
      args, G_N_ELEMENTS (args));
}

void
ocl_pyramid_build (OclPyramid *pyramid, const OclFrame *frame)
{
  const OclPyramidParams *params = &pyramid->params;
  const OclPyramidLevel *levels = pyramid->levels;

  if (params->family == OCL_FAMILY_GPU) {
    for (guint first = 0; first < params->n_levels; first += GPU_LEVELS)
      launch_on_gpu (pyramid, frame, first);
    return;
  }

  ocl_launch (pyramid->stream, pyramid->first,
      ocl_rows_get_range (params->family, params->width, params->height), frame_arg (frame),
      OCL_STRUCT (frame->layout), ocl_pyramid_level_luma_arg (levels), OCL_STRUCT (levels->plane));

  for (guint i = 0; i < params->n_levels; i++) {
    const OclPyramidLevel *level = &levels[i];
    gboolean is_last = i + 1 == params->n_levels;
    OclPlane next = is_last ? (OclPlane){ 0 } : level[1].plane;
    OclPlane features = level->features != NULL ? level->plane : (OclPlane){ 0 };
    /* An empty plane still needs some buffer. */
    OclArg luma = ocl_pyramid_level_luma_arg (level);

    ocl_launch (pyramid->stream, pyramid->later,
        ocl_rows_get_range (
            params->family, MAX (features.width, next.width), features.height + next.height),
        luma, OCL_STRUCT (level->plane),
        level->features != NULL ? ocl_pyramid_level_features_arg (level) : luma,
        OCL_STRUCT (level->feature_plane), is_last ? luma : ocl_pyramid_level_luma_arg (level + 1),
        OCL_STRUCT (next));
  }
}
