/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/image/pyramid.h"

static const OclRowsProgram program = { "image/pyramid", "image/pyramid.cpu", "image/pyramid" };

struct _OclPyramid
{
  OclStream *stream;
  OclPyramidParams params;
  OclKernel *luma, *step;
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
  level->features = ocl_buffer_new (
      account, "features", ocl_pyramid_level_features_arg (level).size, NULL, error);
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
    const gchar *name;
  } kernels[] = {
    { &pyramid->luma, "pyramid_luma" },
    { &pyramid->step, "pyramid_step" },
  };

  pyramid->stream = stream;
  pyramid->params = *params;
  pyramid->params.family =
      ocl_context_choose_family (context, params->family, program[params->family]);
  for (guint i = 0; i < G_N_ELEMENTS (kernels); i++) {
    OclKernelDesc desc =
        ocl_rows_describe_kernel (program, pyramid->params.family, kernels[i].name);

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
  g_clear_pointer (&pyramid->luma, ocl_kernel_free);
  g_clear_pointer (&pyramid->step, ocl_kernel_free);
  g_free (pyramid);
}

const OclPyramidLevel *
ocl_pyramid_get_level (const OclPyramid *pyramid, guint index)
{
  return &pyramid->levels[index];
}

void
ocl_pyramid_build (OclPyramid *pyramid, const OclFrame *frame)
{
  const OclPyramidParams *params = &pyramid->params;
  const OclPyramidLevel *levels = pyramid->levels;

  ocl_launch (pyramid->stream, pyramid->luma,
      ocl_rows_get_range (params->family, params->width, params->height),
      OCL_BUFFER (frame->buffer, ocl_frame_layout_get_reach (&frame->layout)),
      OCL_STRUCT (frame->layout), ocl_pyramid_level_luma_arg (levels), OCL_STRUCT (levels->plane));

  for (guint i = 0; i < params->n_levels; i++) {
    const OclPyramidLevel *level = &levels[i];
    gboolean is_last = i + 1 == params->n_levels;
    OclPlane features = level->feature_plane.plane,
             next = is_last ? (OclPlane){ 0 } : level[1].plane;
    /* An empty plane still needs some buffer. */
    OclArg luma = ocl_pyramid_level_luma_arg (level);

    ocl_launch (pyramid->stream, pyramid->step,
        ocl_rows_get_range (
            params->family, MAX (features.width, next.width), features.height + next.height),
        luma, OCL_STRUCT (level->plane),
        level->features != NULL ? ocl_pyramid_level_features_arg (level) : luma,
        OCL_STRUCT (level->feature_plane), is_last ? luma : ocl_pyramid_level_luma_arg (level + 1),
        OCL_STRUCT (next));
  }
}
