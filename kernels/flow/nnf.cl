/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Classic PatchMatch on RGB patches. nnf.h gives the layout. A work-item has a span of one row (see
 * lanes.h): of pixels in nnf_colour, of the user's grid in nnf_output, and else of cells. */
#include "kernels/flow/nnf.h"
#include "kernels/flow/candidate.h"
#include "kernels/image/lanes.h"
#include "kernels/image/sample.h"

/* A patch's root mean square difference, in 0...255, that halves its confidence. */
#define HALF_CONFIDENCE 16.0f

/* The mean colour of each block of @scale by @scale frame pixels. */
kernel void
nnf_colour (global const uchar *frame, OclFrameLayout layout, global uint *picture, OclPlane pixels,
    int scale)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= pixels.height)
    return;

  FOR_SPAN (x, item, pixels.width, 1) {
    int right = min ((x + 1) * scale, layout.width), bottom = min ((y + 1) * scale, layout.height);
    float4 sum = 0.0f;

    for (int row = y * scale; row < bottom; row++) {
      float4 row_sum = 0.0f;
      for (int column = x * scale; column < right; column++)
        row_sum += sample_rgb (frame, &layout, column, row);
      sum += row_sum;
    }
    if (scale > 1)
      sum /= (float) ((right - x * scale) * (bottom - y * scale));
    picture[plane_row (pixels, 1, y) + x] =
        (uint) (sum.x + 0.5f) | (uint) (sum.y + 0.5f) << 8 | (uint) (sum.z + 0.5f) << 16;
  }
}

/* The sum of squared differences, or any value from @enough up once it is clear that it gets there.
 */
INLINE int
colour_cost (const OclNnfLayout *layout, global const uint *a, global const uint *b, int enough)
{
  int sum = 0;

  for (int y = 0; y < layout->patch_height && sum < enough; y++) {
#ifdef WHOLE_ROWS
    typedef uchar four_pixels __attribute__ ((ext_vector_type (16), aligned (1), may_alias));
    int8 sums = 0;

    for (int x = 0; x < layout->patch_width; x += 4) {
      short16 wanted = (short16) (0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3) <
          (short) (layout->patch_width - x);
      short16 differences = wanted &
          (__builtin_convertvector(*(global const four_pixels *) (a + x), short16) -
              __builtin_convertvector(*(global const four_pixels *) (b + x), short16));
      int16 squares =
          __builtin_convertvector(differences, int16) * __builtin_convertvector(differences, int16);
      sums += squares.even + squares.odd;
    }
    int4 four = sums.lo + sums.hi;
    sum += four.x + four.y + four.z + four.w;
#else
    for (int x = 0; x < layout->patch_width; x++) {
      int first = (int) a[x], second = (int) b[x];
      int red = (first & 0xff) - (second & 0xff), blue = (first >> 16) - (second >> 16);
      int green = (first >> 8 & 0xff) - (second >> 8 & 0xff);
      sum += red * red + green * green + blue * blue;
    }
#endif
    a += layout->pixels.pitch;
    b += layout->pixels.pitch;
  }
  return sum;
}

/* A cell's patch, and the best match for it so far. */
typedef struct
{
  int left, top, last_left, last_top;
  global const uint *patch;
  OclNnfMatch best;
} Search;

INLINE Search
search_at (const OclNnfLayout *layout, global const uint *source, int x, int y)
{
  Search search;

  search.last_left = layout->pixels.width - layout->patch_width;
  search.last_top = layout->pixels.height - layout->patch_height;
  search.left = min (max (x * layout->spacing + layout->spacing / 2 - layout->patch_width / 2, 0),
      search.last_left);
  search.top = min (max (y * layout->spacing + layout->spacing / 2 - layout->patch_height / 2, 0),
      search.last_top);
  search.patch = source + plane_row (layout->pixels, 1, search.top) + search.left;
  search.best.vector = NO_VECTOR;
  search.best.cost = INT_MAX;
  return search;
}

/* Tries the target's patch nearest to the one whose corner is at (left, top). */
INLINE void
try_patch (const OclNnfLayout *layout, global const uint *target, Search *search, int left, int top)
{
  left = min (max (left, 0), search->last_left);
  top = min (max (top, 0), search->last_top);

  int vector = pack_vector (left - search->left, top - search->top);
  if (vector == search->best.vector)
    return;

  int cost = colour_cost (
      layout, search->patch, target + plane_row (layout->pixels, 1, top) + left, search->best.cost);
  if (cost < search->best.cost) {
    search->best.vector = vector;
    search->best.cost = cost;
  }
}

/* Tries a random patch within @radius of the best. */
INLINE void
try_random (
    const OclNnfLayout *layout, global const uint *target, Search *search, int radius, uint bits)
{
  int left = search->left + vector_u (search->best.vector),
      top = search->top + vector_v (search->best.vector);

  try_patch (layout, target, search,
      random_between (bits, max (left - radius, 0), min (left + radius, search->last_left)),
      random_between (bits >> 16, max (top - radius, 0), min (top + radius, search->last_top)));
}

/* Tries the vector of another cell, if that exists. */
INLINE void
try_neighbour (const OclNnfLayout *layout, global const uint *target,
    global const OclNnfMatch *matches, Search *search, int x, int y)
{
  if (x < 0 || x >= layout->columns || y < 0 || y >= layout->rows)
    return;

  int vector = matches[y * layout->columns + x].vector;
  try_patch (
      layout, target, search, search->left + vector_u (vector), search->top + vector_v (vector));
}

