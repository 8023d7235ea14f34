/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/parallax.h"

#include <string.h>

#include "ocl/track/epipolar.h"
#include "ocl/track/vector.h"

#define MAX_BLOCKS OCL_MOTION_GRID_MAX_BLOCKS

/* A vector at rest misses its epipolar line by the flow's error in pixels, and by a share of its
 * length, as lenses distort and shutters roll. */
#define MISS_NOISE 0.3f
#define MISS_SHARE 0.08f

/* Neighbours lie on one surface if they differ by no more than noise in pixels and a slope. At that
 * slope the motion would change by so many times its length along the frame's diagonal. */
#define STEP_NOISE 0.1f
#define STEP_SLOPE 15.0f

/* A surface is at rest if the camera's model fits it in this share of the frame. */
#define MIN_FITTING_SHARE 0.03f

/* A point lags if it falls behind the camera's model by this share. So does an object that the
 * camera follows, and flow that spreads from it may join it to the ground in places. A lagging
 * surface is therefore at rest only if the second share of its outline is such a joint. */
#define LAG_SHARE 0.3f
#define MIN_JOINED_SHARE 0.35f

/* A surface that reaches out of the picture may be so many times as fast as the camera's course. */
#define MAX_SPEED_RATIO 12.0f

/* A surface reaches out of the picture if it comes within so many blocks of what has no match. */
#define EDGE_BLOCKS 2

/* The scene has depth if this share of it is at rest and yet does not fit the camera's model. */
#define MIN_DEEP_SHARE 0.08f

/* The background behind objects is filled in on a grid of this many tiles each way. */
#define TILES 20

typedef enum
{
  BLOCK_OFF_LINE, /* it breaks the epipolar constraint */
  BLOCK_ON_LINE, /* it does not, and has no surface yet */
  BLOCK_LAGGING, /* the same, and it lags */
  BLOCK_ISLAND,
  BLOCK_AT_REST,
} BlockState;

/* What a block says about its surface. */
typedef enum
{
  HINT_NONE,
  HINT_FITS, /* it moves as the camera's model does */
  HINT_LEAVES, /* it lies at an edge of the picture, and moves as a thing at rest could there */
  HINT_ENTERS, /* it lies at an edge, and does not */
  N_HINTS,
} Hint;

typedef struct
{
  OclPoint parallax; /* against the camera's model */
  gfloat count;
} Tile;

struct _OclParallax
{
  guint8 states[MAX_BLOCKS];
  guint8 hints[MAX_BLOCKS];
  gfloat least_step, step_share;
  struct
  {
    guint16 column, row;
  } queue[MAX_BLOCKS];
  Tile tiles[TILES * TILES];
};

OclParallax *
ocl_parallax_new (void)
{
  return g_new (OclParallax, 1);
}

void
ocl_parallax_free (OclParallax *self)
{
  g_free (self);
}

static gboolean
fits (OclPoint vector, OclPoint model)
{
  return ocl_vector_get_square (ocl_vector_subtract (vector, model)) <=
      OCL_PARALLAX_SHARE * OCL_PARALLAX_SHARE * ocl_vector_get_square (model) +
      STEP_NOISE * STEP_NOISE;
}

static gboolean
is_at_edge (const OclMotionGrid *grid, OclPoint position, OclPoint vector)
{
  const OclPoint margin = ocl_vector_scale (grid->pitch, EDGE_BLOCKS);

  return position.x - MAX (vector.x, 0) < margin.x || position.y - MAX (vector.y, 0) < margin.y ||
      position.x - MIN (vector.x, 0) > (gfloat) grid->width - margin.x ||
      position.y - MIN (vector.y, 0) > (gfloat) grid->height - margin.y;
}

/* Near things outrun the camera's model along its course. Far ones lag behind it, and they are seen
 * in the upper part of a picture. */
static gboolean
could_be_at_rest (OclPoint vector, OclPoint camera, OclPoint course, gboolean may_be_far)
{
  const OclPoint parallax = ocl_vector_subtract (vector, camera);
  const gfloat ratio = ocl_vector_dot (parallax, course) >= 0 ? MAX_SPEED_RATIO : may_be_far;

  return ocl_vector_get_square (parallax) <= ratio * ratio * ocl_vector_get_square (course);
}

