/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tiles that a convolution's matrix product can be cut into, and the choice among them. */
#pragma once

#include "ocl/net/step.h"

typedef enum
{
  OCL_DESIGN_TILED, /* tiled.gpu.cl, for any GPU */
  OCL_DESIGN_TENSOR_FLOAT, /* mma.gpu.cl, for NVIDIA's tensor cores, with input of floats */
  OCL_DESIGN_TENSOR_HALF, /* the same with input of halves */
} OclDesign;

/* The devices that a tile is for, of those that it fits. */
typedef enum
{
  OCL_TILE_FOR_ALL,
  OCL_TILE_FOR_MANY_REGISTERS, /* others would spill its sums */
  OCL_TILE_FOR_SMALL_GROUPS, /* those that take no larger group than its own */
} OclTileUse;

/* kernels/net/gpu/gemm.h explains these. */
typedef struct
{
  OclDesign design;
  guint pixels, channels; /* of a group */
  guint part_pixels, part_channels; /* of a work-item, or of a warp on tensor cores */
  guint slices, stages;
  OclTileUse use;
} OclTile;

/* A convolution's sizes, as NetGemm counts them. */
typedef struct
{
  gboolean is_half;
  guint chunk; /* channels */
  guint groups, group_inputs, group_outputs, group_blocks;
  guint tap_chunks, chunks;
  guint pixels; /* of one batch item */
} OclGemmShape;

OclGemmShape ocl_gemm_get_shape (const OclStep *step, OclDesign design);

extern const OclTile ocl_tiles[];
extern const guint ocl_n_tiles;

guint ocl_tile_get_group_size (const OclTile *tile);

/* Its sizes as a program's `-D` options. */
gchar *ocl_tile_get_defines (const OclTile *tile);

gboolean ocl_tile_fits (const OclTile *tile, const OclDevice *device);

/* The tile of @design that should be the fastest for @batch items, or NULL if none fits @device. */
const OclTile *ocl_tile_choose (
    const OclStep *step, const OclDevice *device, OclDesign design, guint batch);

/* The same among those that give the very bits that @tile gives. */
const OclTile *ocl_tile_choose_alike (
    const OclStep *step, const OclDevice *device, const OclTile *tile, guint batch);
