/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/mesh-warp.h"

#include <math.h>

#define CELLS (OCL_WARP_SIDE - 1)

/* In pixels. At a black and white edge, it is half a level. */
#define UNSEEN_SHIFT 0.002
/* Halvings, for a share that is right to a thousandth. */
#define BISECTIONS 10

OclVector
ocl_mesh_warp_get_extent (gint width, gint height)
{
  return (OclVector){ MAX (width - 1, 1) / 2.0, MAX (height - 1, 1) / 2.0 };
}

OclMeshWarp
ocl_mesh_warp_make (OclVector extent, gdouble scale)
{
  return (OclMeshWarp){ extent, { scale, 0, 0, 0, scale, 0, 0, 0, 1 } };
}

OclVector
ocl_mesh_warp_get_node (OclVector extent, gint node)
{
  gint column = node % OCL_WARP_SIDE, row = node / OCL_WARP_SIDE;

  return (OclVector){ extent.x * (2.0 * column / CELLS - 1), extent.y * (2.0 * row / CELLS - 1) };
}

/* The cell along one axis, and the @share of it that lies before @place. NaN gives the first. */
static gint
locate (gdouble place, gdouble extent, gdouble *share)
{
  gdouble at = (place / extent + 1) * (CELLS / 2.0);

  at = at > 0 ? MIN (at, CELLS) : 0;

  gint cell = MIN ((gint) at, CELLS - 1);
  *share = at - cell;
  return cell;
}

