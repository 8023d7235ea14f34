/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plain boxes that move over a grey ground, with their true flow, and a tracker that watches. */
#pragma once

#include "ocl/track/object-tracker.h"

#define TEST_WORLD_WIDTH 320
#define TEST_WORLD_HEIGHT 240
#define TEST_WORLD_ACTORS 3

typedef struct
{
  OclBounds box; /* empty for an actor that is not there */
  OclPoint step; /* pixels per frame against the ground */
  gfloat growth; /* of its sides per frame, as a share */
  guint8 color[3];
  gfloat score; /* that the detector gives it; 0 for none, and weak under 0.3 */
  guint32 type;
} TestActor;

/* A test may change any field but the private ones between frames. */
typedef struct
{
  TestActor actors[TEST_WORLD_ACTORS]; /* later ones are in front */
  OclPoint pan; /* the ground's motion per frame */
  gfloat rate; /* frames per second; 0 for 25 */
  gint grid_size; /* 0 for 4 */
  gboolean on_reference, has_no_flow;
  guint interval; /* frames from one detection to the next; 0 for 1 */
  guint lag; /* frames until a result arrives; at most @interval */
  gfloat jitter; /* pixels by which the detector's edges may be off */

  guint frame; /* the next one's number */
  OclField field;
  OclPicture picture;
  OclObjectTracker *tracker;
  const GArray *objects; /* the tracker's last answer */

  /* private */
  gfloat *vectors;
  guint8 *pixels;
  gboolean is_drawn;
  GRand *random;
  OclObservation observations[TEST_WORLD_ACTORS];
  guint n_observations;
} TestWorld;

void test_world_clear (TestWorld *world);

/* Moves the actors, and makes the field and the picture. The picture is redrawn only after motion.
 */
void test_world_step (TestWorld *world);

/* That for @count frames, each of which the tracker takes. The detector misses an actor that is
 * more than half hidden. */
void test_world_run (TestWorld *world, guint count);

/* The shown object that fits the actor best, with its IoU. One with the id 0 if none overlaps it.
 */
OclTrackedObject test_world_find (const TestWorld *world, guint actor, gfloat *iou);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TestWorld, test_world_clear)
