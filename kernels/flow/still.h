/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tuned constants that tell a still picture from a moving one. The plain C reference reads them
 * too. They are set so that sensor noise alone wakes about one block in a hundred. */
#ifndef OCL_KERNELS_FLOW_STILL_H
#define OCL_KERNELS_FLOW_STILL_H

/* Sums are taken in whole numbers, so that their order does not matter: differences in 1/16 of a
 * level and up to this many, and gradients in 1/8. */
#define MAX_DIFFERENCE 1023

/* A block has changed if the difference's variance, or the square of its largest value, is this
 * many times the usual variance, plus what a codec leaves in a picture without noise. */
#define VARIANCE_RISE 1.8f
#define VARIANCE_FLOOR 0.4f
#define PEAK_RISE 22.0f
#define PEAK_FLOOR 16.0f
/* The share of a frame's variance in the usual one. */
#define NOISE_GAIN 0.25f
/* More variance than this is never taken for noise. On the half-size level it is that of a sensor
 * with a deviation of 4.5. The frame itself, which nothing has smoothed, may have 10 times as much.
 */
#define MAX_NOISE 4.0f
#define MAX_FRAME_NOISE 40.0f

/* Motion too slow for that shows as a correlation of the difference with the gradient. It counts if
 * its square is this many times what white noise gives, in one frame or summed over several, and if
 * it amounts to this many pixels. */
#define SHIFT_SIGNIFICANCE 28.0f
#define DRIFT_SIGNIFICANCE 24.0f
#define MIN_SHIFT 0.02f
#define MIN_DRIFT 0.09f
#define DRIFT_MEMORY 0.875f
/* Noise has a gradient of its own, which is new in each frame, so its share of the sum does not
 * cancel. That counts as this much more contrast for each unit of the difference's variance. */
#define DRIFT_NOISE 0.2f

/* What is known of a sleeping cell is renewed when the gradient's variance, plus this floor, has
 * changed by this factor, as it does at dusk. */
#define CONTRAST_FLOOR 0.5f
#define CONTRAST_CHANGE 1.4f

/* A change keeps a block awake for a second frame, so that it falls asleep on a still picture. A
 * shift is too slight to need that. Drift is at the edge of what can be seen, and is given longer.
 */
#define CHANGE_HOLD 2.0f
#define SHIFT_HOLD 1.0f
#define DRIFT_HOLD 3.0f

/* A cell is also awake if the coarser level expects this many pixels of motion there, or if the
 * last frame had as much in it or this many cells to a side. So motion spreads into blank areas. */
#define WAKING_MOTION 0.3f
#define WAKING_REACH 2

#endif
