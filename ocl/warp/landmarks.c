/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each patch gives a step of Lucas and Kanade, regardless of brightness and contrast, along the
 * axes on which it has detail. Reweighted least squares fits the homography to those steps. */
#include "ocl/warp/landmarks.h"

#include <math.h>

#include "ocl/warp/homography-step.h"

enum
{
  SIDE = 8, /* of a patch, in samples */
  AREA = SIDE * SIDE,
  RIMMED = SIDE + 2, /* with the samples for its gradients */
  COLUMNS = 20, /* of patches, each in its own part of the picture */
  ROWS = 16,
  CANDIDATES = 4, /* places across and down that part, of which the most detailed is taken */
};

/* Samples are one more pixel apart for each this many of the picture's longer side. */
#define SIDE_PER_SPACING 1280.0
/* In levels per sample. A weaker gradient is noise, and so is one under this share of the other's.
 */
#define LEAST_GRADIENT 2.0
#define LEAST_SHARE 0.3
#define LEAST_CORRELATION 0.8
/* In samples: the error that even a clean patch has, and a correction so small that it needs no
 * further look. */
#define LEAST_ERROR 0.05
#define SETTLED 0.4
#define MAX_LOOKS 3
/* The weight of sure measurements below which nothing is concluded. */
#define LEAST_SUPPORT 4.0
/* A patch that has not matched for this many seconds is replaced, but only so many in a frame. */
#define PATIENCE 10.0
#define MAX_RENEWALS 8

/* For each fit after a look, the miss in samples beyond which a patch has moved by itself. */
static const gdouble tolerances[] = { 2.0, 0.8, 0.4 };

/* A direction in which a patch tells its place. */
typedef struct
{
  OclVector direction;
  gfloat gradients[AREA]; /* along it, less what brightness and contrast could explain */
  gdouble power; /* the sum of their squares; 0 if there is no detail */
  gdouble place, weight; /* along it, at the last look */
} Axis;

typedef struct
{
  OclVector centre; /* in the first picture */
  gfloat values[AREA]; /* less their mean */
  gdouble power;
  Axis axes[2];
  gboolean agrees;
  gdouble astray_time;
} Patch;

struct _OclLandmarks
{
  OclVector extent;
  gdouble spacing;
  gdouble shape[9]; /* the last pose's homography */
  Patch patches[COLUMNS * ROWS];
};

OclLandmarks *
ocl_landmarks_new (OclVector extent)
{
  OclLandmarks *self = g_new0 (OclLandmarks, 1);

  self->extent = extent;
  self->spacing = 1 + floor (2 * MAX (extent.x, extent.y) / SIDE_PER_SPACING);
  return self;
}

void
ocl_landmarks_free (OclLandmarks *self)
{
  g_free (self);
}

static inline gfloat
read_level (const OclPicture *picture, const guint8 *sample)
{
  if (picture->gain == 0)
    return sample[0];
  return (gfloat) (sample[!picture->is_big_endian] << 8 | sample[!!picture->is_big_endian]) *
      picture->gain;
}

/* Reads the square of @side samples around @centre, as @pose maps it. FALSE if it is not all in the
 * picture. Green stands in for luma. */
static gboolean
read_patch (const OclLandmarks *self, const OclPicture *picture, const OclMeshWarp *pose,
    OclVector centre, gint side, gfloat *values)
{
  const guint component = picture->is_yuv ? 0 : 1;
  const gint stride = picture->components[component].stride,
             step = picture->components[component].step;
  const guint8 *origin = ocl_picture_get_sample (picture, component, 0, 0);
  const gdouble half = (side - 1) / 2.0;
  OclVector at = ocl_mesh_warp_apply (pose, centre);
  OclVector right = ocl_mesh_warp_apply (pose, (OclVector){ centre.x + self->spacing, centre.y });
  OclVector down = ocl_mesh_warp_apply (pose, (OclVector){ centre.x, centre.y + self->spacing });

  right = (OclVector){ right.x - at.x, right.y - at.y };
  down = (OclVector){ down.x - at.x, down.y - at.y };
  if (!(fabs (at.x) + half * (fabs (right.x) + fabs (down.x)) < self->extent.x - 1 &&
          fabs (at.y) + half * (fabs (right.y) + fabs (down.y)) < self->extent.y - 1))
    return FALSE;

  for (gint row = 0; row < side; row++) {
    gdouble x = at.x + self->extent.x + (row - half) * down.x - half * right.x;
    gdouble y = at.y + self->extent.y + (row - half) * down.y - half * right.y;

    for (gint column = 0; column < side; column++, x += right.x, y += right.y) {
      const guint8 *sample = origin + (gssize) y * stride + (gssize) x * step;
      gfloat u = (gfloat) (x - (gint) x), v = (gfloat) (y - (gint) y);
      gfloat above =
          (1 - u) * read_level (picture, sample) + u * read_level (picture, sample + step);
      gfloat below = (1 - u) * read_level (picture, sample + stride) +
          u * read_level (picture, sample + stride + step);

      *values++ = above + v * (below - above);
    }
  }
  return TRUE;
}

