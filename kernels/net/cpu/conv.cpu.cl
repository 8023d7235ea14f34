/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any convolution, as a matrix product that reads its patches in place. One work-item computes a
 * run of tiles (ROWS consecutive output pixels) for a run of panels.
 *
 * The weights are the panels of ocl_step_pack_panel(), then zeros for one pixel of padding. */
#include "kernels/net/cpu/tile.h"

/* The top left corners of a tile's windows. */
typedef struct
{
  int y[ROWS], x[ROWS], place[ROWS];
  int pixel, count;
  int inside; /* no window reaches the padding */
} Windows;

typedef struct
{
  int image, y, x;
} Cursor;

/* Moves @cursor on by a tile. Rows past the last pixel repeat it. */
INLINE void
find_windows (Windows *windows, const NetConv *conv, Cursor *cursor)
{
  const NetWindow *window = &conv->window;
  int last_y = conv->input.height - 1 - (window->height - 1) * window->dilation_y;
  int last_x = conv->input.width - 1 - (window->width - 1) * window->dilation_x;

  if (cursor->x + ROWS <= conv->output.width) {
    int y = cursor->y * window->stride_y - window->pad_top;
    int x = cursor->x * window->stride_x - window->pad_left;
    int place = ((cursor->image * conv->input.height + y) * conv->input.width + x) *
        conv->input.pixel_stride;
    UNROLLED (i, ROWS) {
      windows->y[i] = y;
      windows->x[i] = x + i * window->stride_x;
      windows->place[i] = place + i * window->stride_x * conv->input.pixel_stride;
    }
    windows->inside = y >= 0 && y <= last_y && x >= 0 && windows->x[ROWS - 1] <= last_x;
    cursor->x += ROWS;
    return;
  }

  windows->inside = 1;
  ROLLED_FOR (int i = 0; i < ROWS; i++) {
    if (cursor->x == conv->output.width && i < windows->count) {
      cursor->x = 0;
      if (++cursor->y == conv->output.height) {
        cursor->y = 0;
        cursor->image++;
      }
    }
    cursor->x += i < windows->count;

    int y = windows->y[i] = cursor->y * window->stride_y - window->pad_top;
    int x = windows->x[i] = (cursor->x - 1) * window->stride_x - window->pad_left;
    windows->place[i] = ((cursor->image * conv->input.height + y) * conv->input.width + x) *
        conv->input.pixel_stride;
    windows->inside &= y >= 0 && y <= last_y && x >= 0 && x <= last_x;
  }
}

typedef struct
{
  global const float *input, *zeros, *residual;
  global float *output;
  int depth; /* input channels per group */
  int joined; /* the taps of a window's row are adjacent in memory, as in a first layer */
} Operands;

/* Windows that lie inside the image, and whose rows are adjacent in memory. A first layer has so
 * few terms in a row that the general way would take longer to find them than to add them. */
INLINE void
sum_rows (Vector sums[ROWS][2], const Operands *operands, const NetConv *conv,
    const Windows *windows, global const float *weights, int width, int vectors, Lookahead *ahead)
{
  const size_t run = conv->window.width * operands->depth;
  const size_t pitch =
      (size_t) conv->window.dilation_y * conv->input.width * conv->input.pixel_stride;
  global const float *rows[ROWS];

  UNROLLED (i, ROWS)
    rows[i] = operands->input + windows->place[i];
  ROLLED_FOR (size_t row = 0, start = 0; row < (size_t) conv->window.height;
              row++, start += pitch) {
    ROLLED_FOR (size_t k = start; k < start + run; k++, weights += width) {
      prefetch_line (ahead->address);
      ahead->address += ahead->step;
      add_term (sums, rows, k, weights, vectors);
    }
  }
}

