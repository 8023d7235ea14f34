/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The register tile that convolutions are made of: ROWS pixels by one or two vectors of channels.
 * A panel is the weights for those channels, one row of one or two vectors per input value. */
#include "kernels/net/cpu/vector.h"

#define ROWS NET_CPU_TILE_ROWS (OCL_VECTOR_WIDTH)
#define PANEL (2 * LANES)

/* Sixteen registers of four floats hold only half a tile. */
#if OCL_VECTOR_WIDTH >= 8 || defined(__aarch64__)
#define WHOLE_PANELS 1
#else
#define WHOLE_PANELS 0
#endif

/* Weights that come from main memory are fetched a little at a time while the last ones are used.
 */
typedef struct
{
  size_t address, step;
} Lookahead;

/* @vectors must be a constant. */
INLINE void
multiply_tile (Vector sums[ROWS][2], global const float *const rows[ROWS], int depth,
    global const float *weights, int width, int vectors, Lookahead *ahead)
{
  ROLLED_FOR (size_t k = 0; k < (size_t) depth; k++) {
    Vector first = load_vector (weights);
    Vector second = vectors > 1 ? load_vector (weights + LANES) : first;

    prefetch_line (ahead->address);
    ahead->address += ahead->step;
    UNROLLED (i, ROWS) {
      Vector value = rows[i][k];
      sums[i][0] += value * first;
      if (vectors > 1)
        sums[i][1] += value * second;
    }
    weights += width;
  }
}

typedef struct
{
  int first_tile, end_tile, first_panel, end_panel;
  int band_start, band_tiles;
} Share;

INLINE int
count_shares (const NetShares *shares)
{
  return shares->bands * shares->runs_per_band * shares->panel_runs;
}

/* Where part @index of @count things in @parts begins. */
INLINE int
find_part (int count, int parts, int index)
{
  return count / parts * index + smaller (index, count % parts);
}

INLINE Share
find_share (const NetShares *shares, int item)
{
  int run = item % shares->runs_per_band, rest = item / shares->runs_per_band;
  int panel_run = rest % shares->panel_runs, band = rest / shares->panel_runs;
  Share share;

  share.band_start = find_part (shares->tiles, shares->bands, band);
  share.band_tiles = find_part (shares->tiles, shares->bands, band + 1) - share.band_start;
  share.first_tile = share.band_start + find_part (share.band_tiles, shares->runs_per_band, run);
  share.end_tile = share.band_start + find_part (share.band_tiles, shares->runs_per_band, run + 1);
  share.first_panel = find_part (shares->panels, shares->panel_runs, panel_run);
  share.end_panel = find_part (shares->panels, shares->panel_runs, panel_run + 1);
  return share;
}

/* Each group's output channels are padded to whole vectors and cut into panels. */
typedef struct
{
  int group;
  int channel; /* the first, among all outputs */
  int left; /* channels from there to the group's end */
  int column; /* the first, among padded channels */
} Panel;

INLINE Panel
find_panel (const NetConv *conv, int index)
{
  int channels = conv->output.channels / conv->groups;
  int per_group = (channels + PANEL - 1) / PANEL;
  int group = index / per_group, start = index % per_group * PANEL;
  Panel panel = { group, group * channels + start, channels - start,
    group * ((channels + LANES - 1) / LANES * LANES) + start };

  return panel;
}

INLINE int
get_panel_width (Panel panel)
{
  return panel.left > LANES ? PANEL : LANES;
}
