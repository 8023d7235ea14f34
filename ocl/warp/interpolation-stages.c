/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/interpolation-stages.h"

#include "kernels/flow/level.h"
#include "ocl/image/plane.h"

/* The shorter side of the frames that the distances of the searches were chosen for. */
#define TUNED_SIDE 480.0f

/* A cubic through four frames flattens a shake near their rate, so its bend is made larger. A
 * parabola through three is trusted less, because it knows one side only. */
#define CUBIC_GAIN 1.1
#define PARABOLA_GAIN 0.7

/* Intervals whose lengths differ more than this say little about each other. */
#define MAX_INTERVAL_RATIO 3.5

typedef enum
{
  KERNEL_LUMA,
  KERNEL_MOTION,
  KERNEL_REPAIR,
  KERNEL_OVERLAY,
  KERNEL_HYPOTHESES,
  KERNEL_COMPENSATE,
  N_KERNELS,
} Kernel;

static const gchar *const kernel_names[N_KERNELS] = { "interpolate_luma", "interpolate_motion",
  "interpolate_repair", "interpolate_overlay", "interpolate_hypotheses", "interpolate_compensate" };

static const OclRowsProgram hypotheses_program = { "warp/hypotheses", "warp/hypotheses",
  "warp/hypotheses" };
static const OclRowsProgram compensate_program = { "warp/compensate", "warp/compensate.cpu",
  "warp/compensate" };

struct _OclInterpolationStages
{
  OclStream *stream;
  OclFamily family;
  OclInterpolationGrid grid;
  OclInterpolationSizes sizes;
  OclKernel *kernels[N_KERNELS];
};

OclInterpolationGrid
ocl_interpolation_grid_make (gint width, gint height)
{
  return (OclInterpolationGrid){
    .width = width,
    .height = height,
    .luma_pitch = (ocl_divide_up (width, OCL_LUMA_BORDER) + 2) * OCL_LUMA_BORDER,
    .cell_columns = ocl_divide_up (width, OCL_MOTION_CELL),
    .cell_rows = ocl_divide_up (height, OCL_MOTION_CELL),
    .tile_columns = ocl_divide_up (width, OCL_TILE),
    .tile_rows = ocl_divide_up (height, OCL_TILE),
    .reach = MAX ((gfloat) MIN (width, height) / TUNED_SIDE, 1),
  };
}

OclInterpolationSizes
ocl_interpolation_grid_get_sizes (const OclInterpolationGrid *grid)
{
  gsize cells = (gsize) grid->cell_columns * grid->cell_rows;

  return (OclInterpolationSizes){
    .luma = (gsize) grid->luma_pitch * (grid->height + 2 * OCL_LUMA_BORDER),
    .vectors = sizeof (gfloat) * 2 * cells,
    .motion = sizeof (gfloat) * 4 * cells,
    .repairs = sizeof (gfloat) * 4 * grid->tile_columns * grid->tile_rows,
    .overlay = (gsize) (grid->tile_columns + 2) * grid->height,
    .hypotheses = sizeof (OclHypotheses) * (grid->tile_columns + 1) * (grid->tile_rows + 1),
  };
}

gboolean
ocl_interval_allocate (OclInterval *interval, OclStream *stream, const OclInterpolationSizes *sizes,
    GPtrArray *owner, GError **error)
{
  const struct
  {
    const gchar *label;
    OclBuffer **buffers;
    guint count;
    gsize size;
  } arrays[] = {
    { "luma", interval->lumas, G_N_ELEMENTS (interval->lumas), sizes->luma },
    { "motion", interval->motions, G_N_ELEMENTS (interval->motions), sizes->motion },
    { "repairs", &interval->repairs, 1, sizes->repairs },
    { "overlay", &interval->overlay, 1, sizes->overlay },
    { "hypotheses", &interval->hypotheses, 1, sizes->hypotheses },
  };

  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++) {
    for (guint k = 0; k < arrays[i].count; k++) {
      arrays[i].buffers[k] = ocl_buffer_new (
          ocl_stream_get_account (stream), arrays[i].label, arrays[i].size, NULL, error);
      if (arrays[i].buffers[k] == NULL)
        return FALSE;
      g_ptr_array_add (owner, arrays[i].buffers[k]);
    }
  }
  return TRUE;
}

