/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the paths on which things may pass through a new frame, and weighs them. A work-item writes
 * the hypotheses of one corner of the tiles. interpolation.h describes the arrays. */
#include "kernels/warp/prepare.h"

/* What is the same for all of a corner's candidates. */
typedef struct
{
  global const uchar *first, *earlier, *later, *last; /* four frames in a row */
  global const float *before, *motion, *after, *repairs;
  float2 at;
} Corner;

/* Where a candidate comes from. */
#define FROM_FLOW 0
#define FROM_REPAIR 1
#define FROM_STILL 2

/* A path through the corner. */
typedef struct
{
  float2 start; /* where it is in the earlier frame, counted from the corner */
  float2 vector; /* from there to the later frame */
  float weight;
  float later_share; /* of that weight */
} Path;

/* The best so far. Named members stay in a GPU's registers. */
typedef struct
{
  Path first, second, third, fourth;
} Paths;

INLINE void
keep_better (Path *kept, Path *path)
{
  if (path->weight > kept->weight) {
    Path worse = *kept;

    *kept = *path;
    *path = worse;
  }
}

INLINE void
insert_path (Paths *paths, Path path)
{
  keep_better (&paths->first, &path);
  keep_better (&paths->second, &path);
  keep_better (&paths->third, &path);
  keep_better (&paths->fourth, &path);
}

/* Whether @path or one before it, as @is_absorbed says, has @vector. With a branch, AMD's compiler
 * would move the weights to memory. */
INLINE int
absorbs (Path *path, float2 vector, float distance, int is_absorbed)
{
  int is_same =
      (path->weight > 0.0f) & (squared_length (path->vector - vector) < distance * distance);

  path->weight *= is_same > is_absorbed ? REPEAT_GAIN : 1.0f;
  return is_absorbed | is_same;
}

INLINE int
is_repeat (Paths *paths, float2 vector, float distance)
{
  int is_absorbed = absorbs (&paths->first, vector, distance, 0);

  if (is_absorbed)
    return 1;
  is_absorbed = absorbs (&paths->second, vector, distance, is_absorbed);
  is_absorbed = absorbs (&paths->third, vector, distance, is_absorbed);
  return absorbs (&paths->fourth, vector, distance, is_absorbed);
}

/* 1 for no @difference, and a half for one of the length whose inverse square is @sharpness. */
INLINE float
agreement (float2 difference, float sharpness)
{
  return inverse (1.0f + squared_length (difference) * sharpness);
}

/* The cost, with noise, to the power of -2.5. */
INLINE float
weigh_cost (float cost)
{
  float factor = rough_inverse_root (NOISE_COST + cost), square = factor * factor;

  return square * square * factor;
}

INLINE float
path_cost (const Corner *corner, const OclInterpolationGrid *grid, float2 start, float2 vector)
{
  return patch_cost (
      corner->earlier, corner->later, grid, corner->at + start, vector, HYPOTHESIS_PATCH);
}

/* How well the motion that starts at @at in one frame agrees with @vector, by the flow or a repair.
 */
INLINE float
support (const Corner *corner, const OclInterpolationGrid *grid, int direction, float2 at,
    float2 vector, float sharpness, float by_flow)
{
  /* A tile at a limb's edge often has a false repair, so any of the nearest four will do. */
  for (int i = 0; i < 4; i++) {
    float2 tile = at + ((float2) ((float) (i & 1), (float) (i >> 1)) - 0.5f) * OCL_TILE;
    float2 repair = tile_vector (corner->repairs, grid, direction, tile);

    if (repair.x != OCL_NO_REPAIR)
      by_flow = greater (by_flow, agreement (repair - vector, sharpness));
  }
  return by_flow;
}

/* How far from the straight path a point is. @before and @after are its changes of velocity at the
 * two frames, and @earlier and @later how well those see it. */
