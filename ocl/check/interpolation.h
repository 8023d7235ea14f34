/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of frame interpolation's checks that its tests use too. */
#pragma once

#include "ocl/warp/interpolation-stages.h"

/* The stages, with an interval whose arrays hold zeros. */
typedef struct
{
  OclStream *stream;
  OclInterpolationGrid grid;
  OclInterpolationSizes sizes;
  OclInterpolationStages *stages;
  OclInterval interval;
  GPtrArray *buffers;
} OclCheckInterval;

OclCheckInterval *ocl_check_interval_new (
    OclStream *stream, gint width, gint height, GError **error);
void ocl_check_interval_free (OclCheckInterval *self);

/* Follows an accelerating pan behind a caption through every stage but the last. */
gboolean ocl_check_hypotheses (OclStream *stream, const gchar *defines, GError **error);

/* Writes @target from random hypotheses and a random overlay, and compares it with plain C. @data
 * holds what the buffers of the earlier and the later of @frames do. */
gboolean ocl_check_compensation (OclCheckInterval *self, const OclTexelFrame frames[2],
    const guint8 *const data[2], const OclTexelFrame *target, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclCheckInterval, ocl_check_interval_free)
