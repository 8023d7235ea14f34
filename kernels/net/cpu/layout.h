/* What the host and the CPU kernels share. Valid as C and as OpenCL C. */
#ifndef OCL_KERNELS_NET_CPU_LAYOUT_H
#define OCL_KERNELS_NET_CPU_LAYOUT_H

#include "kernels/net/layout.h"

/* The floats in a kernel's vector, for registers of @width floats. Narrow registers go in pairs. */
#define NET_CPU_LANES(width) ((width) >= 16 ? 16 : 8)

/* A tile is this many pixels by two vectors of channels. Seven divides the sides of most nets'
 * maps; six is what 16 registers hold, or 32 of half the width. */
#define NET_CPU_TILE_ROWS(width) ((width) >= 16 ? 7 : 6)

/* An inner product reads rows of weights this long, so that a row it skips saves whole lines. */
#define NET_CPU_DENSE_PANEL 256
#define NET_CPU_DENSE_ROWS 16 /* inputs that share one reading of the weights */

/* The vectors that a work-item of a Winograd convolution keeps between its products and its output
 * transform: 126 KiB of stack at most. */
#define NET_CPU_WINOGRAD_VECTORS (36 * 4 * 7 * 2)

#define NET_CPU_LRN_MAX_CHANNELS 1024
#define NET_CPU_LRN_MAX_SIZE 17

/* How a product of tiles and panels of weights is dealt out: a work-item takes a run of each. */
typedef struct
{
  int tiles, tiles_per_item, tile_runs;
  int panels, panels_per_item, panel_runs;
  int tiles_first; /* consecutive work-items share their panels, not their tiles */
} NetShares;

/* Winograd's F(size x size, r x r), where side = size + r - 1 is 4 or 6. */
typedef struct
{
  int side, size;
  int across, down; /* patches per image */
} NetWinograd;

#endif
