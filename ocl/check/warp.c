/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checks of frames that are bent along a mesh, or interpolated. */
#include "ocl/check/check.h"
#include "ocl/check/interpolation.h"
#include "ocl/check/reference/texels.h"

#define WIDTH 70
#define HEIGHT 12
#define STRIDE (4 * WIDTH)
#define SIZE (STRIDE * HEIGHT + OCL_FRAME_PADDING)

/* In codes: half a one for rounding, and room for floats. */
#define TOLERANCE 0.6

/* Writes @target from @source, whose buffer holds @data, and judges the result. */
typedef gboolean (*PlaneCheck) (OclStream *stream, const OclTexelFrame *source, const guint8 *data,
    const OclTexelFrame *target, GError **error);

static gboolean
check_plane (OclStream *stream, OclTexelPlane plane, PlaneCheck check, GError **error)
{
  OclAccount *account = ocl_stream_get_account (stream);
  guint8 data[SIZE];

  plane.stride = STRIDE;
  plane.width = WIDTH;
  plane.height = HEIGHT;
  for (guint i = 0; i < SIZE; i++)
    data[i] = (guint8) (i * i / 7);

  g_autoptr (OclBuffer) from = ocl_buffer_new (account, "source", SIZE, data, error);
  g_autoptr (OclBuffer) to =
      from != NULL ? ocl_buffer_new (account, "target", SIZE, NULL, error) : NULL;
  const OclTexelFrame source = { from, 1, { plane } }, target = { to, 1, { plane } };

  return to != NULL && check (stream, &source, data, &target, error);
}

static gboolean
remap_plane (OclStream *stream, const OclTexelFrame *source, const guint8 *data,
    const OclTexelFrame *target, GError **error)
{
  g_autoptr (OclRemap) remap = ocl_remap_new (stream, source, error);
  guint8 result[SIZE];

  if (remap == NULL)
    return FALSE;

  /* Enlarged and turned a little, and partly outside. */
  const OclMesh *mesh = ocl_remap_get_mesh (remap);
  for (gint row = 0; row < mesh->rows; row++) {
    for (gint column = 0; column < mesh->columns; column++)
      mesh->nodes[row * mesh->columns + column] =
          (OclPoint){ (gfloat) (-1.5 - 2 * column + row), (gfloat) (0.75 * column - 3 * row) };
  }
  ocl_remap_queue (remap, source, target);
  ocl_stream_read (stream, target->buffer, 0, result, SIZE);
  return ocl_stream_finish (stream, error) &&
      ocl_check_value (reference_remap_get_error (data, source, result, target, mesh), 0, TOLERANCE,
          error, "the error of resampling %d channels", source->planes[0].channels);
}

static gboolean
compensate_plane (OclStream *stream, const OclTexelFrame *source, const guint8 *data,
    const OclTexelFrame *target, GError **error)
{
  g_autoptr (OclCheckInterval) interval = ocl_check_interval_new (stream, WIDTH, HEIGHT, error);

  return interval != NULL &&
      ocl_check_compensation (interval, (OclTexelFrame[]){ *source, *source },
          (const guint8 *[]){ data, data }, target, error);
}

static gboolean
check_planes (OclStream *stream, PlaneCheck check, GError **error)
{
  /* One for each kind of texel. */
  static const OclTexelPlane planes[] = {
    { .step = 1, .channels = 1, .spacing = 1 },
    { .step = 2, .channels = 2, .spacing = 1 },
    { .step = 2, .channels = 1, .spacing = 2, .sample = { .depth = 10 } },
    { .step = 4, .channels = 4, .spacing = 1 },
  };
  gboolean passes = TRUE;

  for (guint i = 0; passes && i < G_N_ELEMENTS (planes); i++)
    passes = check_plane (stream, planes[i], check, error);
  return passes;
}

static gboolean
check_remap (OclStream *stream, const gchar *defines, GError **error)
{
  return check_planes (stream, remap_plane, error);
}

static gboolean
check_compensate (OclStream *stream, const gchar *defines, GError **error)
{
  return check_planes (stream, compensate_plane, error);
}

const OclCheck ocl_warp_checks[] = {
  { "warp/compensate", check_compensate },
  { "warp/hypotheses", ocl_check_hypotheses },
  { "warp/remap", check_remap },
  { NULL },
};
