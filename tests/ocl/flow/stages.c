/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs two levels of flow mode one kernel at a time, in each family, and checks each kernel against
 * plain C on the planes that the device had. */
#include "ocl/check/flow-stages.h"
#include "tests/ocl/flow/scene.h"

typedef struct
{
  gint width, height, patch, grid_size;
} Shape;

/* Oclgrind runs the first few. The last has several tiles of the solver each way. */
static const Shape shapes[] = { { 21, 10, 8, 1 }, { 1, 1, 8, 1 }, { 3, 9, 5, 2 }, { 67, 45, 13, 8 },
  { 64, 7, 32, 4 }, { 339, 54, 8, 4 } };
#define N_SMALL_SHAPES 3

static TestFrame *
draw (const Shape *shape, const Scene *scene)
{
  g_autofree guint8 *pixels = scene_draw (scene, shape->width, shape->height);

  return test_frame_new_from_grey (
      &(TestFrameParams){ .width = shape->width, .height = shape->height }, pixels);
}

static void
check_shape (OclStream *stream, OclFamily family, OclFlowStages *stages, const Shape *shape)
{
  /* Something for every branch: a wall at rest, a pan out of view, and a thing that goes its own
   * way. */
  Scene first = { .wall = shape->width / 5,
    .thing_x = shape->width / 2,
    .thing_y = 5,
    .thing_size = shape->height * 2 / 3 };
  Scene second = first;
  second.x = 2.6;
  second.y = -1.3;
  second.gain = 0.1;
  second.noise = 2;
  second.thing_x -= 5;

  g_autoptr (TestFrame) source = draw (shape, &first);
  g_autoptr (TestFrame) target = draw (shape, &second);
  const OclFrame frames[] = { test_frame_upload (source, stream),
    test_frame_upload (target, stream) };
  g_autoptr (GError) error = NULL;

  ocl_check_flow_stages (
      stream, family, stages, frames, &(OclStageCheck){ shape->patch, shape->grid_size }, &error);
  ck_assert_msg (error == NULL, "%s, %dx%d: %s", ocl_family_get_name (family), shape->width,
      shape->height, error->message);
}

/* After each family as it comes, the GPU's as Intel and AMD get it, and as a Mali does. */
static const gchar *const lesser_gpus[] = { "family=gpu,registers=few",
  "family=gpu,registers=few,max-group-size=64" };

START_TEST (each_kernel_agrees_with_plain_c)
{
  OclFamily family = MIN (_i, OCL_FAMILY_GPU);

  if (!test_device_runs_family (family) || (_i >= OCL_N_FAMILIES && !test_device_imitates_gpus ()))
    return;

  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = _i < OCL_N_FAMILIES
      ? test_context_new_for_family (family)
      : test_context_new (lesser_gpus[_i - OCL_N_FAMILIES]);

  g_autoptr (OclStream) stream = ocl_stream_new (context, "stages", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclFlowStages) stages = ocl_flow_stages_new (stream, family, &error);
  ck_assert_no_error (error);

  for (guint i = 0; i < (test_wants_small_sizes () ? N_SMALL_SHAPES : G_N_ELEMENTS (shapes)); i++)
    check_shape (stream, family, stages, &shapes[i]);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("stages");

  tcase_add_loop_test (
      cases, each_kernel_agrees_with_plain_c, 0, OCL_N_FAMILIES + G_N_ELEMENTS (lesser_gpus));
  return test_run ("flow-stages", cases);
}