static void
judge_blocks (OclParallax *self, const OclMotionGrid *source, const OclAffineMotion *course,
    const OclPoint *camera)
{
  const OclMotionGrid grid = *source; /* which the stores below cannot alias */
  const OclEpipolar epipolar = ocl_epipolar_fit (&grid);

  for (gint row = 0, i = 0; row < grid.rows; row++) {
    for (gint column = 0; column < grid.columns; column++, i++) {
      const OclPoint v = grid.vectors[i], model = camera[i];

      if (fits (v, model)) {
        self->hints[i] = HINT_FITS;
        self->states[i] = BLOCK_ON_LINE;
        continue;
      }

      const OclPoint at = ocl_motion_grid_get_position (&grid, column, row);
      const gfloat miss = MISS_NOISE + MISS_SHARE * ocl_vector_get_length (v);

      if (!(ocl_epipolar_get_squared_miss (&epipolar, at, v) < miss * miss))
        self->states[i] = BLOCK_OFF_LINE;
      else if (ocl_vector_dot (v, model) < (1 - LAG_SHARE) * ocl_vector_get_square (model))
        self->states[i] = BLOCK_LAGGING;
      else
        self->states[i] = BLOCK_ON_LINE;

      if (!is_at_edge (&grid, at, v))
        self->hints[i] = HINT_NONE;
      else if (could_be_at_rest (v, model, ocl_affine_motion_at (course, at), 2 * row < grid.rows))
        self->hints[i] = HINT_LEAVES;
      else
        self->hints[i] = HINT_ENTERS;
    }
  }
}

/* Sets how far neighbours on one surface may differ. It grows with their own speed and with the
 * camera's, since the ground's flow is steep also where it is slow. */
static void
set_steps (OclParallax *self, const OclMotionGrid *grid, const OclAffineMotion *course)
{
  const OclPoint corner = ocl_affine_motion_at (course, (OclPoint){ 0, 0 });
  const OclPoint opposite =
      ocl_affine_motion_at (course, (OclPoint){ (gfloat) grid->width, (gfloat) grid->height });

  self->step_share = STEP_SLOPE / 2 * grid->pitch.x / ocl_motion_grid_get_diagonal (grid);
  self->least_step = STEP_NOISE +
      self->step_share * (ocl_vector_get_length (corner) + ocl_vector_get_length (opposite)) / 2;
}

typedef struct
{
  BlockState state; /* of the blocks that it takes in */
  OclPoint vector; /* of the block whose neighbours are looked at */
  gfloat step; /* by which they may differ from it */
  gint count;
  gint hints[N_HINTS];
  gint joints, breaks; /* along its outline */
} Surface;

static inline void
visit (OclParallax *self, const OclMotionGrid *grid, Surface *surface, gint column, gint row)
{
  const gint block = row * grid->columns + column;
  const BlockState state = self->states[block];

  if (state == BLOCK_ISLAND)
    return;

  const gboolean is_smooth = ocl_vector_get_square (ocl_vector_subtract (grid->vectors[block],
                                 surface->vector)) <= surface->step * surface->step;

  if (is_smooth && state == surface->state) {
    self->states[block] = BLOCK_ISLAND;
    self->queue[surface->count].column = (guint16) column;
    self->queue[surface->count++].row = (guint16) row;
  } else if (is_smooth && state == BLOCK_AT_REST) {
    surface->joints++;
  } else {
    surface->breaks++;
  }
}

static gboolean
is_at_rest (const Surface *surface, const OclMotionGrid *grid)
{
  return (gfloat) surface->hints[HINT_FITS] >=
      MIN_FITTING_SHARE * (gfloat) (grid->columns * grid->rows) ||
      surface->hints[HINT_LEAVES] > surface->hints[HINT_ENTERS] ||
      (gfloat) surface->joints > MIN_JOINED_SHARE * (gfloat) (surface->joints + surface->breaks);
}

