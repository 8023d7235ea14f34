/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/jumps.h"

#include <stdlib.h>

#include "ocl/track/vector.h"

#define MAX_BLOCKS OCL_MOTION_GRID_MAX_BLOCKS

/* Seconds between frames from which a walker moves by more than its own width. */
#define MIN_ELAPSED 0.15f

/* A block has changed from so many grey levels on. If over the share of the frame has, it is the
 * light. */
#define CHANGE_LEVELS 16
#define MAX_CHANGED_SHARE 0.25f

/* Blocks so far apart are one thing, since parts of it look like the background. */
#define REACH 2

/* A thing jumps by at most this many diagonals a second, and so many blocks. */
#define MAX_SPEED 0.25f
#define MAX_JUMP 48

/* About so many of a thing's blocks are compared, and at most so many things: that bounds the cost.
 */
#define PROBES 32
#define MAX_THINGS 24

/* Differences as shares of that to the background. Flow that leaves less than the first is right,
 * and a jump must leave less than the second. */
#define FLOW_ERROR_SHARE 0.4f
#define JUMP_ERROR_SHARE 0.55f

/* The longest jump costs this share more than none, so that of two similar walkers it takes the
 * nearer. */
#define DISTANCE_COST 0.2f

/* Growth is tried in so many steps of this share each way, and must leave less than the last share
 * of the difference. One step is left to the flow. */
#define GROWTH_STEPS 6
#define GROWTH_STEP 0.06f
#define GROWTH_ERROR_SHARE 0.5f

/* It has more freedom than a jump, so it must also leave less than this share of what that does. */
#define GROWTH_MARGIN 0.7f

/* A thing of under so many times the least area, such as a clock's digit, fits some growth by
 * chance. */
#define GROWTH_MIN_AREAS 3

/* A jump is no surer than the flow of a walker. */
#define JUMP_CONFIDENCE 0.3f

typedef struct
{
  gint16 column, row;
} Block;

/* A shift, and the share of its distance from the centre by which each point has moved outwards. */
typedef struct
{
  OclPoint centre, shift;
  gfloat growth;
} Leap;

struct _OclJumps
{
  guint8 now[MAX_BLOCKS], before[MAX_BLOCKS]; /* grey levels */
  guint8 is_new[MAX_BLOCKS]; /* and belongs to no thing yet */
  guint8 was_left[MAX_BLOCKS]; /* it has changed since the frame before */
  Block thing[MAX_BLOCKS];
  gint columns, rows, count;
};

OclJumps *
ocl_jumps_new (void)
{
  return g_new (OclJumps, 1);
}

void
ocl_jumps_free (OclJumps *self)
{
  g_free (self);
}

static inline gint
get_level (const OclLumaHistory *luma, const OclLuma *frame, OclPoint at)
{
  const gsize stride = luma->width;
  const guint8 *pixels = frame->pixels +
      ocl_field_clamp_index (at.y * luma->scale.y - 1, luma->height - 1) * stride +
      ocl_field_clamp_index (at.x * luma->scale.x - 1, luma->width - 1);

  return (pixels[0] + pixels[1] + pixels[stride] + pixels[stride + 1] + 2) / 4;
}

static inline OclPoint
get_vector (const Leap *leap, OclPoint at)
{
  return ocl_vector_add (
      leap->shift, ocl_vector_scale (ocl_vector_subtract (at, leap->centre), leap->growth));
}

/* Returns how many blocks have changed. */
static gint
compare_frames (OclJumps *self, const OclMotionGrid *grid, const OclLumaHistory *luma)
{
  gint changed = 0;

  self->columns = grid->columns;
  self->rows = grid->rows;
  for (gint row = 0, i = 0; row < grid->rows; row++) {
    for (gint column = 0; column < grid->columns; column++, i++) {
      const OclPoint at = ocl_motion_grid_get_position (grid, column, row);
      const gint now = get_level (luma, &luma->current, at);
      const gint before = get_level (luma, luma->past, at);

      self->now[i] = (guint8) now;
      self->before[i] = (guint8) before;
      self->was_left[i] = abs (now - before) > CHANGE_LEVELS;
      self->is_new[i] = self->was_left[i] &&
          abs (now - get_level (luma, &luma->past[luma->n_past - 1], at)) > CHANGE_LEVELS;
      changed += self->was_left[i];
    }
  }
  return changed;
}

