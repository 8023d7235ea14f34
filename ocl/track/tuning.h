/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The thresholds of the motion tracker, each with its reason. Only tracker.c includes this.
 *
 * "Overlap" is the area that two boxes have in common, as a share of the smaller one. A box's
 * "side" is the square root of its area. Speeds are in pixels per frame. */
#pragma once

/* Which blobs count */

/* Without `min-area`, an object covers a thousandth of the frame, and at least 16x16 pixels: flow
 * does not resolve anything smaller. */
#define AUTO_AREA_DIVISOR 1000
#define AUTO_AREA_FLOOR 256

/* An object's flow may break into pieces. One that has a quarter of the least area may continue a
 * track, though it cannot start one. */
#define FRAGMENT_DIVISOR 4

/* A confirmed track needs half of the least area, or objects near the limit would flicker. */
#define HYSTERESIS_DIVISOR 2

/* A blob is real if the pixels have moved at this share of its samples, and at no fewer than two,
 * since one may be noise. A plain object shows its motion only at its edges. */
#define MIN_MOVED_SHARE 0.04f
#define MIN_MOVED_SAMPLES 2

/* About so many of a blob's samples are checked against the pixels, which bounds the cost. */
#define MAX_CHECKS 512

/* Below this share the object may be a small part of its blob, which those checks mostly miss. */
#define CLEARLY_MOVED_SHARE 0.1f

/* Association */

/* A blob may continue a track from this overlap on. It is low, as limbs change a walker's box. */
#define GATE_OVERLAP 0.3f

/* A blob that moves otherwise than a track did must cover much the same box to be its turn. */
#define TURN_IOU 0.4f

/* Ranks a blob that passed the gate only by where it was above no blob at all. */
#define IOU_FLOOR 1e-3f

/* Two tracks cross from this overlap on. It is small, because their flow blends at first touch. */
#define CROSSING_OVERLAP 0.1f

/* A further blob has split off if its gap to a track's largest is over this share of that one's
 * side, and over so many sample spacings. The pieces of one object lie closer. */
#define SPLIT_GAP_SHARE 0.15f
#define SPLIT_GAP_SAMPLES 2

/* A blob below this share of a track's area, of which this share lies in the track's box, is a limb
 * that swings back or background that was uncovered. It starts no track. */
#define PART_MAX_AREA 0.4f
#define PART_MIN_INSIDE 0.3f

/* Where tracks share a blob, each of these differences costs a sample 1. Its motion differs from
 * the track's by the flow's noise plus a share of the speed, as limbs do; or it lies outside the
 * box by a share of the side. A track that was missed is the less likely owner by as much. */
#define COST_MOTION_NOISE 0.5f
#define COST_MOTION_SHARE 0.3f
#define COST_GAP_SHARE 0.1f
#define COST_OF_MISS 1.0f

/* Correction */

/* Smoothing leaves a halo of slower vectors around an object. Samples count towards its box from
 * this share of its speed on. */
#define CORE_SPEED_SHARE 0.35f

/* How much of a new measurement a box and a velocity take on: enough to follow a change within
 * three frames, while the steps of the sample grid are smoothed out. */
#define BOX_GAIN 0.6f
#define VELOCITY_GAIN 0.6f

/* In a crossing a part is hidden and the flow is mixed, so the size all but holds, and the velocity
 * changes slowly. */
#define CROSSING_SIZE_GAIN 0.015f
#define CROSSING_VELOCITY_GAIN (VELOCITY_GAIN / 3)

/* A box shrinks at this share of its gain, as a walker's legs stand still half of the time. */
#define SHRINK_SHARE 0.4f

/* Merging and reporting */

/* Two tracks with this overlap that move alike for so many frames are one object. Fewer frames
 * would merge people who only pass each other. */
#define MERGE_OVERLAP 0.4f
#define MERGE_FRAMES 6

/* A track that was once seen on its own may be overtaking. It moves alike only if the velocities
 * differ by less than this share of the faster. */
#define SAME_VELOCITY_SHARE 0.25f

/* A track below this share of another's area, of which this share lies in the other's box, is taken
 * for a part of it, as a bird's head is, and is not reported. */
#define NESTED_MAX_AREA 0.5f
#define NESTED_MIN_INSIDE 0.7f

/* A repeated frame has no motion at all, so a region is still reported after so many misses. */
#define MAX_REPORTED_MISSES 1
