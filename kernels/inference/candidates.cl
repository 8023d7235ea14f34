/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks the rows of a detector's outputs that reach a threshold, and packs them for the host in the
 * order of the rows. candidates.h gives the layouts. */
#include "kernels/inference/candidates.h"

INLINE int
find_row (DetectColumns columns, int item, int row)
{
  return columns.offset + item * columns.batch_stride + row / columns.width * columns.line_stride +
      row % columns.width * columns.row_stride;
}

INLINE float
sigmoid (float x)
{
  return 1.0f / (1.0f + exp (-x));
}

/* Whether any value reaches @limit. Most rows end here, and this loop runs on vectors. */
INLINE int
any_reaches (global const float *values, DetectColumns columns, float limit)
{
  int count = 0;

  if (columns.column_stride == 1) {
    for (int c = 0; c < columns.n_columns; c++)
      count += values[c] >= limit;
  } else {
    for (int c = 0; c < columns.n_columns; c++)
      count += values[c * columns.column_stride] >= limit;
  }
  return count > 0;
}

/* The class that ranks next after @previous, or first if that is -1. Of equal values the earlier
 * ranks higher. The class @skipped and NaN are left out; -1 if none is left. */
INLINE int
find_next (global const float *values, DetectColumns columns, int skipped, int previous)
{
  float highest = -INFINITY;
  float limit = previous >= 0 ? values[previous * columns.column_stride] : INFINITY;
  int best = -1;

  for (int c = 0; c < columns.n_columns; c++) {
    float value = values[c * columns.column_stride];

    if (value > highest && c != skipped && (value < limit || (value == limit && c > previous))) {
      highest = value;
      best = c;
    }
  }
  return best;
}

INLINE float
get_softmax (global const float *values, DetectColumns columns, float value)
{
  float sum = 0.0f;

  for (int c = 0; c < columns.n_columns; c++)
    sum += exp (values[c * columns.column_stride] - value);
  return 1.0f / sum;
}

/* One work-item computes the entries of one row. @wanted is nonzero for each class to report. */
kernel void
score_rows (global const float *class_data, DetectColumns classes,
    global const float *objectness_data, DetectColumns objectness, global const int *wanted,
    global DetectEntry *entries, DetectHead head, DetectSizes sizes, DetectLimits limits)
{
  int row = get_global_id (0), item = get_global_id (1);
  if (row >= head.n_rows || item >= sizes.batch)
    return;

  global const float *values = class_data + find_row (classes, item, row);
  global DetectEntry *own = entries + item * sizes.n_chunks * DETECT_CHUNK + head.first_entry +
      row * head.entries_per_row;
  int are_logits = head.scoring == DETECT_SIGMOID || head.scoring == DETECT_SOFTMAX;
  float factor = 1.0f;

  if (objectness.n_columns > 0) {
    factor = objectness_data[find_row (objectness, item, row)];
    factor = are_logits ? sigmoid (factor) : factor > 1.0f ? 1.0f : factor;
  }

  /* No class scores above 1, so the objectness alone rules most rows out. */
  float least = head.scoring == DETECT_GEOMETRIC_MEAN ? limits.threshold * limits.threshold
                                                      : limits.threshold;
  int may_pass = factor >= least && (are_logits || any_reaches (values, classes, least));
  int c = -1;

  for (int i = 0; i < head.entries_per_row; i++) {
    float score = 0.0f;

    if (may_pass) {
      c = head.entries_per_row == classes.n_columns
          ? i
          : find_next (values, classes, head.background, c);
      may_pass = c >= 0;
    }
    if (may_pass && c != head.background && wanted[c]) {
      score = values[c * classes.column_stride];
      if (head.scoring == DETECT_SIGMOID)
        score = sigmoid (score);
      else if (head.scoring == DETECT_SOFTMAX)
        score = get_softmax (values, classes, score);
      score = (score > 1.0f ? 1.0f : score) * factor;
      if (head.scoring == DETECT_GEOMETRIC_MEAN)
        score = sqrt (score);
    }
    own[i].score = score >= limits.threshold && score > 0.0f ? fmin (score, 1.0f) : 0.0f;
    own[i].class_index = c;
  }
}

INLINE int
count_candidates (global const DetectEntry *entries, int n_entries)
{
  int count = 0;

  for (int i = 0; i < n_entries; i++)
    count += entries[i].score > 0.0f;
  return count;
}

