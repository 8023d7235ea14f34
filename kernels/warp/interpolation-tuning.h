/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants of frame interpolation. Shared by C and OpenCL C.
 *
 * They were chosen by the PSNR of rebuilt frames, which changes little when one of them changes by
 * half. A cost is the mean absolute difference of two patches' luma, in 0...255. Distances are in
 * pixels, and those of searches are multiplied by the grid's reach. */
#ifndef OCL_KERNELS_WARP_INTERPOLATION_TUNING_H
#define OCL_KERNELS_WARP_INTERPOLATION_TUNING_H

/* The flow matches gradients, so it misses a blurred limb. A tile that it leaves with a cost above
 * noise is searched for by brightness, on a lattice that is wide because most things move sideways.
 */
#define REPAIR_COST 7.0f
#define REPAIR_STEP 8.0f
#define REPAIR_COLUMNS 5
#define REPAIR_ROWS 2
/* A small patch matches somewhere by chance, so each pixel of distance adds this share to its cost,
 * and it must beat the flow by this factor. */
#define REPAIR_DISTANCE 0.02f
#define REPAIR_GAIN 0.8f

/* Candidates are read this far along the axes, and twice as far along the diagonals. That finds a
 * thing which passes a place without covering it in either frame. */
#define CANDIDATE_RING 12.0f
/* Vectors this close, plus this share of their length, are one hypothesis, and each repeat adds to
 * its weight. */
#define SAME_DISTANCE 1.0f
#define SAME_SHARE 0.06f
#define REPEAT_GAIN 1.05f
/* A vector this short is the flow's noise on a still scene, which would only blur it. */
#define STILL_DISTANCE 0.1f

/* A field half agrees with a vector at this distance, plus this share of its length. */
#define AGREEMENT_DISTANCE 4.0f
#define AGREEMENT_SHARE 0.1f
/* A frame in which a point is hidden, or out of view, keeps this much weight. */
#define HIDDEN_WEIGHT 0.1f
#define OUTSIDE_WEIGHT 0.001f
/* Above this cost, the frames beyond the interval are asked which end of a path is hidden. The
 * noise is added to their costs, as motion is less well known there. */
#define HIDDEN_COST 3.0f
#define HIDDEN_NOISE 4.0f

/* Hypotheses are compared on patches of this side. Costs below that of noise say nothing. */
#define HYPOTHESIS_PATCH 12
#define NOISE_COST 5.0f
/* The prior weights of candidates that are not the flow's. */
#define REPAIR_PRIOR 0.7f
#define STILL_PRIOR 0.3f
#define REFINED_PRIOR 0.5f
/* Standing still never weighs less than a sure path of this cost, so a plain blend takes over where
 * nothing matches. */
#define BLEND_COST 100.0f
/* Paths whose vectors differ by less than this are not told apart by their ends. */
#define RIVAL_DISTANCE 4.0f
/* The best hypothesis is moved downhill if its cost is above this, and must then gain this factor.
 */
#define REFINE_COST 7.0f
#define REFINE_GAIN 0.9f
/* A hypothesis with less than this share of the weight is not worth its time. */
#define LEAST_SHARE 0.08f
/* Nor is one frame's part of a hypothesis with less than this. */
#define LEAST_FRAME_SHARE 0.03f
/* Offsets are rounded to this many of their parts, and under this share of the weight to whole
 * pixels. A CPU resamples equal offsets once, and whole ones not at all. It costs 0.02 dB. */
#define FINE_STEP 2
#define ROUGH_SHARE 0.3f

/* A change of velocity this large, per interval, is as likely a wrong vector as an acceleration. */
#define DOUBTFUL_ACCELERATION 100.0f
/* A path that both frames see less than this stays nearly straight. */
#define UNSEEN_SHARE 0.025f

/* A caption's pixel changes by no more than a codec's noise, and differs this much from a pixel
 * near it. It needs protection only where something nearby moves this far. */
#define OVERLAY_NOISE 8
#define OVERLAY_CONTRAST 48
#define OVERLAY_MOTION 1.0f
/* Fewer such pixels than this in a tile are chance. */
#define OVERLAY_PIXELS 3
/* The overlay outweighs all hypotheses where it stands, and one that drags it elsewhere counts only
 * if all do. */
#define STANDING_OVERLAY 1e6f
#define DRAGGED_OVERLAY 1e-3f

#endif
