/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/warp-parts.h"

#include <math.h>

OclWarpParts
ocl_warp_parts_split (OclVector extent, const OclVector displacements[OCL_WARP_NODES])
{
  gdouble x = 0, y = 0, turn = 0, growth = 0, spread = 0;

  /* The nodes are symmetric about the centre, so each part's least squares stand alone. */
  for (gint n = 0; n < OCL_WARP_NODES; n++) {
    OclVector node = ocl_mesh_warp_get_node (extent, n), d = displacements[n];

    x += d.x;
    y += d.y;
    turn += node.x * d.y - node.y * d.x;
    growth += node.x * d.x + node.y * d.y;
    spread += node.x * node.x + node.y * node.y;
  }
  x /= OCL_WARP_NODES;
  y /= OCL_WARP_NODES;
  turn /= spread;
  growth /= spread;

  OclWarpParts parts = { { x, y, turn, growth } };
  for (gint n = 0; n < OCL_WARP_NODES; n++) {
    OclVector node = ocl_mesh_warp_get_node (extent, n), d = displacements[n];

    parts.values[OCL_PART_BEND + 2 * n] = d.x - x - growth * node.x + turn * node.y;
    parts.values[OCL_PART_BEND + 2 * n + 1] = d.y - y - growth * node.y - turn * node.x;
  }
  return parts;
}

OclWarpParts
ocl_warp_parts_from_warp (const OclMeshWarp *warp)
{
  OclVector displacements[OCL_WARP_NODES];

  for (gint n = 0; n < OCL_WARP_NODES; n++) {
    OclVector from = ocl_mesh_warp_get_node (warp->extent, n),
              to = ocl_mesh_warp_apply (warp, from);

    displacements[n] = (OclVector){ to.x - from.x, to.y - from.y };
  }
  return ocl_warp_parts_split (warp->extent, displacements);
}

OclMeshWarp
ocl_warp_parts_to_warp (const OclWarpParts *parts, OclVector extent, gdouble scale)
{
  const gdouble *v = parts->values;
  gdouble along = scale * (1 + v[OCL_PART_GROWTH]), across = scale * v[OCL_PART_TURN];
  OclMeshWarp warp = { extent,
    { along, -across, v[OCL_PART_X], across, along, v[OCL_PART_Y], 0, 0, 1 } };

  memcpy (warp.bend, v + OCL_PART_BEND, sizeof (warp.bend));
  return warp;
}

gdouble
ocl_warp_parts_get_margin (const gdouble parts[OCL_PART_BEND], OclVector extent)
{
  gdouble turn = fabs (parts[OCL_PART_TURN]);

  return MAX ((fabs (parts[OCL_PART_X]) + turn * extent.y) / extent.x,
      (fabs (parts[OCL_PART_Y]) + turn * extent.x) / extent.y);
}
