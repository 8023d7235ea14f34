/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tuned constants of flow mode, by the file that uses them. The plain C reference reads them
 * too. Lengths are in the pixels of the level at hand, and luma is in 0...255. */
#ifndef OCL_KERNELS_FLOW_TUNING_H
#define OCL_KERNELS_FLOW_TUNING_H

/* cells.h */

/* How far a matched patch may hang over the picture's edge; what is leaving the view would else be
 * forced onto a wrong match inside it. OCL_FLOW_BORDER leaves room for this. */
#define OVERHANG 6

/* search.h */

/* Per pixel of distance from the prior, and per 64 features: enough to hold a patch still on an
 * edge or a repeating pattern, too little to hide a real match. */
#define STRAY_COST 50
#define STRAY_LIMIT 24
/* How many cells away the far neighbours are in each pass: 8, 3, 6 and 2 in turn. */
#define JUMP(pass) (0x2638 >> (pass) % 4 * 4 & 0xf)

/* prior.h */

/* Motion below this many pixels is within the coarser level's noise. */
#define DEAD_ZONE 0.4f

/* logarithm.h */

/* Powers stop this many octaves from 1, which keeps the fit's sums finite. */
#define OCTAVES 12.0f

/* background.h */

#define BACKGROUND_COLUMNS 8
#define BACKGROUND_ROWS 5
#define BACKGROUND_ROUNDS 3
/* The miss, in the coarser level's pixels, that halves a cell's weight. */
#define BACKGROUND_SPREAD 0.5f
/* What is added to a cell's support, so that a blank background can outweigh a sharp object. */
#define BACKGROUND_SUPPORT 0.1f

/* measure.h */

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

/* network.h */

/* A match is decisive from this cost per feature, one pixel away along the worse axis. A camera's
 * noise alone gives as much. */
#define DECISIVE_COST 10.0f
/* What is left of the prior's weight where it is not, so that distant corners decide. */
#define INDECISIVE_PRIOR 0.03f

/* affine.h */

/* The weight of the cell's own match, as a share of its vote. */
#define OWN_WEIGHT 0.5f
/* Keeps slopes near zero where the samples do not fix them: in squared cells, and more if they
 * weigh little. */
#define SLOPE_RIDGE 0.01f
#define SLOPE_FLOOR 0.001f
#define FIT_ROUNDS 2
/* The luma that is added on both sides of the gain, which keeps it near 1 in the dark. */
#define GAIN_ANCHOR 1.0f
/* For the support: the miss in pixels that quarters a sample's weight, its growth per cell of
 * distance, what the farther samples count, and the weight of those that give half support. */
#define SUPPORT_MISS 0.6f
#define SUPPORT_MISS_GROWTH 0.3f
#define FAR_SUPPORT 0.5f
#define HALF_SUPPORT 0.8f

/* densify.h */

/* Vectors that differ by less than this many pixels are one motion, and the cells' counts by its
 * support. That reaches further from rest, so that noise does not stir a blank wall, and on a
 * repeat visit, whose prior has been refined. */
#define SAME_MOTION 0.25f
#define REPEATED_SAME_MOTION 0.7f
#define RESTING_SAME_MOTION 1.3f
/* Those that differ by this many are worth a closer look. */
#define DISPUTE 1.5f
/* The side of the patch that decides a dispute. */
#define PIXEL_PATCH 5
/* The vectors in dispute are then averaged. Each one's weight is a product of powers: of its
 * patch's cost, of the gap to the way back and of how near its cell is. Each of these has a floor,
 * below which it tells nothing. */
#define COST_POWER 3.0f
#define PIXEL_COST_FLOOR 300.0f
#define GAP_POWER 2.0f
#define GAP_FLOOR 2.0f
#define NEARNESS_POWER 1.5f
#define NEARNESS_FLOOR 0.1f
/* What stands in for the nearness of the coarser field, and for the cost and gap out of view. */
#define PRIOR_NEARNESS 0.01f
#define UNSEEN_COST 1500.0f
#define UNSEEN_GAP 1.0f

/* linearise.h */

/* Both penalties grow in proportion to the difference, except below these many pixels, where they
 * are rounded off: between neighbours' vectors, and in the data. */
#define SMOOTH_KNEE 0.016f
#define DATA_KNEE 0.05f
/* The step in luma that halves a link, and what is left of one across any edge. */
#define EDGE_SCALE 9.0f
#define EDGE_FLOOR 0.04f
/* First and second derivatives below this many levels are mostly noise, and count for less. */
#define NOISE_LEVEL 1.2f
/* The luma itself should be the same too, but shadows often spoil that. */
#define LUMA_WEIGHT 0.1f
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
#define MEDIAN_CONTRAST 6.0f
#define MEDIAN_MISS 6.0f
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
#define DOUBT_PER_LENGTH 0.5f /* there too, times the root of the motion */
#define DOUBT_LOST 8.0f /* there too, if a much coarser level had no support either */
#define DOUBT_FAINT 1.6f /* where the detail is a codec's: confidence is then under 0.4 */

/* output.h */

/* Confidence is 1 / (1 + doubt). A cell's doubt grows by the step between the vectors blended here.
 */
#define DOUBT_PER_STEP 1.0f

#endif
