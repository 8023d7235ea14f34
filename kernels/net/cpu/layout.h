/* SPDX-License-Identifier: LGPL-2.1-or-later */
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

/* The elements of an elementwise work-item that has to gather them; twice that with a remainder. */
#define NET_CPU_GATHERED 512

#define NET_CPU_LRN_MAX_CHANNELS 1024
#define NET_CPU_LRN_MAX_SIZE 17

/* How a product of tiles and panels of weights is dealt out. A work-item takes a run of each, and
 * runs differ in length by one at most. Work-items go through a band's runs of tiles, then through
 * the runs of panels, then through the bands; a core takes consecutive work-items. */
typedef struct
{
  int tiles, panels;
  int bands, runs_per_band, panel_runs;
} NetShares;

/* Three rows of a map between two convolutions: 126 KiB of stack, as for Winograd's. */
#define NET_CPU_RING_FLOATS (126 * 256)

/* A pointwise convolution and a depthwise one, in bands of an even number of the input's rows. */
typedef struct
{
  NetMap input, output;
  NetActivation inner_activation, activation;
  int pools; /* 1 or 0 */
  int band;
} NetRows;

/* Winograd's F(size x size, r x r), where side = size + r - 1 is 4 or 6. */
typedef struct
{
  int side, size;
  int across, down; /* patches per image */
} NetWinograd;

#endif