static gboolean
is_comparable (gdouble length)
{
  return length >= 1 / MAX_INTERVAL_RATIO && length <= MAX_INTERVAL_RATIO;
}

/* Lagrange's cubic is a blend of the parabolas through the first and the last three frames. */
OclInterpolationTime
ocl_interpolation_time_make (gdouble phase, gdouble before, gdouble after)
{
  gboolean has_before = is_comparable (before), has_after = is_comparable (after);
  gdouble bend = phase * (1 - phase) * (has_before && has_after ? CUBIC_GAIN : PARABOLA_GAIN);
  OclInterpolationTime time = { .phase = (gfloat) phase };

  if (has_before) {
    time.before_ratio = (gfloat) (1 / before);
    time.before_share = has_after ? (gfloat) ((1 + after - phase) / (before + 1 + after)) : 1;
    time.before_bend = (gfloat) (bend / (1 + before));
  }
  if (has_after) {
    time.after_ratio = (gfloat) (1 / after);
    time.after_share = 1 - time.before_share;
    time.after_bend = (gfloat) (bend / (1 + after));
  }
  return time;
}

OclInterpolationStages *
ocl_interpolation_stages_new (OclStream *stream, const OclInterpolationGrid *grid, GError **error)
{
  OclContext *context = ocl_stream_get_context (stream);
  OclFamily best = ocl_context_get_family (context);
  g_autoptr (OclInterpolationStages) stages = g_new0 (OclInterpolationStages, 1);

  stages->stream = stream;
  stages->family = ocl_context_choose_family (context, best, compensate_program[best]);
  stages->grid = *grid;
  stages->sizes = ocl_interpolation_grid_get_sizes (grid);
  for (guint i = 0; i < N_KERNELS; i++) {
    OclKernelDesc desc =
        ocl_rows_describe_kernel (i == KERNEL_COMPENSATE ? compensate_program : hypotheses_program,
            stages->family, kernel_names[i]);

    stages->kernels[i] = ocl_kernel_new (context, &desc, error);
    if (stages->kernels[i] == NULL)
      return NULL;
  }
  return g_steal_pointer (&stages);
}

void
ocl_interpolation_stages_free (OclInterpolationStages *stages)
{
  for (guint i = 0; i < N_KERNELS; i++)
    g_clear_pointer (&stages->kernels[i], ocl_kernel_free);
  g_free (stages);
}

void
ocl_interpolation_stages_luma (
    OclInterpolationStages *stages, const OclFrame *frame, OclBuffer *luma)
{
  const OclInterpolationGrid *grid = &stages->grid;

  ocl_launch (stages->stream, stages->kernels[KERNEL_LUMA],
      OCL_RANGE (grid->luma_pitch / OCL_LUMA_BORDER, grid->height + 2 * OCL_LUMA_BORDER),
      OCL_BUFFER (frame->buffer, ocl_frame_layout_get_reach (&frame->layout)),
      OCL_STRUCT (frame->layout), OCL_BUFFER (luma, stages->sizes.luma), OCL_STRUCT (*grid));
}

void
ocl_interpolation_stages_motion (
    OclInterpolationStages *stages, OclBuffer *vectors, const OclFlowFit *fit, OclBuffer *motion)
{
  const OclInterpolationGrid *grid = &stages->grid;

  ocl_launch (stages->stream, stages->kernels[KERNEL_MOTION],
      OCL_RANGE (grid->cell_columns, grid->cell_rows), OCL_BUFFER (vectors, stages->sizes.vectors),
      OCL_BUFFER (fit->buffer,
          ocl_plane_get_size (
              fit->cells, sizeof (gfloat) * OCL_FLOW_DIRECTIONS * OCL_FIT_CHANNELS)),
      OCL_STRUCT (fit->cells),
      OCL_FLOAT ((gfloat) OCL_MOTION_CELL / (gfloat) (OCL_FLOW_CELL * fit->scale)),
      OCL_FLOAT (fit->scale), OCL_BUFFER (motion, stages->sizes.motion), OCL_STRUCT (*grid));
}

