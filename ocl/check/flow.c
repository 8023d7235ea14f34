/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checks of flow: a texture is moved by a known amount, and the vectors must say so. The
 * answers come from the scene, so they hold when the method changes. */
#include <math.h>

#include "ocl/check/flow-stages.h"
#include "ocl/check/picture.h"
#include "ocl/flow/flow.h"

/* Odd, and several groups or vectors wide. */
#define WIDTH 141
#define HEIGHT 93
#define N_WAVES 24

/* Plain C is slow, and this is still two tiles of the solver each way. */
#define STAGE_WIDTH 67
#define STAGE_HEIGHT 45

/* The pixels this near an edge may have no counterpart. */
#define MARGIN 16

#define COST_TOLERANCE 0.25

/* A scene's pixel (x, y) has moved by (u + zoom * x, v + zoom * y). */
typedef struct
{
  gdouble u, v, zoom;
} Motion;

typedef struct
{
  gdouble x, y, phase;
} Wave;

typedef struct
{
  Wave waves[N_WAVES];
  Motion motion;
} Scene;

typedef struct
{
  OclFlowParams params;
  OclPictureFormat format;
  Motion motion;
  /* Two or three times what sound devices give */
  gdouble max_error; /* mean, in pixels */
  gdouble max_doubt; /* one less the mean confidence */
  gdouble cost; /* what the edges and the rounding of pixels leave; COST_TOLERANCE applies */
} Case;

/* Waves of all directions, from 7 to 70 pixels long, so that every level has something to match. */
static Scene
make_scene (guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  Scene scene = { 0 };

  for (guint i = 0; i < N_WAVES; i++) {
    gdouble frequency = 0.09 * pow (10, (gdouble) i / N_WAVES);
    gdouble angle = g_rand_double_range (random, 0, 2 * G_PI);

    scene.waves[i] = (Wave){ frequency * cos (angle), frequency * sin (angle),
      g_rand_double_range (random, 0, 2 * G_PI) };
  }
  return scene;
}

static gdouble
paint_scene (gdouble x, gdouble y, guint c, gconstpointer data)
{
  const Scene *scene = data;
  gdouble value = 128;

  x = (x - scene->motion.u) / (1 + scene->motion.zoom);
  y = (y - scene->motion.v) / (1 + scene->motion.zoom);
  for (const Wave *wave = scene->waves; wave < scene->waves + N_WAVES; wave++)
    value += 10 * sinf ((gfloat) (wave->x * x + wave->y * y + wave->phase + 0.3 * c));
  return value;
}

static gboolean
show (OclStream *stream, OclFlow *flow, const Case *test, const Scene *scene, OclFlowResult *result,
    GError **error)
{
  OclFrame frame;
  g_autoptr (OclBuffer) pixels =
      ocl_check_paint (stream, &frame, test->format, WIDTH, HEIGHT, paint_scene, scene, error);

  ocl_flow_result_clear (result);
  return pixels != NULL && ocl_flow_process (flow, &frame, result, error);
}

/* The picture is so small that its overview has every cell. */
static gboolean
has_whole_overview (const OclFlowResult *result)
{
  const gsize split = g_bytes_get_size (result->vectors);
  g_autoptr (GBytes) vectors = g_bytes_new_from_bytes (result->overview, 0, split);
  g_autoptr (GBytes) confidence = g_bytes_new_from_bytes (result->overview, split, split / 2);

  return g_bytes_equal (vectors, result->vectors) && g_bytes_equal (confidence, result->confidence);
}

static gboolean
compare (const Case *test, const OclFlowResult *result, GError **error)
{
  const Motion *motion = &test->motion;
  const gfloat *vectors = g_bytes_get_data (result->vectors, NULL);
  const gfloat *confidence = g_bytes_get_data (result->confidence, NULL);
  const gdouble inner = (WIDTH - 2 * MARGIN) * (HEIGHT - 2 * MARGIN);
  gdouble distance = 0, doubt = 0, length = 0;

  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = 0; x < WIDTH; x++, vectors += 2, confidence++) {
      length += hypotf (vectors[0], vectors[1]) / (WIDTH * HEIGHT);
      if (MIN (x, y) < MARGIN || MIN (WIDTH - x, HEIGHT - y) <= MARGIN)
        continue;
      distance += hypot (vectors[0] - motion->u - motion->zoom * x,
                      vectors[1] - motion->v - motion->zoom * y) /
          inner;
      doubt += fabs (1.0 - *confidence) / inner;
    }
  }
  return ocl_check_value (distance, 0, test->max_error, error, "the vectors' mean error") &&
      ocl_check_value (1 - doubt, 1, test->max_doubt, error, "the mean confidence") &&
      ocl_check_value (
          result->match_cost, test->cost, COST_TOLERANCE * test->cost, error, "the match cost") &&
      ocl_check_value (result->mean_motion, length, 0.01 * length, error, "the mean motion") &&
      ocl_check_value (has_whole_overview (result), 1, 0, error, "the overview's agreement") &&
      ocl_check_value (result->camera[2], motion->u, 0.5, error, "the camera's shift along x") &&
      ocl_check_value (result->camera[5], motion->v, 0.5, error, "the camera's shift along y");
}