/* One work-item counts the candidates of one chunk. */
kernel void
count_chunks (global const DetectEntry *entries, global int *counters, DetectSizes sizes)
{
  int chunk = get_global_id (0), item = get_global_id (1);
  if (chunk >= sizes.n_chunks || item >= sizes.batch)
    return;

  counters[item * (sizes.n_chunks + DETECT_BINS) + chunk] =
      count_candidates (entries + (item * sizes.n_chunks + chunk) * DETECT_CHUNK, DETECT_CHUNK);
}

/* Strikes out all but the best @room candidates; of equal ones, the first stay. A positive float's
 * bits rise with its value, so the lowest score that stays is found digit by digit. */
INLINE void
keep_best (global DetectEntry *entries, int n_entries, global int *bins, int room)
{
  int lowest = 0;

  for (int digit = DETECT_DIGITS - 1; digit >= 0; digit--) {
    int shift = digit * DETECT_DIGIT_BITS, bin = DETECT_BINS - 1;

    for (int i = 0; i < DETECT_BINS; i++)
      bins[i] = 0;
    for (int i = 0; i < n_entries; i++) {
      int bits = as_int (entries[i].score) >> shift;

      if (entries[i].score > 0.0f && bits >> DETECT_DIGIT_BITS == lowest)
        bins[bits & (DETECT_BINS - 1)]++;
    }
    for (; bin > 0 && bins[bin] < room; bin--)
      room -= bins[bin];
    lowest = lowest << DETECT_DIGIT_BITS | bin;
  }
  for (int i = 0; i < n_entries; i++) {
    int bits = as_int (entries[i].score);

    if (bits < lowest || (bits == lowest && room-- <= 0))
      entries[i].score = 0.0f;
  }
}

/* One work-item turns the counts of one batch item into the place of each chunk's first record. */
kernel void
place_chunks (
    global DetectEntry *entries, global int *counters, global int *results, DetectSizes sizes)
{
  int item = get_global_id (0);
  if (item >= sizes.batch)
    return;

  global DetectEntry *own = entries + item * sizes.n_chunks * DETECT_CHUNK;
  global int *counts = counters + item * (sizes.n_chunks + DETECT_BINS);
  int total = 0;

  for (int chunk = 0; chunk < sizes.n_chunks; chunk++) {
    int count = counts[chunk];

    counts[chunk] = total;
    total += count;
  }
  if (total > sizes.capacity) {
    keep_best (own, sizes.n_chunks * DETECT_CHUNK, counts + sizes.n_chunks, sizes.capacity);
    total = 0;
    for (int chunk = 0; chunk < sizes.n_chunks; chunk++) {
      counts[chunk] = total;
      total += count_candidates (own + chunk * DETECT_CHUNK, DETECT_CHUNK);
    }
  }
  results[item * (1 + sizes.capacity * sizes.record_size)] = total;
}

INLINE void
copy_row (global int *to, global const float *data, DetectColumns columns, int item, int row)
{
  for (int c = 0; c < columns.n_columns; c++)
    to[c] = as_int (data[find_row (columns, item, row) + c * columns.column_stride]);
}

/* One work-item writes the record of one entry, if that is a candidate. */
kernel void
gather_records (global const DetectEntry *entries, global const int *counters,
    global const float *box_data, DetectColumns box, global const float *extra_data,
    DetectColumns extra, global int *results, DetectHead head, DetectSizes sizes)
{
  int index = get_global_id (0), item = get_global_id (1);
  if (index >= head.n_rows * head.entries_per_row || item >= sizes.batch)
    return;

  global const DetectEntry *own = entries + item * sizes.n_chunks * DETECT_CHUNK;
  int entry = head.first_entry + index, chunk = entry / DETECT_CHUNK;
  if (own[entry].score <= 0.0f)
    return;

  int place = counters[item * (sizes.n_chunks + DETECT_BINS) + chunk] +
      count_candidates (own + chunk * DETECT_CHUNK, entry % DETECT_CHUNK);
  if (place >= sizes.capacity)
    return;

  global int *record =
      results + item * (1 + sizes.capacity * sizes.record_size) + 1 + place * sizes.record_size;
  int row = index / head.entries_per_row;

  record[DETECT_RECORD_ENTRY] = entry;
  record[DETECT_RECORD_CLASS] = own[entry].class_index;
  record[DETECT_RECORD_SCORE] = as_int (own[entry].score);
  copy_row (record + DETECT_RECORD_VALUES, box_data, box, item, row);
  copy_row (record + DETECT_RECORD_VALUES + box.n_columns, extra_data, extra, item, row);
}
