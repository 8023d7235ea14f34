/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/camera-tracker.h"

#include "ocl/base/log.h"
#include "ocl/flow/flow.h"
#include "ocl/warp/background-fit.h"
#include "ocl/warp/landmarks.h"

/* Frames are matched at no more than this size. A fit has thousands of vectors to average, and
 * gains nothing measurable from finer ones or from a better quality. */
#define MATCH_SIZE 640
/* Frames of fewer pixels than this get a finer grid, to have enough vectors. */
#define SMALL_FRAME (400 * 300)

/* Shares of the best support that a key frame has had. Under the first it has faded, and under the
 * second it is not believed. */
#define FADED 0.5
#define LOST 0.08
/* A lorry or a cloud's shadow has passed in this many seconds. */
#define PATIENCE 10.0

/* One flow, and the background in it. */
typedef struct
{
  OclFlowParams params;
  OclFlow *flow;
  gboolean has_reference;
  OclBackgroundFit *background;
} Matcher;

struct _OclCameraTracker
{
  OclVector extent;
  gboolean is_anchored, is_in_shot;
  Matcher neighbour, key;

  /* If anchored */
  OclLandmarks *landmarks;
  OclMeshWarp key_pose, last_pose; /* from the shot's first frame */
  gdouble best_support;
  gdouble faded_time;
};

OclCameraTracker *
ocl_camera_tracker_new (gint width, gint height, gboolean is_anchored)
{
  OclCameraTracker *self = g_new0 (OclCameraTracker, 1);

  self->extent = ocl_mesh_warp_get_extent (width, height);
  self->is_anchored = is_anchored;
  self->landmarks = is_anchored ? ocl_landmarks_new (self->extent) : NULL;
  self->key.params = self->neighbour.params = (OclFlowParams){
    .width = width,
    .height = height,
    .quality = OCL_FLOW_QUALITY_FAST,
    .grid_size = (gint64) width * height < SMALL_FRAME ? 4 : 8,
    .max_size = MATCH_SIZE,
    .scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD,
  };
  self->key.params.reference = OCL_FLOW_REFERENCE_FIRST;
  self->key.params.anchor = OCL_FLOW_ANCHOR_PREVIOUS;
  self->neighbour.background = ocl_background_fit_new (&self->neighbour.params);
  self->key.background = ocl_background_fit_new (&self->key.params);
  return self;
}

void
ocl_camera_tracker_free (OclCameraTracker *self)
{
  ocl_camera_tracker_release (self);
  ocl_background_fit_free (self->neighbour.background);
  ocl_background_fit_free (self->key.background);
  g_clear_pointer (&self->landmarks, ocl_landmarks_free);
  g_free (self);
}

gboolean
ocl_camera_tracker_plan (OclCameraTracker *self, OclStream *stream, GError **error)
{
  ocl_camera_tracker_release (self);
  self->neighbour.flow = ocl_flow_new (stream, &self->neighbour.params, error);
  if (self->neighbour.flow == NULL || !self->is_anchored)
    return self->neighbour.flow != NULL;
  self->key.flow = ocl_flow_new (stream, &self->key.params, error);
  return self->key.flow != NULL;
}

void
ocl_camera_tracker_release (OclCameraTracker *self)
{
  g_clear_pointer (&self->neighbour.flow, ocl_flow_free);
  g_clear_pointer (&self->key.flow, ocl_flow_free);
  self->neighbour.has_reference = self->key.has_reference = FALSE;
}

static void
forget_reference (Matcher *matcher)
{
  matcher->has_reference = FALSE;
  ocl_background_fit_reset (matcher->background);
}

void
ocl_camera_tracker_reset (OclCameraTracker *self)
{
  self->is_in_shot = FALSE;
  forget_reference (&self->neighbour);
  forget_reference (&self->key);
}