static OclArg
luma_arg (const OclInterpolationStages *stages, const OclInterval *interval, guint index)
{
  return OCL_BUFFER (interval->lumas[index], stages->sizes.luma);
}

static OclArg
motion_arg (const OclInterpolationStages *stages, const OclInterval *interval, guint index)
{
  return OCL_BUFFER (interval->motions[index], stages->sizes.motion);
}

void
ocl_interpolation_stages_repair (OclInterpolationStages *stages, const OclInterval *interval)
{
  const OclInterpolationGrid *grid = &stages->grid;

  ocl_launch (stages->stream, stages->kernels[KERNEL_REPAIR],
      OCL_RANGE (grid->tile_columns, (gsize) 2 * grid->tile_rows), luma_arg (stages, interval, 1),
      luma_arg (stages, interval, 2), motion_arg (stages, interval, 1),
      OCL_BUFFER (interval->repairs, stages->sizes.repairs), OCL_STRUCT (*grid));
}

void
ocl_interpolation_stages_overlay (OclInterpolationStages *stages, const OclInterval *interval)
{
  const OclInterpolationGrid *grid = &stages->grid;

  ocl_launch (stages->stream, stages->kernels[KERNEL_OVERLAY],
      OCL_RANGE (grid->tile_columns, grid->tile_rows), luma_arg (stages, interval, 0),
      luma_arg (stages, interval, 1), luma_arg (stages, interval, 2),
      luma_arg (stages, interval, 3), motion_arg (stages, interval, 0),
      motion_arg (stages, interval, 1), motion_arg (stages, interval, 2),
      OCL_BUFFER (interval->overlay, stages->sizes.overlay), OCL_STRUCT (*grid));
}

void
ocl_interpolation_stages_hypotheses (
    OclInterpolationStages *stages, const OclInterval *interval, const OclInterpolationTime *time)
{
  const OclInterpolationGrid *grid = &stages->grid;

  ocl_launch (stages->stream, stages->kernels[KERNEL_HYPOTHESES],
      OCL_RANGE (grid->tile_columns + 1, grid->tile_rows + 1), luma_arg (stages, interval, 0),
      luma_arg (stages, interval, 1), luma_arg (stages, interval, 2),
      luma_arg (stages, interval, 3), motion_arg (stages, interval, 0),
      motion_arg (stages, interval, 1), motion_arg (stages, interval, 2),
      OCL_BUFFER (interval->repairs, stages->sizes.repairs),
      OCL_BUFFER (interval->hypotheses, stages->sizes.hypotheses), OCL_STRUCT (*grid),
      OCL_STRUCT (*time));
}

void
ocl_interpolation_stages_compensate (OclInterpolationStages *stages, const OclInterval *interval,
    const OclInterpolationTime *time, const OclTexelFrame *earlier, const OclTexelFrame *later,
    const OclTexelFrame *target)
{
  for (guint i = 0; i < target->n_planes; i++) {
    const OclTexelPlane *plane = &target->planes[i];
    gint rows = stages->family == OCL_FAMILY_CPU ? stages->grid.tile_rows : plane->height;

    ocl_launch (stages->stream, stages->kernels[KERNEL_COMPENSATE],
        ocl_rows_get_range (stages->family, plane->width, rows), ocl_texel_frame_get_arg (earlier),
        OCL_STRUCT (earlier->planes[i]), ocl_texel_frame_get_arg (later),
        OCL_STRUCT (later->planes[i]), ocl_texel_frame_get_arg (target), OCL_STRUCT (*plane),
        OCL_BUFFER (interval->hypotheses, stages->sizes.hypotheses),
        OCL_BUFFER (interval->overlay, stages->sizes.overlay), OCL_STRUCT (stages->grid),
        OCL_FLOAT (time->phase));
  }
}