/* In four sums, which the compiler keeps in one register. */
static gdouble
dot (const gfloat a[AREA], const gfloat b[AREA])
{
  gfloat sums[4] = { 0 };

  for (gint i = 0; i < AREA; i += 4) {
    for (gint k = 0; k < 4; k++)
      sums[k] += a[i + k] * b[i + k];
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

static void
remove_mean (gfloat values[AREA])
{
  gfloat sum = 0;

  for (gint i = 0; i < AREA; i++)
    sum += values[i];
  for (gint i = 0; i < AREA; i++)
    values[i] -= sum / AREA;
}

/* Sets the axes to the principal ones of the @gradients along x and y. */
static void
find_axes (Patch *patch, gfloat gradients[2][AREA])
{
  for (gint k = 0; k < 2; k++) {
    remove_mean (gradients[k]);

    gfloat share = (gfloat) (dot (gradients[k], patch->values) / (patch->power + 1));
    for (gint i = 0; i < AREA; i++)
      gradients[k][i] -= share * patch->values[i];
  }

  gdouble angle = atan2 (2 * dot (gradients[0], gradients[1]),
                      dot (gradients[0], gradients[0]) - dot (gradients[1], gradients[1])) /
      2;
  gdouble least = AREA * LEAST_GRADIENT * LEAST_GRADIENT;

  for (gint k = 0; k < 2; k++) {
    Axis *axis = &patch->axes[k];

    axis->direction = (OclVector){ cos (angle + k * G_PI_2), sin (angle + k * G_PI_2) };
    for (gint i = 0; i < AREA; i++)
      axis->gradients[i] =
          (gfloat) (axis->direction.x * gradients[0][i] + axis->direction.y * gradients[1][i]);
    axis->power = dot (axis->gradients, axis->gradients);
    if (axis->power < least)
      axis->power = 0;
    least = MAX (least, LEAST_SHARE * LEAST_SHARE * axis->power);
  }
}

static Patch
take_patch (
    const OclLandmarks *self, const OclPicture *picture, const OclMeshWarp *pose, OclVector centre)
{
  gfloat rimmed[RIMMED * RIMMED], gradients[2][AREA];
  Patch patch = { centre };

  if (!read_patch (self, picture, pose, centre, RIMMED, rimmed))
    return patch;
  for (gint i = 0; i < AREA; i++) {
    const gint at = (i / SIDE + 1) * RIMMED + i % SIDE + 1;

    patch.values[i] = rimmed[at];
    gradients[0][i] = (rimmed[at + 1] - rimmed[at - 1]) / 2;
    gradients[1][i] = (rimmed[at + RIMMED] - rimmed[at - RIMMED]) / 2;
  }
  remove_mean (patch.values);
  patch.power = dot (patch.values, patch.values);
  find_axes (&patch, gradients);
  return patch;
}

static void
renew_patch (OclLandmarks *self, const OclPicture *picture, const OclMeshWarp *pose, gint index)
{
  gdouble best = -1;

  for (gint i = 0; i < CANDIDATES * CANDIDATES; i++) {
    gint column = index % COLUMNS * CANDIDATES + i % CANDIDATES;
    gint row = index / COLUMNS * CANDIDATES + i / CANDIDATES;
    Patch patch = take_patch (self, picture, pose,
        (OclVector){ self->extent.x * ((2.0 * column + 1) / (COLUMNS * CANDIDATES) - 1),
            self->extent.y * ((2.0 * row + 1) / (ROWS * CANDIDATES) - 1) });
    gdouble detail = sqrt (patch.axes[0].power) + 2 * sqrt (patch.axes[1].power);

    if (detail > best) {
      best = detail;
      self->patches[index] = patch;
    }
  }
}

void
ocl_landmarks_restart (OclLandmarks *self, const OclPicture *picture)
{
  const OclMeshWarp identity = ocl_mesh_warp_make (self->extent, 1);

  memcpy (self->shape, identity.homography, sizeof (self->shape));
  for (gint i = 0; i < COLUMNS * ROWS; i++)
    renew_patch (self, picture, &identity, i);
}

/* Sets the places and weights of the axes. */
static void
look_for (
    const OclLandmarks *self, const OclPicture *picture, const OclMeshWarp *pose, Patch *patch)
{
  gfloat values[AREA];

  patch->axes[0].weight = patch->axes[1].weight = 0;
  if (patch->axes[0].power == 0 || !read_patch (self, picture, pose, patch->centre, SIDE, values))
    return;
  remove_mean (values);

  const gdouble common = dot (values, patch->values), contrast = common / patch->power;
  const gdouble power = dot (values, values);
  if (!(common > LEAST_CORRELATION * sqrt (power * patch->power)))
    return;

  /* Neighbouring samples share much of their noise, so they count as a quarter as many. */
  const gdouble noise = (power / (contrast * contrast) - patch->power) / (AREA / 4.0);
  const OclVector at = ocl_mesh_warp_apply (pose, patch->centre);

  for (Axis *axis = patch->axes; axis < patch->axes + 2 && axis->power > 0; axis++) {
    axis->place = axis->direction.x * at.x + axis->direction.y * at.y -
        self->spacing * dot (axis->gradients, values) / (contrast * axis->power);
    axis->weight = 1 / (1 + MAX (noise, 0) / (axis->power * LEAST_ERROR * LEAST_ERROR));
  }
}

/* Returns the support. */
static gdouble
fit_pose (OclLandmarks *self, OclMeshWarp *pose, gdouble tolerance)
{
  OclHomographyStep step = ocl_homography_step_begin (self->extent);
  gdouble support = 0;

  for (Patch *patch = self->patches; patch < self->patches + G_N_ELEMENTS (self->patches);
       patch++) {
    patch->agrees = FALSE;
    for (Axis *axis = patch->axes; axis < patch->axes + 2 && axis->weight > 0; axis++) {
      OclVector at = ocl_mesh_warp_apply (pose, patch->centre);
      gdouble miss = axis->place - axis->direction.x * at.x - axis->direction.y * at.y;
      gdouble weight = axis->weight * ocl_get_biweight (miss * miss, tolerance);

      ocl_homography_step_add (&step, patch->centre, at, axis->direction, miss, weight);
      patch->agrees |= weight > 0;
      support += weight;
    }
  }
  ocl_homography_step_finish (&step, pose, self->shape, COLUMNS * ROWS);
  return support;
}

void
ocl_landmarks_refine (
    OclLandmarks *self, const OclPicture *picture, OclMeshWarp *pose, gdouble seconds)
{
  OclMeshWarp refined = *pose;
  gdouble support = 0;
  gint renewals = 0;

  for (gint look = 0; look < MAX_LOOKS; look++) {
    OclMeshWarp before = refined;

    for (gint i = 0; i < COLUMNS * ROWS; i++)
      look_for (self, picture, &refined, &self->patches[i]);
    for (guint fit = 0; fit < G_N_ELEMENTS (tolerances); fit++)
      support = fit_pose (self, &refined, tolerances[fit] * self->spacing);
    if (ocl_mesh_warp_get_distance (&before, &refined) < SETTLED * self->spacing)
      break;
  }
  if (support > LEAST_SUPPORT)
    *pose = refined;
  memcpy (self->shape, pose->homography, sizeof (self->shape));

  for (gint i = 0; i < COLUMNS * ROWS; i++) {
    Patch *patch = &self->patches[i];

    patch->astray_time = patch->agrees ? 0 : patch->astray_time + seconds;
    if (patch->astray_time > PATIENCE && renewals++ < MAX_RENEWALS)
      renew_patch (self, picture, pose, i);
  }
}