/* Has @matcher take @which frame as its reference, unless it has one. */
static gboolean
load_reference (Matcher *matcher, OclCameraFrame which, OclCameraFrameFunc get_frame, gpointer data,
    GError **error)
{
  g_auto (OclFlowResult) result = { 0 };
  OclFrame frame;

  if (matcher->has_reference)
    return TRUE;
  ocl_flow_reset (matcher->flow);
  return get_frame (which, &frame, data, error) &&
      (frame.buffer == NULL || ocl_flow_process (matcher->flow, &frame, &result, error));
}

/* Leaves @step as it is unless @status is OK. */
static gboolean
match (Matcher *matcher, const OclFrame *frame, OclFlowStatus *status, OclCameraStep *step,
    GError **error)
{
  g_auto (OclFlowResult) result = { 0 };

  if (!ocl_flow_process (matcher->flow, frame, &result, error))
    return FALSE;
  matcher->has_reference = TRUE;
  *status = result.status;
  if (result.status == OCL_FLOW_STATUS_OK)
    step->support = ocl_background_fit_update (matcher->background, &result, &step->motion);
  return TRUE;
}

gboolean
ocl_camera_tracker_measure (OclCameraTracker *self, OclCameraFrameFunc get_frame, gpointer data,
    OclCameraStep *step, GError **error)
{
  OclFlowStatus status;
  OclFrame current;

  *step = (OclCameraStep){ !self->is_in_shot, ocl_mesh_warp_make (self->extent, 1) };
  if (!get_frame (OCL_CAMERA_FRAME_CURRENT, &current, data, error))
    return FALSE;
  if (!self->is_in_shot) {
    ocl_flow_reset (self->neighbour.flow);
    return match (&self->neighbour, &current, &status, step, error);
  }

  OclCameraStep keyed = *step;
  if (self->is_anchored) {
    if (!load_reference (&self->key, OCL_CAMERA_FRAME_KEY, get_frame, data, error) ||
        !match (&self->key, &current, &status, &keyed, error))
      return FALSE;
    if (keyed.support > LOST * self->best_support) {
      step->motion = ocl_mesh_warp_compose (&self->key_pose, &keyed.motion);
      step->support = keyed.support;
      self->neighbour.has_reference = FALSE;
      ocl_background_fit_copy_beliefs (self->neighbour.background, self->key.background);
      return TRUE;
    }
  }

  if (!load_reference (&self->neighbour, OCL_CAMERA_FRAME_PREVIOUS, get_frame, data, error) ||
      !match (&self->neighbour, &current, &status, step, error))
    return FALSE;
  step->starts_shot = status == OCL_FLOW_STATUS_SCENE_CUT;
  step->support = keyed.support;
  if (self->is_anchored && !step->starts_shot)
    step->motion = ocl_mesh_warp_compose (&self->last_pose, &step->motion);
  return TRUE;
}

gboolean
ocl_camera_tracker_advance (
    OclCameraTracker *self, OclCameraStep *step, const OclPicture *picture, gdouble seconds)
{
  self->is_in_shot = TRUE;
  if (step->starts_shot)
    ocl_background_fit_reset (self->neighbour.background);
  if (!self->is_anchored)
    return FALSE;

  if (picture != NULL && step->starts_shot)
    ocl_landmarks_restart (self->landmarks, picture);
  else if (picture != NULL)
    ocl_landmarks_refine (self->landmarks, picture, &step->motion, seconds);
  self->last_pose = step->motion;
  self->best_support = MAX (self->best_support, step->support);
  self->faded_time = step->support > FADED * self->best_support ? 0 : self->faded_time + seconds;
  if (!step->starts_shot && self->faded_time < PATIENCE)
    return FALSE;

  OCL_DEBUG (OCL_LOG_FLOW, "new key frame; the last had a support of %.3f, and at best of %.3f",
      step->support, self->best_support);
  self->key_pose = step->motion;
  self->best_support = self->faded_time = 0;
  forget_reference (&self->key);
  return TRUE;
}
