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

/* Adds element @k of each row times one row of a panel. @vectors must be a constant. */
INLINE void
add_term (Vector sums[ROWS][2], global const float *const rows[ROWS], size_t k,
    global const float *weights, int vectors)
{
  Vector first = load_vector (weights);
  Vector second = vectors > 1 ? load_vector (weights + LANES) : first;

  UNROLLED (i, ROWS) {
    Vector value = rows[i][k];
    sums[i][0] += value * first;
    if (vectors > 1)
      sums[i][1] += value * second;
  }
}

INLINE void
multiply_tile (Vector sums[ROWS][2], global const float *const rows[ROWS], int depth,
    global const float *weights, int width, int vectors, Lookahead *ahead)
{
  ROLLED_FOR (size_t k = 0; k < (size_t) depth; k++) {
    prefetch_line (ahead->address);
    ahead->address += ahead->step;
    add_term (sums, rows, k, weights, vectors);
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

/* The work-items that share a run of panels, from @panels on, fetch the next run between them. */
INLINE Lookahead
start_lookahead (
    const NetShares *shares, const Share *share, global const float *panels, int panel_rows)
{
  Lookahead ahead = { (size_t) panels, 0 };

  if (shares->panel_runs > 1) {
    size_t size =
        (size_t) (share->end_panel - share->first_panel) * panel_rows * PANEL * sizeof (float);
    ahead.step = (PANEL * sizeof (float) + share->band_tiles - 1) / share->band_tiles;
    ahead.address += size + size / share->band_tiles * (share->first_tile - share->band_start);
  }
  return ahead;
}

/* Finishes @count pixels from @pixel, and at most @left channels from @channel. */
INLINE void
store_tile (Vector sums[ROWS][2], global const float *residual, global float *output,
    const NetConv *conv, int pixel, int count, int channel, int left, int vectors)
{
  const int whole = count == ROWS && left >= vectors * LANES;
  const ptrdiff_t stride = conv->output.pixel_stride;

  output += conv->output.offset + pixel * conv->output.pixel_stride + channel;
  if (conv->has_residual)
    residual += conv->residual.offset + pixel * conv->residual.pixel_stride + channel;
  if (whole && conv->has_residual) {
    UNROLLED (i, ROWS) {
      UNROLLED_UP_TO (v, vectors, 2)
        sums[i][v] += load_vector (residual + v * LANES);
      residual += conv->residual.pixel_stride;
    }
  }
  if (whole && conv->activation.kind <= NET_ACTIVATION_CLIP) {
    UNROLLED (i, ROWS) {
      UNROLLED_UP_TO (v, vectors, 2) {
        store_vector (clip_vector (sums[i][v], conv->activation.alpha, conv->activation.beta),
            output + v * LANES);
      }
      output += stride;
    }
    return;
  }
  if (whole && conv->activation.kind == NET_ACTIVATION_LEAKY) {
    UNROLLED (i, ROWS) {
      UNROLLED_UP_TO (v, vectors, 2)
        store_vector (leak_vector (sums[i][v], conv->activation.alpha), output + v * LANES);
      output += stride;
    }
    return;
  }

  /* A copy, since indexing the sums by a variable would keep them out of registers. */
  Vector spilled[ROWS * 2];
  spilled[ROWS] = 0.0f;
  UNROLLED (i, ROWS) {
    UNROLLED_UP_TO (v, vectors, 2)
      spilled[i * vectors + v] = sums[i][v];
  }
  ROLLED_FOR (int i = 0; !whole && conv->has_residual && i < count * vectors; i++) {
    int lane = i % vectors * LANES;
    spilled[i] +=
        load_lanes (residual + (i / vectors * conv->residual.pixel_stride + lane), left - lane);
  }
  activate_vectors (spilled, (ROWS * vectors + 1) & -2, conv->activation);

  if (whole) {
    UNROLLED (i, ROWS) {
      UNROLLED_UP_TO (v, vectors, 2)
        store_vector (spilled[i * vectors + v], output + v * LANES);
      output += stride;
    }
    return;
  }
  ROLLED_FOR (int i = 0; i < count; i++, output += stride) {
    UNROLLED_UP_TO (v, vectors, 2)
      store_lanes (spilled[i * vectors + v], output + v * LANES, left - v * LANES);
  }
}
