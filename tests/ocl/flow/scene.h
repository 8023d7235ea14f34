/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Generated scenes with known motion, and a short way to run them through OclFlow. */
#pragma once

#include "ocl/flow/flow.h"
#include "tests/support/frames.h"
#include "tests/support/suite.h"

/* An endless picture with detail at every scale, seen through a frame. Zeros leave things out. */
typedef struct
{
  guint seed;
  gdouble x, y; /* how far the picture has moved */
  gdouble zoom; /* and grown, as a share, about the frame's corner */
  gdouble gain; /* the share by which it is brighter */
  gdouble haze; /* the share of its contrast that is lost */
  gdouble noise; /* the sensor's standard deviation */
  guint noise_seed;
  gint wall; /* this many columns on the left are blank */
  gdouble shade; /* how much brighter the wall is at the bottom than at the top */
  gint thing_x, thing_y, thing_size; /* a square of another picture in front */
  gdouble thing_shift; /* how far that picture has moved to the right within the square */
} Scene;

/* Grey pixels, row by row. Free with g_free(). */
guint8 *scene_draw (const Scene *scene, gint width, gint height);

typedef struct
{
  OclContext *context;
  OclStream *stream;
  OclFlow *flow;
  OclFlowParams params;
  TestFrameParams frame; /* grey unless changed */
  OclFlowResult result; /* of the last frame */
  const gfloat *vectors, *confidence;
} Viewer;

/* @limits is as for test_context_new(). A grid_size of 0 means 1. */
Viewer *viewer_new (const gchar *limits, OclFlowParams params);
void viewer_free (Viewer *viewer);

OclFlowStatus viewer_show_frame (Viewer *viewer, TestFrame *frame);
OclFlowStatus viewer_show (Viewer *viewer, Scene scene);

/* The mean distance of the vectors from (u, v), over the cells in a rectangle of frame pixels. */
gdouble viewer_get_error (
    const Viewer *viewer, gdouble u, gdouble v, gint left, gint top, gint right, gint bottom);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Viewer, viewer_free)
