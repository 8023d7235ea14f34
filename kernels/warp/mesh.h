/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mesh that bends a frame. Shared by C and OpenCL C.
 *
 * Node (i, j) lies at the target's pixel (i, j) * OCL_MESH_CELL, and the nodes reach past its last
 * pixel. Each has two floats, x and y: how far from there the source is read. They are stored row
 * by row, and are interpolated linearly. */
#ifndef OCL_KERNELS_WARP_MESH_H
#define OCL_KERNELS_WARP_MESH_H

/* The widest register of subsampled chroma lies within one cell. */
#define OCL_MESH_CELL 32

#define OCL_MESH_COUNT_NODES(pixels) (((pixels) -1) / OCL_MESH_CELL + 2)

#endif
