/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernels of nnf mode share with the host. Shared by C and OpenCL C.
 *
 * A picture is a plane of uints with R, G and B in the low three bytes. Each cell of the grid has a
 * patch, moved to lie inside the picture, and an OclNnfMatch, row by row without padding. */
#ifndef OCL_KERNELS_FLOW_NNF_H
#define OCL_KERNELS_FLOW_NNF_H

#include "kernels/flow/grid.h"
#include "kernels/image/plane.h"

typedef struct
{
  OclPlane pixels;
  int patch_width, patch_height;
  int columns, rows; /* of cells that are matched */
  int spacing; /* pixels from one to the next */
  /* The cells that count towards the mean cost: those whose patch was not moved, if there are any.
   */
  int first_column, last_column, first_row, last_row;
} OclNnfLayout;

typedef struct
{
  int vector; /* x in the low half and y in the high */
  int cost; /* the sum of squared differences, of values in 0...255 */
} OclNnfMatch;

#endif
