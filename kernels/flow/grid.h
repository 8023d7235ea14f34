/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The result of either mode on the device. Shared by C and OpenCL C.
 *
 * Vectors are two floats per cell of the user's grid, and confidence is one, row by row without
 * padding. A kernel whose values are to be averaged leaves one partial sum per work-item. */
#ifndef OCL_KERNELS_FLOW_GRID_H
#define OCL_KERNELS_FLOW_GRID_H

/* The host learns about a frame from this many probes, spread evenly over it. */
#define OCL_FLOW_PROBE_COLUMNS 24
#define OCL_FLOW_PROBE_ROWS 16
#define OCL_FLOW_PROBES (OCL_FLOW_PROBE_COLUMNS * OCL_FLOW_PROBE_ROWS)

typedef struct
{
  int width, height;
  int size; /* frame pixels per cell */
  int scale; /* frame pixels per pixel that was matched */
  int is_reversed; /* things moved from the target to the source */
} OclFlowGrid;

/* Every @step-th cell of the grid in both directions, in the same layout. It may be empty. */
typedef struct
{
  int width, height, step;
} OclFlowOverview;

/* One cell's result, and a share of each sum over the frame. */
typedef struct
{
  int column, row;
  float u, v, confidence;
  float length, cost;
} OclFlowProbe;

#endif
