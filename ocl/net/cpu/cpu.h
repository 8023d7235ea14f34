/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU family's methods, and what they have in common. */
#pragma once

#include "kernels/net/cpu/layout.h"
#include "ocl/net/step.h"

extern const OclMethod ocl_cpu_dense, ocl_cpu_depthwise, ocl_cpu_winograd, ocl_cpu_conv,
    ocl_cpu_rows;
extern const OclMethod ocl_cpu_pool, ocl_cpu_lrn, ocl_cpu_softmax, ocl_cpu_copy,
    ocl_cpu_elementwise;
extern const OclMethod ocl_cpu_product, ocl_cpu_attention, ocl_cpu_layer_norm;

static inline gint
ocl_cpu_get_lanes (const OclNetTarget *target)
{
  return NET_CPU_LANES (target->device->vector_width);
}

static inline gint
ocl_cpu_get_tile_rows (const OclNetTarget *target)
{
  return NET_CPU_TILE_ROWS (target->device->vector_width);
}

/* Whether the places of windows that lie in the padding can be worked out in 32 bits. */
gboolean ocl_cpu_can_index_padding (const OclStep *step, const OclNetTarget *target);

/* Whether a step along one axis has lines of adjacent elements, a vector at least. */
gboolean ocl_cpu_has_lines_of_vectors (const OclStep *step, const OclNetTarget *target);

/* The kernels do "no activation" as a clip to the infinities, which spares them a branch. */
NetActivation ocl_cpu_get_activation (NetActivation activation);
NetConv ocl_cpu_get_conv (const OclStep *step, guint batch);

/* One panel of a convolution's output channels. */
typedef struct
{
  gsize first, count; /* output channels */
  gsize column, width; /* among channels that are padded to whole vectors, group by group */
} OclCpuPanel;

/* Steps @panel, which starts zeroed, through panels of at most @width; FALSE after the last. */
gboolean ocl_cpu_next_panel (
    const OclStep *step, const OclNetTarget *target, gsize width, OclCpuPanel *panel);

/* The number of padded channels, and of panels that are two vectors wide. */
guint64 ocl_cpu_count_columns (const OclStep *step, const OclNetTarget *target);
gint ocl_cpu_count_panels (const OclStep *step, const OclNetTarget *target);

typedef struct
{
  gint tiles, panels;
  gint most_tiles, most_panels; /* for one work-item */
  guint64 weight_bytes;
} OclCpuGemm;

/* Deals out @gemm so as to keep every core busy to the end, and sets @range to match. */
NetShares ocl_cpu_deal (const OclCpuGemm *gemm, const OclNetTarget *target, OclRange *range);

/* Launches @task's one kernel with the arguments that convolutions share. */
void ocl_cpu_launch_conv (const OclTask *task, guint batch, OclRange range);