INLINE float2
find_bend (const OclInterpolationGrid *grid, const OclInterpolationTime *time, float2 before,
    float2 after, float earlier, float later)
{
  float2 change = (time->before_share > 0.0f ? before : (float2) (0.0f)) +
      (time->after_share > 0.0f ? after : (float2) (0.0f));
  float doubtful = DOUBTFUL_ACCELERATION * grid->reach;

  earlier *= time->before_share;
  later *= time->after_share;
  return (before * (earlier * time->before_bend) + after * (later * time->after_bend)) *
      (agreement (change, inverse (doubtful * doubtful)) *
          inverse (earlier + later + UNSEEN_SHARE));
}

/* Where a path's ends differ by @cost, one of them shows something else. The other still matches
 * the @outer frame beyond it, in an interval of 1 / @ratio, and gets the smaller result. Costs are
 * compared per time, so that a fade favours neither. */
INLINE float
doubt_end (global const uchar *frame, global const uchar *outer, const OclInterpolationGrid *grid,
    float2 at, float2 vector, float ratio, float cost)
{
  if (cost > HIDDEN_COST && ratio > 0.0f)
    cost = lesser (cost,
        patch_cost (frame, outer, grid, at, vector * inverse (ratio), HYPOTHESIS_PATCH) *
            greater (ratio, 1.0f));
  return (cost + HIDDEN_NOISE) * (cost + HIDDEN_NOISE);
}

/* The path of @vector. A frame whose own motion leads along it sees the point; in the other it is
 * hidden. The point's motion in the neighbouring intervals bends the path into a cubic. */
INLINE Path
follow (const Corner *corner, const OclInterpolationGrid *grid, const OclInterpolationTime *time,
    float2 vector, float length, int origin)
{
  float2 from = corner->at - vector * time->phase, to = from + vector;
  float2 forward = motion_at (corner->motion, grid, FORWARD, from);
  float2 backward = motion_at (corner->motion, grid, BACKWARD, to);
  float tolerance = AGREEMENT_DISTANCE + AGREEMENT_SHARE * length;
  float sharpness = inverse (tolerance * tolerance);
  float earlier = agreement (forward - vector, sharpness);
  float later = agreement (backward + vector, sharpness);
  float2 bend = (float2) (0.0f);

  if (origin != FROM_STILL)
    bend = find_bend (grid, time,
        forward + motion_at (corner->before, grid, BACKWARD, from) * time->before_ratio,
        backward + motion_at (corner->after, grid, FORWARD, to) * time->after_ratio, earlier,
        later);
  earlier = support (corner, grid, FORWARD, from, vector, sharpness, earlier);
  later = support (corner, grid, BACKWARD, to, -vector, sharpness, later);
  from += bend;
  to += bend;

  Path path = { bend - vector * time->phase, vector, 0.0f, 0.0f };
  float cost = path_cost (corner, grid, path.start, vector);

  path.weight = weigh_cost (cost) * root (root (greater (earlier, later)));
  /* A repair is believed as far as the other frame confirms it. */
  if (origin == FROM_REPAIR)
    path.weight *= REPAIR_PRIOR * lesser (earlier, later);
  else if (origin == FROM_STILL)
    path.weight = greater (STILL_PRIOR * path.weight, weigh_cost (BLEND_COST));

  earlier = (1.0f - time->phase) * (earlier + HIDDEN_WEIGHT) * in_view (grid, from) *
      doubt_end (corner->later, corner->last, grid, to, vector, time->after_ratio, cost);
  later = time->phase * (later + HIDDEN_WEIGHT) * in_view (grid, to) *
      doubt_end (corner->earlier, corner->first, grid, from, -vector, time->before_ratio, cost);
  path.later_share = lesser (later * inverse (earlier + later), 1.0f);
  return path;
}

/* Tries the vectors of both frames around where the corner lies in each, then their repairs, and
 * last no motion. */