OclWarpCell
ocl_mesh_warp_find_cell (OclVector extent, OclVector place)
{
  gdouble x, y;
  gint first = locate (place.y, extent.y, &y) * OCL_WARP_SIDE + locate (place.x, extent.x, &x);

  return (OclWarpCell){ { first, first + 1, first + OCL_WARP_SIDE, first + OCL_WARP_SIDE + 1 },
    { (1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y } };
}

OclVector
ocl_mesh_warp_apply (const OclMeshWarp *warp, OclVector place)
{
  OclWarpCell cell = ocl_mesh_warp_find_cell (warp->extent, place);
  OclVector flat = ocl_mesh_warp_project (warp, place), bend = ocl_mesh_warp_get_bend (warp, &cell);

  return (OclVector){ flat.x + bend.x, flat.y + bend.y };
}

static OclVector
apply_to_node (const OclMeshWarp *warp, gint node)
{
  OclVector result = ocl_mesh_warp_project (warp, ocl_mesh_warp_get_node (warp->extent, node));

  return (OclVector){ result.x + warp->bend[node].x, result.y + warp->bend[node].y };
}

OclMeshWarp
ocl_mesh_warp_compose (const OclMeshWarp *first, const OclMeshWarp *second)
{
  OclMeshWarp both = { first->extent };
  gdouble *h = both.homography;

  for (gint i = 0; i < 9; i++) {
    for (gint k = 0; k < 3; k++)
      h[i] += second->homography[i / 3 * 3 + k] * first->homography[3 * k + i % 3];
  }
  for (gint i = 0; i < 9; i++)
    h[i] /= MAX (h[8], OCL_WARP_LEAST_DEPTH);
  for (gint node = 0; node < OCL_WARP_NODES; node++) {
    OclVector whole = ocl_mesh_warp_apply (second, apply_to_node (first, node));
    OclVector flat = apply_to_node (&both, node);

    both.bend[node] = (OclVector){ whole.x - flat.x, whole.y - flat.y };
  }
  return both;
}

void
ocl_mesh_warp_shift (OclMeshWarp *warp, OclVector shift)
{
  for (gint i = 0; i < 3; i++) {
    warp->homography[i] += shift.x * warp->homography[6 + i];
    warp->homography[3 + i] += shift.y * warp->homography[6 + i];
  }
}

/* The least and the greatest shift after which the whole picture maps into the other one. On an
 * axis where none does, @least is above @greatest. */
static void
get_room (const OclMeshWarp *warp, OclVector *least, OclVector *greatest)
{
  *least = (OclVector){ -G_MAXDOUBLE, -G_MAXDOUBLE };
  *greatest = (OclVector){ G_MAXDOUBLE, G_MAXDOUBLE };

  /* Only the nodes at the sides can be outermost. */
  for (gint i = 0; i < OCL_WARP_SIDE; i++) {
    least->x = MAX (least->x, -warp->extent.x - apply_to_node (warp, i * OCL_WARP_SIDE).x);
    least->y = MAX (least->y, -warp->extent.y - apply_to_node (warp, i).y);
    greatest->x =
        MIN (greatest->x, warp->extent.x - apply_to_node (warp, i * OCL_WARP_SIDE + CELLS).x);
    greatest->y =
        MIN (greatest->y, warp->extent.y - apply_to_node (warp, CELLS * OCL_WARP_SIDE + i).y);
  }
}

/* The map that lies @share of the way from @plain to @warp, with the shift of @warp. */
static OclMeshWarp
weaken (const OclMeshWarp *warp, const OclMeshWarp *plain, gdouble share)
{
  OclMeshWarp weaker = *warp;

  for (gint i = 0; i < 9; i++) {
    if (i % 3 < 2)
      weaker.homography[i] += (plain->homography[i] - warp->homography[i]) * (1 - share);
  }
  for (gint node = 0; node < OCL_WARP_NODES; node++)
    weaker.bend[node] = (OclVector){ warp->bend[node].x * share, warp->bend[node].y * share };
  return weaker;
}

static gboolean
has_room (const OclMeshWarp *warp)
{
  OclVector least, greatest;

  get_room (warp, &least, &greatest);
  return least.x <= greatest.x && least.y <= greatest.y;
}

gboolean
ocl_mesh_warp_keep_inside (OclMeshWarp *warp, gdouble scale)
{
  gboolean fits = has_room (warp);
  OclVector least, greatest;

  if (!fits) {
    OclMeshWarp plain = ocl_mesh_warp_make (warp->extent, scale);
    gdouble share = 0;

    for (gint i = 1; i <= BISECTIONS; i++) {
      OclMeshWarp tried = weaken (warp, &plain, share + ldexp (1, -i));

      share += has_room (&tried) ? ldexp (1, -i) : 0;
    }
    *warp = weaken (warp, &plain, share);
  }
  get_room (warp, &least, &greatest);

  OclVector shift = { CLAMP (0, least.x, greatest.x), CLAMP (0, least.y, greatest.y) };
  ocl_mesh_warp_shift (warp, shift);
  return !fits || shift.x != 0 || shift.y != 0;
}

gdouble
ocl_mesh_warp_get_distance (const OclMeshWarp *first, const OclMeshWarp *second)
{
  gdouble most = 0;

  for (gint node = 0; node < OCL_WARP_NODES; node++) {
    OclVector a = apply_to_node (first, node), b = apply_to_node (second, node);

    most = MAX (most, (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
  }
  return sqrt (most);
}

gboolean
ocl_mesh_warp_is_identity (const OclMeshWarp *warp)
{
  OclMeshWarp identity = ocl_mesh_warp_make (warp->extent, 1);

  return ocl_mesh_warp_get_distance (warp, &identity) < UNSEEN_SHIFT;
}

void
ocl_mesh_warp_fill_mesh (const OclMeshWarp *warp, const OclMesh *mesh)
{
  OclPoint *node = mesh->nodes;

  for (gint row = 0; row < mesh->rows; row++) {
    for (gint column = 0; column < mesh->columns; column++) {
      OclVector from = { column * OCL_MESH_CELL - warp->extent.x,
        row * OCL_MESH_CELL - warp->extent.y };
      OclVector to = ocl_mesh_warp_apply (warp, from);

      *node++ = (OclPoint){ (gfloat) (to.x - from.x), (gfloat) (to.y - from.y) };
    }
  }
}