INLINE void
sum_taps (Vector sums[ROWS][2], global const float *input, const Operands *operands,
    const NetConv *conv, const Windows *windows, global const float *weights, int width,
    int vectors, Lookahead *ahead)
{
  const NetWindow *window = &conv->window;

  ROLLED_FOR (int row = 0; row < window->height; row++) {
    ROLLED_FOR (int column = 0; column < window->width; column++) {
      int down = row * window->dilation_y, right = column * window->dilation_x;
      int shift = (down * conv->input.width + right) * conv->input.pixel_stride;
      global const float *rows[ROWS];

      if (windows->inside) {
        UNROLLED (i, ROWS)
          rows[i] = input + (windows->place[i] + shift);
      } else {
        UNROLLED (i, ROWS) {
          int inside = ((uint) (windows->y[i] + down) < (uint) conv->input.height) &
              ((uint) (windows->x[i] + right) < (uint) conv->input.width);
          rows[i] = inside ? input + (windows->place[i] + shift) : operands->zeros;
        }
      }
      multiply_tile (sums, rows, operands->depth, weights, width, vectors, ahead);
      weights += operands->depth * width;
    }
  }
}

INLINE void
convolve_tile (const Operands *operands, const NetConv *conv, const Windows *windows,
    global const float *weights, Panel panel, int width, int vectors, Lookahead *ahead)
{
  Vector sums[ROWS][2];

  UNROLLED (i, ROWS) {
    UNROLLED_UP_TO (v, vectors, 2)
      sums[i][v] = load_vector (weights + v * LANES);
  }
  if (windows->inside && operands->joined) {
    sum_rows (sums, operands, conv, windows, weights + width, width, vectors, ahead);
  } else {
    sum_taps (sums, operands->input + panel.group * operands->depth, operands, conv, windows,
        weights + width, width, vectors, ahead);
  }
  store_tile (sums, operands->residual, operands->output, conv, windows->pixel, windows->count,
      panel.channel, panel.left, vectors);
}

kernel void
convolve (global const float *input, global const float *residual, global const float *weights,
    global float *output, NetConv step, NetShares shares, int zeros)
{
  int item = get_global_id (0);
  if (item >= count_shares (&shares))
    return;

  const NetConv conv = step;
  int depth = conv.input.channels / conv.groups, channels = conv.output.channels / conv.groups;
  int panel_rows = 1 + depth * conv.window.height * conv.window.width;
  int pixels = conv.output.images * conv.output.height * conv.output.width;
  Operands operands = { input + conv.input.offset, weights + zeros, residual, output, depth,
    conv.input.pixel_stride == depth && conv.window.dilation_x == 1 };

  Share share = find_share (&shares, item);
  Panel first = find_panel (&conv, share.first_panel);
  int row = share.first_tile * ROWS / conv.output.width;
  Cursor cursor = { row / conv.output.height, row % conv.output.height,
    share.first_tile * ROWS % conv.output.width };

  Lookahead ahead =
      start_lookahead (&shares, &share, weights + first.column * panel_rows, panel_rows);

  for (int tile = share.first_tile; tile < share.end_tile; tile++) {
    Windows windows;
    windows.pixel = tile * ROWS;
    windows.count = smaller (ROWS, pixels - windows.pixel);
    find_windows (&windows, &conv, &cursor);

    Panel panel = first;
    for (int index = share.first_panel; index < share.end_panel; index++) {
      global const float *filters = weights + panel.column * panel_rows;
      int width = get_panel_width (panel);

      if (WHOLE_PANELS && width == PANEL) {
        convolve_tile (&operands, &conv, &windows, filters, panel, PANEL, 2, &ahead);
      } else {
        ROLLED_FOR (int lane = 0; lane < width; lane += LANES) {
          Panel part = { panel.group, panel.channel + lane, panel.left - lane, 0 };
          convolve_tile (&operands, &conv, &windows, filters + lane, part, width, 1, &ahead);
        }
      }

      panel.column += width;
      panel.channel += smaller (width, panel.left);
      panel.left -= width;
      if (panel.left <= 0) {
        panel.group++;
        panel.left = channels;
      }
    }
  }
}