INLINE void
try_candidates (Paths *paths, const Corner *corner, const OclInterpolationGrid *grid,
    const OclInterpolationTime *time)
{
  float to_earlier = -time->phase, to_later = time->phase - 1.0f;
  float2 in_earlier =
      corner->at + motion_at (corner->motion, grid, FORWARD, corner->at) * to_earlier;
  float2 in_later = corner->at + motion_at (corner->motion, grid, BACKWARD, corner->at) * to_later;

  for (int i = 0; i <= 2 * 9 * FROM_STILL; i++) {
    /* Backward first, since that field is the finer. */
    int direction = i & 1 ? FORWARD : BACKWARD, place = (i >> 1) % 9, origin = i / (2 * 9);
    float2 way = neighbour (place) * (CANDIDATE_RING * grid->reach), vector = (float2) (0.0f);
    float2 at = direction == FORWARD ? in_earlier : in_later;

    if (origin == FROM_STILL) {
      if (squared_length (paths->first.vector) < STILL_DISTANCE * STILL_DISTANCE)
        paths->first.start = paths->first.vector = vector;
    } else if (origin == FROM_REPAIR) {
      vector = tile_vector (corner->repairs, grid, direction, at + way);
      if (vector.x == OCL_NO_REPAIR)
        continue;
    } else if (place == 0) {
      vector = cell_vector (corner->motion, grid, direction, at);
      vector = motion_at (corner->motion, grid, direction,
          corner->at + vector * (direction == FORWARD ? to_earlier : to_later));
    } else {
      vector = cell_vector (
          corner->motion, grid, direction, at + way * squared_length (neighbour (place)));
    }
    vector = direction == FORWARD ? vector : -vector;

    float length = root (squared_length (vector));
    if (!is_repeat (paths, vector,
            origin == FROM_STILL ? STILL_DISTANCE : SAME_DISTANCE + SAME_SHARE * length))
      insert_path (paths, follow (corner, grid, time, vector, length, origin));
  }
}

/* The cost of moving by @vector from @at in @frame: to the @other frame, or back to the @outer one
 * in an interval of 1 / @ratio, which still shows what the other hides. */
INLINE float
cost_of_end (global const uchar *outer, global const uchar *frame, global const uchar *other,
    const OclInterpolationGrid *grid, float2 at, float2 vector, float ratio)
{
  float cost = patch_cost (frame, other, grid, at, vector, HYPOTHESIS_PATCH);

  if (cost > REFINE_COST && ratio > 0.0f)
    cost = lesser (
        cost, patch_cost (frame, outer, grid, at, -vector * inverse (ratio), HYPOTHESIS_PATCH));
  return NOISE_COST + cost;
}

/* The cost that the ends of @path would have if they moved by @vector instead. */
INLINE float
cost_of_ends (const Corner *corner, const OclInterpolationGrid *grid,
    const OclInterpolationTime *time, Path path, float2 vector)
{
  float2 from = corner->at + path.start;

  return lesser (cost_of_end (corner->first, corner->earlier, corner->later, grid, from, vector,
                     time->before_ratio),
      cost_of_end (corner->last, corner->later, corner->earlier, grid, from + path.vector, -vector,
          time->after_ratio));
}

/* A limb that jumps over a place leaves the background there to match in both frames. But nothing
 * else explains the limb, so of two paths, that one gains whose ends suit the other's vector less.
 */
INLINE Path
challenge (const Corner *corner, const OclInterpolationGrid *grid, const OclInterpolationTime *time,
    Path best, Path rival)
{
  if (rival.weight > 0.0f &&
      squared_length (rival.vector - best.vector) > RIVAL_DISTANCE * RIVAL_DISTANCE) {
    float ratio = cost_of_ends (corner, grid, time, rival, best.vector) *
        inverse (cost_of_ends (corner, grid, time, best, rival.vector));

    rival.weight *= ratio * ratio;
  }
  return rival;
}

INLINE void
challenge_best (Paths *paths, const Corner *corner, const OclInterpolationGrid *grid,
    const OclInterpolationTime *time)
{
  Paths all = *paths;

  paths->second.weight = paths->third.weight = paths->fourth.weight = 0.0f;
  for (int i = 0; i < 3; i++) {
    insert_path (paths, challenge (corner, grid, time, all.first, all.second));
    all.second = all.third;
    all.third = all.fourth;
  }
}

