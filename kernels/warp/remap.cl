/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples one plane of a frame (see texel-plane.h) along a mesh (see mesh.h). A work-item
 * computes a span of one row of the target (see lanes.h), which is not cropped. */
#include "kernels/warp/mesh.h"
#include "kernels/warp/texels.h"

INLINE void
remap_span (global const uchar *source, const OclTexelPlane *from, global uchar *target,
    const OclTexelPlane *to, global const float *mesh, int columns, int kind, int item, int y)
{
  floats pixel_y = texel_to_pixel_y (to, (float) y);
  int row = (y << to->shift_y) / OCL_MESH_CELL;
  float down = LANE (pixel_y, 0) * (1.0f / OCL_MESH_CELL) - (float) row;

  FOR_SPAN (x, item, to->width, LANES) {
    int column = (x << to->shift_x) / OCL_MESH_CELL;
    global const float *node = mesh + 2 * (row * columns + column);
    float4 above = vload4 (0, node), below = vload4 (0, node + 2 * columns);
    float4 sides = above + (below - above) * down;
    floats pixel_x = texel_to_pixel_x (to, to_floats (count_from (x)));
    floats across = pixel_x * (1.0f / OCL_MESH_CELL) - (float) column;

    texel_store (target, to, kind, x, y,
        texel_sample (source, from, kind,
            texel_from_pixel_x (from, pixel_x + blend (sides.x, sides.z, across)),
            texel_from_pixel_y (from, pixel_y + blend (sides.y, sides.w, across))));
  }
}

kernel void
warp_remap (global const uchar *source, OclTexelPlane from, global uchar *target, OclTexelPlane to,
    global const float *mesh, int columns)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= to.height)
    return;
  FOR_TEXEL_KIND (kind, to, remap_span (source, &from, target, &to, mesh, columns, kind, item, y))
}
