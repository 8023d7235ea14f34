/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The thresholds of the motion tracker, each with its reason.
 *
 * "Overlap" is the area that two boxes have in common, as a share of the smaller one. A box's
 * "side" is the square root of its area. Times are in seconds. */
#pragma once

/* Time */

/* Limits to the time between frames, beyond which timestamps say nothing about motion. */
#define MIN_INTERVAL 0.001f
#define MAX_INTERVAL 5.0f

/* A frame takes at least this share of the usual interval, which follows the real ones by this
 * gain. */
#define BURST_SHARE 0.75f
#define INTERVAL_GAIN 0.2f

/* A repeated picture that was encoded again has under these shares of the last one's change and of
 * its motion energy. Slow motion changes as little, but its energy is steady. */
#define REPEAT_CHANGE_SHARE 0.1f
#define REPEAT_ENERGY_SHARE 0.25f

/* A smaller change than this, in grey levels, is noise and no picture that could be repeated. */
#define MIN_PICTURE_CHANGE 0.0005f

/* A repeat changes less than this in any case, so that a walker is not lost after a jolt. */
#define MAX_REPEAT_CHANGE 0.06f

/* A picture that stands for longer does not pad a stream of one picture a second or more. */
#define MAX_PADDING_TIME 1.05f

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

/* A blob is a caption if over this share of what moved in it is pinned to the picture, and either
 * its centre lies within this share of the frame from an edge, or it is so much wider than high. */
#define CAPTION_PINNED_SHARE 0.4f
#define CAPTION_MARGIN 0.22f
#define CAPTION_ASPECT 3.5f

/* Under this share of the frame's height it may be a single word, and need only be wider than high.
 */
#define WORD_HEIGHT 0.15f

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

/* The far end of a thing that comes closer may lie this share of its side away. Its motion
 * may miss what the growth predicts by the second share of the difference that growth makes. */
#define GROWTH_GAP_SHARE 0.7f
#define GROWTH_MISS_SHARE 0.5f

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

/* Samples further than this many standard deviations from the middle are strays, and do not widen
 * a box. A rectangle reaches to 1.7, and an outstretched arm to about 2.5. */
#define BOX_DEVIATIONS 2.6f

/* A track is slow below this many times the difference at which any motions agree. */
#define SLOW_SLACKS 3

/* The time in which a box and a velocity follow a change, which smooths out the steps of the grid.
 * A box shrinks more slowly, as a walker's legs stand still half of the time. */
#define FOLLOWING_TIME 0.045f
#define SHRINKING_TIME 0.15f

/* In a crossing a part is hidden and the flow is mixed, so the size all but holds, and the velocity
 * changes slowly. */
#define CROSSING_SIZE_TIME 2.6f
#define CROSSING_VELOCITY_TIME 0.18f

/* Confirming, merging and reporting */

/* Without `confirm-frames`, a track is confirmed once it has been seen for this long and in so many
 * steps, which errors of the flow do not last. The last time counts as one more step. */
#define CONFIRM_TIME 0.095f
#define CONFIRM_STEPS 3
#define TIME_PER_STEP 0.35f

/* With `confirm-frames` but no `min-speed`, a track under so many pixels a step is judged likewise.
 */
#define FRAME_SPEED 1.0f

/* In a scene with depth it takes this long if the track covers under the first share of the frame,
 * or comes within the second share of a side or the bottom. */
#define DEPTH_CONFIRM_TIME 0.6f
#define SMALL_SHARE 0.025f
#define EDGE_SHARE 0.04f

/* It must also have travelled this share of the frame's diagonal, and so many pixels at least:
 * further than leaves sway. */
#define TRAVEL_SHARE 0.014f
#define MIN_TRAVEL 9.0f

/* The track itself must have been followed for this share of the way. */
#define OWN_TRAVEL_SHARE 0.5f

/* That holds for a track if it does for this share of its samples and for so many. Of someone who
 * walks at the camera, the feet get there first. */
#define MIN_TRAVELLED_SHARE 0.12f
#define MIN_TRAVELLED_SAMPLES 3

/* A thing has also travelled if it has grown or shrunk evenly by this share. */
#define MIN_GROWTH 0.06f

/* A track that has got nowhere for this long counts as still. Turning round takes less. */
#define MAX_SWAYING_TIME 2.0f

/* Without `forget-frames`, a track may be still or hidden for this long: the time to pass behind a
 * post or another walker. */
#define FORGET_TIME 1.0f

/* Two tracks with this overlap that move alike for this long are one object. A shorter time would
 * merge people who only pass each other. */
#define MERGE_OVERLAP 0.4f
#define MERGE_TIME 0.3f

/* A track that was once seen on its own may be overtaking. It moves alike only if the velocities
 * differ by less than this share of the faster. */
#define SAME_VELOCITY_SHARE 0.25f

/* A track below this share of another's area, of which this share lies in the other's box, is taken
 * for a part of it, as a bird's head is, and is not reported. */
#define NESTED_MAX_AREA 0.5f
#define NESTED_MIN_INSIDE 0.7f

/* A region is still reported where it is expected for this long after it was last seen. */
#define MAX_REPORTED_MISS_TIME 0.11f
