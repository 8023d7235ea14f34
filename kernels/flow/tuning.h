/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tuned constants of flow mode, by the file that uses them. The plain C reference reads them
 * too. Lengths are in the pixels of the level at hand, and luma is in 0...255. */
#ifndef OCL_KERNELS_FLOW_TUNING_H
#define OCL_KERNELS_FLOW_TUNING_H

/* cells.h */

/* How far a matched patch may hang over the picture's edge. */
#define OVERHANG 2

/* search.h */

/* Per pixel of distance from the prior, and per 64 features: enough to hold a patch still on an
 * edge or a repeating pattern, too little to hide a real match. */
#define STRAY_COST 40
#define STRAY_LIMIT 24
/* How many cells away the far neighbours are in each pass: 8, 3, 6 and 2 in turn. */
#define JUMP(pass) (0x2638 >> (pass) % 4 * 4 & 0xf)

/* prior.h */

/* Motion below this many pixels is within the coarser level's noise. */
#define DEAD_ZONE 0.4f

/* check.h */

/* Two unrelated patches cost about 1.4 times as much as either does against a flat one, and the
 * best of many tries about as much. Weight starts below that share, and at a lower one where the
 * coarser level saw no motion, so that noise does not stir a still scene. */
#define CHANCE_SHARE 1.0f
#define RESTING_CHANCE_SHARE 0.7f
#define GOOD_PER_SHARE 1.7f
/* Along an edge, noise alone leaves the costs beside the best one this many times as high. */
#define CHANCE_RISE 1.08f
#define RESTING_CHANCE_RISE 1.6f
/* The rise in cost per feature, one pixel away along the worse axis, that earns half the weight. */
#define HALF_SHARPNESS 4.0f
/* Per feature: what rounding alone would cost. Fainter texture proves nothing. */
#define COST_FLOOR 2.0f
/* The squared gap between a match and the way back at which weight ends. */
#define MUTUAL_LIMIT 4.0f

/* fit.h */

/* A tap's weight: the share of a ray that a sample of full weight stops, the difference in luma
 * that halves it, as the cell may then lie on another surface, and its loss per cell of distance.
 */
#define OPACITY 0.55f
#define LUMA_SCALE 20.0f
#define FALLOFF 0.1f
/* The cell's own sample, against one next to it. It counts far more in the mean that the fit starts
 * from, so that a small thing with a good match is not outvoted by its background. */
#define OWN_WEIGHT 2.0f
#define OWN_START_WEIGHT 50.0f
/* The prior decides only where there is nothing else; but faint evidence does not overturn rest. */
#define PRIOR_WEIGHT 0.005f
#define REST_WEIGHT 0.25f
/* The miss in pixels that quarters a sample's weight, and its growth per cell of distance. */
#define MISS_SCALE 0.6f
#define MISS_GROWTH 0.3f
/* Keeps slopes near zero where the samples do not fix them: in squared cells, and more if they
 * weigh little. */
#define SLOPE_RIDGE 0.05f
#define SLOPE_FLOOR 0.01f
#define FIT_ROUNDS 2
/* The weight of agreeing samples that gives half support. */
#define HALF_SUPPORT 1.0f

/* densify.h */

/* Vectors that differ by less than this many pixels are one motion. */
#define SAME_MOTION 1.2f
/* Those that differ by this many are worth a closer look. */
#define DISPUTE 2.5f
/* The side of the patch that decides a dispute. */
#define PIXEL_PATCH 5
/* What another vector must gain over the blend: about what rounding a vector costs. */
#define SWITCH_COST 150

/* linearise.h */

/* Both penalties grow in proportion to the difference, except below these many pixels, where they
 * are rounded off: between neighbours' vectors, and in the data. */
#define SMOOTH_KNEE 0.015f
#define DATA_KNEE 0.1f
/* The step in luma that halves a link, and what is left of one across any edge. */
#define EDGE_SCALE 15.0f
#define EDGE_FLOOR 0.1f
/* First and second derivatives below this many levels are mostly noise, and count for less. */
#define NOISE_LEVEL 2.0f
/* The luma itself should be the same too, but shadows often spoil that. */
#define LUMA_WEIGHT 0.2f
/* A pull towards the present vector, which keeps the system solvable in a picture of one pixel. */
#define ANCHOR 0.01f
/* The difference in luma that is assumed out of view. */
#define UNSEEN_MISS 3.0f

/* solver.h */

/* The squared spectral radius that the steps are tuned for. Near 1 they reach far across smooth
 * areas, which is where the error lies. */
#define SQUARED_RADIUS 0.999f

/* median.h */

/* The differences that halve a tap's weight: in luma from the pixel, in luma from its own match,
 * and in pixels from the weighted mean of the vectors. */
#define MEDIAN_CONTRAST 10.0f
#define MEDIAN_MISS 3.0f
#define MEDIAN_SPREAD 0.25f

/* detail.h */

/* Detail is real from this many levels per pixel, and a codec's below this share of that: skies and
 * walls in H.264 stay under 0.6. Texture that moves was at least not just left standing, so from
 * this speed in frame pixels less is asked of it. */
#define STANDING_DETAIL 1.0f
#define FAINT_SHARE 0.6f
#define MOVING_DETAIL 0.5f
#define MOVING_SPEED 4.0f
/* A variance far below that of rounding, to divide by on a flat patch. */
#define DETAIL_FLOOR 1e-3f

/* assess.h */

/* Doubt is the error to be expected, in frame pixels. It adds up from these: */
#define DOUBT_PER_GAP 0.2f /* per pixel that the way back misses by */
#define DOUBT_UNSUPPORTED 1.5f /* where no match supports the fit */
#define DOUBT_PER_LENGTH 0.8f /* there too, times the root of the motion */
#define DOUBT_FAINT 1.6f /* where the detail is a codec's: confidence is then under 0.4 */

/* output.h */

/* Confidence is 1 / (1 + doubt). A cell's doubt grows by the step between the vectors blended here.
 */
#define DOUBT_PER_STEP 1.0f

#endif