static void
take_block (OclJumps *self, gint column, gint row)
{
  if (self->is_new[row * self->columns + column]) {
    self->is_new[row * self->columns + column] = FALSE;
    self->thing[self->count++] = (Block){ (gint16) column, (gint16) row };
  }
}

static void
gather_thing (OclJumps *self, gint seed)
{
  self->count = 0;
  take_block (self, seed % self->columns, seed / self->columns);
  for (gint next = 0; next < self->count; next++) {
    const Block at = self->thing[next];

    for (gint y = MAX (at.row - REACH, 0); y <= MIN (at.row + REACH, self->rows - 1); y++) {
      for (gint x = MAX (at.column - REACH, 0); x <= MIN (at.column + REACH, self->columns - 1);
           x++)
        take_block (self, x, y);
    }
  }
}

/* How much @block differs from the one that it would have come from by (@x, @y). If that has not
 * changed, it was not there. */
static inline gint
get_difference (const OclJumps *self, Block block, gint x, gint y)
{
  const gint column = block.column - x, row = block.row - y;
  const gint here = block.row * self->columns + block.column, there = row * self->columns + column;
  const gboolean was_there = column >= 0 && row >= 0 && column < self->columns &&
      row < self->rows && self->was_left[there];

  return abs (self->now[here] - self->before[was_there ? there : here]);
}

static gboolean
is_explained (const OclJumps *self, const OclMotionGrid *grid, const OclLumaHistory *luma)
{
  gint by_flow = 0, by_rest = 0;

  for (const Block *block = self->thing; block < self->thing + self->count; block++) {
    const gint i = block->row * self->columns + block->column;
    const OclPoint from = ocl_vector_subtract (
        ocl_motion_grid_get_position (grid, block->column, block->row), grid->vectors[i]);

    by_flow += abs (self->now[i] - get_level (luma, luma->past, from));
    by_rest += abs (self->now[i] - self->before[i]);
  }
  return (gfloat) by_flow < FLOW_ERROR_SHARE * (gfloat) by_rest;
}

/* The thing's difference after a jump, or any sum over @limit. */
static gint
get_error (const OclJumps *self, gint x, gint y, gint limit)
{
  const gint stride = self->count / PROBES + 1;
  gint sum = 0;

  for (gint i = 0; i < self->count && sum <= limit; i += stride)
    sum += get_difference (self, self->thing[i], x, y);
  return sum;
}

/* The jump in blocks; none if nothing fits. */
static Block
find_jump (const OclJumps *self, gint range)
{
  const gfloat at_rest = (gfloat) get_error (self, 0, 0, G_MAXINT);
  const gfloat per_square = DISTANCE_COST * at_rest / (gfloat) (range * range);
  const Block middle = self->thing[self->count / 2];
  gint least = (gint) (JUMP_ERROR_SHARE * at_rest);
  Block best = { 0 };

  for (gint row = MAX (middle.row - range, 0); row <= MIN (middle.row + range, self->rows - 1);
       row++) {
    for (gint column = MAX (middle.column - range, 0);
         column <= MIN (middle.column + range, self->columns - 1); column++) {
      const gint x = middle.column - column, y = middle.row - row;

      if (!self->was_left[row * self->columns + column])
        continue;

      const gint cost = (gint) (per_square * (gfloat) (x * x + y * y));
      const gint error = cost + get_error (self, x, y, least - cost);

      if (error < least) {
        least = error;
        best = (Block){ (gint16) x, (gint16) y };
      }
    }
  }
  return best;
}

/* The thing's difference after @leap, or any sum over @limit. */
static gfloat
get_leap_error (const OclJumps *self, const OclMotionGrid *grid, const OclLumaHistory *luma,
    const Leap *leap, gfloat limit)
{
  const gint stride = self->count / (2 * PROBES) + 1;
  gint sum = 0;

  for (gint i = 0; i < self->count && (gfloat) sum <= limit; i += stride) {
    const Block block = self->thing[i];
    const OclPoint at = ocl_motion_grid_get_position (grid, block.column, block.row);

    sum += abs (self->now[block.row * self->columns + block.column] -
        get_level (luma, luma->past, ocl_vector_subtract (at, get_vector (leap, at))));
  }
  return (gfloat) sum;
}