/* Settles the surface around a block. Returns how many of its blocks show depth. */
static gint
follow_surface (OclParallax *self, const OclMotionGrid *source, gint seed)
{
  const OclMotionGrid copy = *source, *grid = &copy; /* which the stores below cannot alias */
  Surface surface = { self->states[seed], grid->vectors[seed] };

  visit (self, grid, &surface, seed % grid->columns, seed / grid->columns);
  for (gint next = 0; next < surface.count; next++) {
    const gint column = self->queue[next].column, row = self->queue[next].row;
    const gint block = row * grid->columns + column;

    surface.vector = grid->vectors[block];
    surface.step = self->least_step + self->step_share * ocl_vector_get_length (surface.vector);
    surface.hints[self->hints[block]]++;
    if (column > 0)
      visit (self, grid, &surface, column - 1, row);
    if (column + 1 < grid->columns)
      visit (self, grid, &surface, column + 1, row);
    if (row > 0)
      visit (self, grid, &surface, column, row - 1);
    if (row + 1 < grid->rows)
      visit (self, grid, &surface, column, row + 1);
  }

  if (!is_at_rest (&surface, grid))
    return 0;
  for (gint i = 0; i < surface.count; i++)
    self->states[self->queue[i].row * grid->columns + self->queue[i].column] = BLOCK_AT_REST;
  return surface.count - surface.hints[HINT_FITS];
}

/* The mean parallax of the tiles around (@x, @y) that have one. */
static Tile
blend_neighbours (const Tile *tiles, gint x, gint y)
{
  Tile sum = { 0 };

  for (gint row = MAX (y - 1, 0); row <= MIN (y + 1, TILES - 1); row++) {
    for (gint column = MAX (x - 1, 0); column <= MIN (x + 1, TILES - 1); column++) {
      const Tile *tile = &tiles[row * TILES + column];

      sum.parallax = ocl_vector_add (sum.parallax, ocl_vector_scale (tile->parallax, tile->count));
      sum.count += tile->count;
    }
  }
  return sum.count > 0 ? (Tile){ ocl_vector_scale (sum.parallax, 1 / sum.count), 1 } : sum;
}

static void
fill_tiles (OclParallax *self, const OclMotionGrid *grid, const OclPoint *camera)
{
  Tile *tiles = self->tiles, before[TILES * TILES];
  gboolean has_gaps = TRUE;

  for (gint row = 0; row < grid->rows; row += 2) {
    for (gint column = 0; column < grid->columns; column += 2) {
      const gint i = row * grid->columns + column;
      Tile *tile = &tiles[row * TILES / grid->rows * TILES + column * TILES / grid->columns];

      if (self->states[i] == BLOCK_AT_REST) {
        tile->parallax = ocl_vector_blend (
            tile->parallax, ocl_vector_subtract (grid->vectors[i], camera[i]), 1 / ++tile->count);
      }
    }
  }
  for (gint round = 0; round < TILES && has_gaps; round++) {
    memcpy (before, tiles, sizeof before);
    has_gaps = FALSE;
    for (gint i = 0; i < TILES * TILES; i++) {
      if (tiles[i].count == 0)
        tiles[i] = blend_neighbours (before, i % TILES, i / TILES);
      has_gaps |= tiles[i].count == 0;
    }
  }
}

gboolean
ocl_parallax_find (OclParallax *self, const OclMotionGrid *grid, const OclAffineMotion *course,
    OclPoint *background)
{
  const gint count = grid->columns * grid->rows;
  gint deep = 0;

  judge_blocks (self, grid, course, background);
  set_steps (self, grid, course);
  for (BlockState state = BLOCK_ON_LINE; state <= BLOCK_LAGGING; state++) {
    for (gint i = 0; i < count; i++) {
      if (self->states[i] == state)
        deep += follow_surface (self, grid, i);
    }
  }

  const gboolean has_depth = (gfloat) deep >= MIN_DEEP_SHARE * (gfloat) count;

  /* In a flat scene, what strays from the model is only the halo of the objects. */
  memset (self->tiles, 0, sizeof self->tiles);
  if (has_depth)
    fill_tiles (self, grid, background);

  for (gint row = 0, i = 0; i < count; row++) {
    const Tile *tiles = self->tiles + (gsize) row * TILES / grid->rows * TILES;

    for (gint column = 0; column < grid->columns; column++, i++) {
      const OclPoint vector = grid->vectors[i];

      if (self->states[i] == BLOCK_AT_REST || self->hints[i] == HINT_FITS) {
        background[i] = vector;
        continue;
      }

      /* Where the scene has depth, an island that outruns its surroundings is only nearer. */
      const OclPoint around =
          ocl_vector_add (background[i], tiles[column * TILES / grid->columns].parallax);
      const gboolean is_nearer = has_depth && self->states[i] == BLOCK_ISLAND &&
          ocl_vector_dot (ocl_vector_subtract (vector, around), around) > 0;

      background[i] = is_nearer ? vector : around;
    }
  }
  return has_depth;
}