static gboolean
check_case (OclStream *stream, const Case *test, GError **error)
{
  OclFlowParams params = test->params;
  g_auto (OclFlowResult) result = { 0 };
  Scene scene = make_scene (1);

  params.width = WIDTH;
  params.height = HEIGHT;
  params.grid_size = 1;
  params.overview = TRUE;
  params.anchor = OCL_FLOW_ANCHOR_PREVIOUS;

  g_autoptr (OclFlow) flow = ocl_flow_new (stream, &params, error);
  if (flow == NULL || !show (stream, flow, test, &scene, &result, error))
    return FALSE;

  scene.motion = test->motion;
  if (!show (stream, flow, test, &scene, &result, error) ||
      !ocl_check_value (
          result.status != OCL_FLOW_STATUS_OK, 0, 0, error, "the cuts in one scene") ||
      !compare (test, &result, error))
    return FALSE;
  if (params.scene_cut_threshold == 0)
    return TRUE;

  scene = make_scene (2);
  return show (stream, flow, test, &scene, &result, error) &&
      ocl_check_value (
          result.status == OCL_FLOW_STATUS_SCENE_CUT, 1, 0, error, "the cuts between two scenes");
}

static gboolean
check_motion (OclStream *stream, const gchar *defines, GError **error)
{
  static const Case cases[] = {
    { { .quality = OCL_FLOW_QUALITY_FAST }, OCL_PICTURE_RGBX, { -9.4, 6.7, 0 }, 0.2, 0.5, 0.0175 },
    { { .quality = OCL_FLOW_QUALITY_BALANCED,
          .scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD },
        OCL_PICTURE_NV12, { 5.3, -7.6, 0.03 }, 0.1, 0.4, 0.0165 },
  };

  return check_case (stream, &cases[0], error) && check_case (stream, &cases[1], error);
}

static gboolean
check_stages (OclStream *stream, const gchar *defines, GError **error)
{
  static const OclStageCheck params = { .patch = 8, .grid_size = 2, .is_lenient = TRUE };
  OclContext *context = ocl_stream_get_context (stream);
  OclFamily best = ocl_context_get_family (context);
  OclFamily family = ocl_context_choose_family (context, best, ocl_motion_programs[best]);
  Scene scene = make_scene (1);
  OclFrame frames[2];

  g_autoptr (OclBuffer) source = ocl_check_paint (
      stream, &frames[0], OCL_PICTURE_NV12, STAGE_WIDTH, STAGE_HEIGHT, paint_scene, &scene, error);
  if (source == NULL)
    return FALSE;

  scene.motion = (Motion){ 2.6, -1.3, 0.05 };
  g_autoptr (OclBuffer) target = ocl_check_paint (
      stream, &frames[1], OCL_PICTURE_NV12, STAGE_WIDTH, STAGE_HEIGHT, paint_scene, &scene, error);
  g_autoptr (OclFlowStages) stages =
      target != NULL ? ocl_flow_stages_new (stream, family, error) : NULL;
  return stages != NULL && ocl_check_flow_stages (stream, family, stages, frames, &params, error);
}

static gboolean
check_nnf (OclStream *stream, const gchar *defines, GError **error)
{
  static const Case test = { { .mode = OCL_FLOW_MODE_NNF, .quality = OCL_FLOW_QUALITY_FAST },
    OCL_PICTURE_RGBX, { 7, -4, 0 }, 0.005, 0.01, 0.027 };

  return check_case (stream, &test, error);
}

const OclCheck ocl_flow_checks[] = {
  { "flow/motion", check_stages },
  { "flow/motion", check_motion },
  { "flow/probe", check_motion },
  { "flow/nnf", check_nnf },
  { NULL },
};