/* Looks for a change of size on the spot, as of someone who walks at the camera. Returns whether it
 * found one that fits better than @best, which it then replaces. */
static gboolean
find_growth (
    const OclJumps *self, const OclMotionGrid *grid, const OclLumaHistory *luma, Leap *best)
{
  OclBounds bounds = OCL_NO_BOUNDS;

  for (const Block *at = self->thing; at < self->thing + self->count; at++)
    bounds = ocl_bounds_include (
        bounds, ocl_motion_grid_get_position (grid, at->column, at->row), grid->pitch);

  const gfloat unit = GROWTH_STEP / 2 * sqrtf (ocl_bounds_get_area (bounds));
  Leap leap = { ocl_bounds_get_centre (bounds) };
  gfloat least = GROWTH_ERROR_SHARE * get_leap_error (self, grid, luma, &leap, G_MAXFLOAT);

  least =
      MIN (least, GROWTH_MARGIN * get_leap_error (self, grid, luma, best, least / GROWTH_MARGIN));
  for (gint step = -GROWTH_STEPS; step <= GROWTH_STEPS; step++) {
    /* The point that stays lies in or near the thing, so it shifts no more than it grows. */
    const gint range = 2 * abs (step);

    leap.growth = GROWTH_STEP * (gfloat) step;
    for (gint y = -range; abs (step) > 1 && y <= range; y++) {
      for (gint x = -range; x <= range; x++) {
        leap.shift = (OclPoint){ unit * (gfloat) x, unit * (gfloat) y };

        const gfloat error = get_leap_error (self, grid, luma, &leap, least);

        if (error < least) {
          least = error;
          *best = leap;
        }
      }
    }
  }
  return best->growth != 0;
}

/* Gives the thing and the blocks around it their vectors, which closes its gaps. */
static void
write_leap (const OclJumps *self, OclMotionGrid *grid, const Leap *leap)
{
  for (const Block *at = self->thing; at < self->thing + self->count; at++) {
    for (gint y = MAX (at->row - 1, 0); y <= MIN (at->row + 1, self->rows - 1); y++) {
      for (gint x = MAX (at->column - 1, 0); x <= MIN (at->column + 1, self->columns - 1); x++) {
        grid->vectors[y * self->columns + x] =
            get_vector (leap, ocl_motion_grid_get_position (grid, x, y));
        grid->confidences[y * self->columns + x] = JUMP_CONFIDENCE;
      }
    }
  }
}

void
ocl_jumps_mend (OclJumps *self, OclMotionGrid *grid, const OclLumaHistory *luma, guint min_blocks)
{
  const gint count = grid->columns * grid->rows;

  if (luma->n_past < 2 || luma->past[0].age < MIN_ELAPSED || MIN (luma->width, luma->height) < 2 ||
      (gfloat) compare_frames (self, grid, luma) > MAX_CHANGED_SHARE * (gfloat) count)
    return;

  const gfloat reach = MAX_SPEED * ocl_motion_grid_get_diagonal (grid) * luma->past[0].age;
  const gint range = ocl_field_clamp_index (reach / grid->pitch.x, MAX_JUMP) + 1;

  for (gint i = 0, things = 0; i < count && things < MAX_THINGS; i++) {
    if (!self->is_new[i])
      continue;
    gather_thing (self, i);
    if ((guint) self->count < min_blocks || is_explained (self, grid, luma))
      continue;

    const Block jump = find_jump (self, range);
    Leap leap = { .shift = {
                      (gfloat) jump.column * grid->pitch.x, (gfloat) jump.row * grid->pitch.y } };
    const gboolean has_grown = (guint) self->count / GROWTH_MIN_AREAS >= min_blocks &&
        find_growth (self, grid, luma, &leap);

    things++;
    if (has_grown || abs (jump.column) > REACH || abs (jump.row) > REACH)
      write_leap (self, grid, &leap);
  }
}
