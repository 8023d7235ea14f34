/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of flow mode in plain C, one element at a time, with exact division and roots.
 *
 * Each reads the planes that its kernel reads, laid out as kernels/flow/level.h says, and returns
 * what that kernel should write for one cell or pixel. None relies on aprons. */
#pragma once

#include "kernels/flow/grid.h"
#include "kernels/flow/level.h"
#include "kernels/flow/tuning.h"

#include <glib.h>
#include <math.h>

/* Host copies of a level's planes. Pictures are the source, then the target. */
typedef struct
{
  OclFlowLevel level;
  const guint16 *luma[2], *features[2];
  const gint32 *matches;
  const gfloat *samples, *fit;
  const gfloat *coarse_samples, *coarse_fit, *coarse_field;
  const gfloat *field, *warped, *system, *misses, *doubts;
  const gfloat *blocks, *awake;
  /* For the comparison: the plane that a stage writes, as it was before, and the stage's settings
   */
  const gfloat *kept;
  const OclFlowPass *pass;
  const OclFlowWatch *watch;
} ReferenceFlow;

/* The index of the nearest element that exists. */
static inline gsize
reference_index (OclPlane plane, gint channels, gint channel, gint x, gint y)
{
  return OCL_PLANE_MARGIN +
      ((gsize) CLAMP (y, 0, plane.height - 1) * channels + channel) * plane.pitch +
      CLAMP (x, 0, plane.width - 1);
}

/* The same in one direction of a plane of cells. */
static inline gsize
reference_cell_index (OclPlane cells, gint channels, gint channel, gint direction, gint x, gint y)
{
  return reference_index (cells, channels, channel, x, y) +
      (gsize) direction * cells.height * channels * cells.pitch;
}

/* @row counts through both directions. */
static inline gboolean
reference_is_awake (const ReferenceFlow *flow, gint x, gint row)
{
  return flow->awake[OCL_PLANE_MARGIN + row * flow->level.cells.pitch + x] > 0;
}

/* A block's channels after one more pair of pictures, and whether a cell is awake in @pass. */
void reference_flow_watch (
    const ReferenceFlow *flow, const OclFlowWatch *watch, gint x, gint y, gdouble *block);
gboolean reference_flow_wake (const ReferenceFlow *flow, const OclFlowPass *pass, gint x, gint row);

/* The functions of kernels/flow/logarithm.h. */
static inline gdouble
reference_rough_log (gdouble value)
{
  gint exponent;
  gdouble fraction = frexp (value, &exponent);

  return exponent + 2 * fraction - 2;
}

static inline gdouble
reference_rough_exp (gdouble value)
{
  value = CLAMP (value, -OCTAVES, OCTAVES);
  return ldexp (1 + value - floor (value), (gint) floor (value));
}

/* The line between the inverses of the powers of two around @value. */
static inline gdouble
reference_crude_inverse (gdouble value)
{
  gint exponent;
  gdouble fraction = frexp (value, &exponent);

  return ldexp (3 - 2 * fraction, -exponent);
}

/* A channel at the centre of element (x, y) of a plane whose elements are @step of this one's. */
gdouble reference_resample (const gfloat *values, OclPlane plane, gint channels, gint channel,
    gdouble step, gint x, gint y);

/* The cost of the patch at (x, y) in picture @from, moved by (u, v) in the other. */
gint reference_patch_cost (
    const ReferenceFlow *flow, gint from, gint x, gint y, gint u, gint v, gint size);

/* Cells. @row counts through both directions. The match takes its prior from the samples. */
void reference_flow_prior (const ReferenceFlow *flow, gint x, gint row, gdouble prior[2]);
void reference_flow_match (const ReferenceFlow *flow, const OclFlowPass *pass, gint x, gint row,
    gint32 match[OCL_MATCH_CHANNELS]);
void reference_flow_cues (const ReferenceFlow *flow, gint x, gint row, gdouble cues[OCL_FLOW_CUES]);
void reference_flow_check (const ReferenceFlow *flow, gint x, gint row, gdouble *sample);
void reference_flow_fit (const ReferenceFlow *flow, gint x, gint row, gdouble *fit);

/* Pixels. */
void reference_flow_densify (const ReferenceFlow *flow, gint x, gint y, gdouble *vector);
void reference_flow_warp (const ReferenceFlow *flow, gint x, gint y, gdouble *luma);
void reference_flow_linearise (const ReferenceFlow *flow, gint x, gint y, gdouble *system);
void reference_flow_miss (const ReferenceFlow *flow, gint x, gint y, gdouble *miss);
void reference_flow_median (const ReferenceFlow *flow, gint x, gint y, gdouble *vector);

/* The whole field after the solver's steps. Free with g_free(). */
gfloat *reference_flow_solve (const ReferenceFlow *flow);

/* For a level of the frame's own size: a cell's doubt, and the sum of the cells' costs. The wide
 * fit is the coarser level's, or else the level's own. */
void reference_flow_doubt (const ReferenceFlow *flow, gint x, gint y, gdouble *doubt);
gdouble reference_flow_cost (const ReferenceFlow *flow);

/* A cell of the user's grid: u, v and confidence. */
void reference_flow_output (
    const ReferenceFlow *flow, const OclFlowGrid *grid, gint x, gint y, gdouble cell[3]);