/* Tries the very patch that a random cell, which is not of @colour, has matched. */
INLINE void
try_chosen (const OclNnfLayout *layout, global const uint *source, global const uint *target,
    global const OclNnfMatch *matches, Search *search, int colour, uint bits)
{
  int y = random_between (bits, 0, layout->rows - 1);
  int x = (random_between (bits >> 16, 0, layout->columns - 1) & ~1) + ((y + colour + 1) & 1);

  if (x >= layout->columns)
    return;

  Search other = search_at (layout, source, x, y);
  int vector = matches[y * layout->columns + x].vector;
  try_patch (layout, target, search, other.left + vector_u (vector), other.top + vector_v (vector));
}

/* Starts each cell at rest, or at a random patch that is better. */
kernel void
nnf_start (global const uint *source, global const uint *target, global OclNnfMatch *matches,
    OclNnfLayout layout, int random)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= layout.rows)
    return;

  FOR_SPAN (x, item, layout.columns, 1) {
    Search search = search_at (&layout, source, x, y);

    try_patch (&layout, target, &search, search.left, search.top);
    try_random (&layout, target, &search, max (search.last_left, search.last_top),
        random_bits (random, x, y, 0));
    matches[y * layout.columns + x] = search.best;
  }
}

/* Improves the cells of one colour of a checkerboard, and the range covers only those. They read
 * cells at odd distances, which have the other colour, so nothing read is being written. */
kernel void
nnf_improve (global const uint *source, global const uint *target, global OclNnfMatch *matches,
    OclNnfLayout layout, int random, int colour, int jump)
{
  int item = get_global_id (0), y = get_global_id (1);
  int first = (y + colour) & 1;

  if (y >= layout.rows)
    return;

  FOR_SPAN (pair, item, (layout.columns + 1 - first) / 2, 1) {
    int x = 2 * pair + first;
    Search search = search_at (&layout, source, x, y);

    search.best = matches[y * layout.columns + x];
    for (int k = 0; k < 8; k++) {
      int distance = k < 4 ? 1 : jump;

      try_neighbour (
          &layout, target, matches, &search, x + step_x (k) * distance, y + step_y (k) * distance);
    }

    /* A draw from afar seldom beats a polished match at once, even where a better one lies beside
     * it. So those draws compete among themselves, and the winner walks downhill first. Some
     * patches suit many, so half of them are patches that other cells have chosen. */
    Search rival = search;
    rival.best.cost = INT_MAX;
    int reach = max (search.last_left, search.last_top), draw = 0;
    for (int radius = reach; radius >= 1; radius /= 2) {
      try_random (&layout, target, &search, radius, random_bits (random, x, y, draw++));
      try_random (&layout, target, &rival, reach, random_bits (random, x, y, draw++));
      try_chosen (
          &layout, source, target, matches, &rival, colour, random_bits (random, x, y, draw++));
    }
    for (int k = 0; k < 16; k++) {
      int stride = max (4 >> k / 4, 1);
      try_patch (&layout, target, &rival,
          rival.left + vector_u (rival.best.vector) + step_x (k) * stride,
          rival.top + vector_v (rival.best.vector) + step_y (k) * stride);
    }
    matches[y * layout.columns + x] = rival.best.cost < search.best.cost ? rival.best : search.best;
  }
}

/* Partial sums of the costs that count, in units of 255 squared. */
kernel void
nnf_total (global const OclNnfMatch *matches, global float *costs, OclNnfLayout layout)
{
  int item = get_global_id (0), y = get_global_id (1);
  float sum = 0.0f;

  if (y >= layout.rows || item * SPAN >= layout.columns)
    return;

  FOR_SPAN (x, item, layout.columns, 1) {
    if (x >= layout.first_column && x <= layout.last_column && y >= layout.first_row &&
        y <= layout.last_row)
      sum += (float) matches[y * layout.columns + x].cost * (1.0f / (255 * 255));
  }
  costs[span_number (item, y, layout.columns)] = sum;
}

/* Gives each cell of the user's grid the match that covers it, and sums the vectors' lengths. */
kernel void
nnf_output (global const OclNnfMatch *matches, global float *vectors, global float *confidence,
    global float *lengths, OclNnfLayout layout, OclFlowGrid grid)
{
  int item = get_global_id (0), y = get_global_id (1);
  int scale = grid.is_reversed ? -grid.scale : grid.scale, span = layout.spacing * grid.scale;
  float half_cost =
      HALF_CONFIDENCE * HALF_CONFIDENCE * (float) (3 * layout.patch_width * layout.patch_height);
  float length = 0.0f;

  if (y >= grid.height || item * SPAN >= grid.width)
    return;

  FOR_SPAN (x, item, grid.width, 1) {
    OclNnfMatch match = matches[y * grid.size / span * layout.columns + x * grid.size / span];
    float u = (float) (vector_u (match.vector) * scale),
          v = (float) (vector_v (match.vector) * scale);
    int cell = y * grid.width + x;

    vectors[2 * cell] = u;
    vectors[2 * cell + 1] = v;
    confidence[cell] = min (half_cost / (half_cost + (float) match.cost), 1.0f);
    length += sqrt (u * u + v * v);
  }
  lengths[span_number (item, y, grid.width)] = length;
}