/* Adds the best path, turned about the corner for as long as that makes its ends more alike. */
INLINE void
try_refined (Paths *paths, const Corner *corner, const OclInterpolationGrid *grid, float phase)
{
  Path path = paths->first;
  float first_cost = path_cost (corner, grid, path.start, path.vector), least = first_cost;

  if (first_cost <= REFINE_COST)
    return;
  for (int round = 0; round < 4; round++) {
    float2 start = path.start, vector = path.vector;

    for (int i = 1; i <= 8; i++) {
      float2 turn = neighbour (i) * (round < 2 ? 4.0f : 2.0f);
      float cost = path_cost (corner, grid, start - turn * phase, vector + turn);

      if (cost < least) {
        least = cost;
        path.start = start - turn * phase;
        path.vector = vector + turn;
      }
    }
    /* A second round of the same step would try the same places. */
    round |= path.vector.x == vector.x && path.vector.y == vector.y;
  }
  path.weight *= REFINED_PRIOR;
  path.later_share = phase;
  if (least < REFINE_GAIN * first_cost)
    insert_path (paths, path);
}

/* Rounds to @step parts of a pixel. */
INLINE int
pack_offset (float2 offset, int step)
{
  float most = (float) (OCL_OFFSET_ZERO / step - 1), scale = (float) (OCL_OFFSET_ONE / step);

  return OCL_OFFSET_STILL + step * round_to_ints (limit (offset.x * scale, -most, most)) +
      step * round_to_ints (limit (offset.y * scale, -most, most)) * 0x10000;
}

INLINE void
store_path (global OclHypotheses *out, int index, Path path, float weight)
{
  float later = weight * path.later_share;
  int step = index > 0 && weight < ROUGH_SHARE ? OCL_OFFSET_ONE : FINE_STEP;

  /* The frame with the smaller share is left out if that is too little. */
  if (lesser (later, weight - later) < LEAST_FRAME_SHARE)
    later = path.later_share > 0.5f ? weight : 0.0f;
  out->frames[0].offsets[index] = pack_offset (path.start, step);
  out->frames[0].weights[index] = weight - later;
  out->frames[1].offsets[index] = pack_offset (path.start + path.vector, step);
  out->frames[1].weights[index] = later;
}

INLINE float
sum_four (float4 values)
{
  return (values.x + values.y) + (values.z + values.w);
}

kernel void
interpolate_hypotheses (global const uchar *first, global const uchar *earlier,
    global const uchar *later, global const uchar *last, global const float *before,
    global const float *motion, global const float *after, global const float *repairs,
    global int *hypotheses, OclInterpolationGrid grid, OclInterpolationTime time)
{
  int x = get_global_id (0), y = get_global_id (1);

  if (x > grid.tile_columns || y > grid.tile_rows)
    return;

  Corner corner = { first, earlier, later, last, before, motion, after, repairs,
    (float2) ((float) x, (float) y) * OCL_TILE - 0.5f };
  Path none = { (float2) (0.0f), (float2) (0.0f), 0.0f, time.phase };
  Paths paths = { none, none, none, none };

  if (time.is_still) {
    paths.first.weight = 1.0f;
  } else {
    try_candidates (&paths, &corner, &grid, &time);
    challenge_best (&paths, &corner, &grid, &time);
    try_refined (&paths, &corner, &grid, time.phase);
  }

  float4 weights =
      (float4) (paths.first.weight, paths.second.weight, paths.third.weight, paths.fourth.weight);
  weights = weights < (float4) (LEAST_SHARE * sum_four (weights)) ? (float4) (0.0f) : weights;
  weights *= inverse (sum_four (weights));

  global OclHypotheses *out = (global OclHypotheses *) hypotheses + y * (grid.tile_columns + 1) + x;
  store_path (out, 0, paths.first, weights.x);
  store_path (out, 1, paths.second, weights.y);
  store_path (out, 2, paths.third, weights.z);
  store_path (out, 3, paths.fourth, weights.w);
}
