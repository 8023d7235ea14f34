/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernels that pick a detector's candidates share. Offsets and strides count
 * elements, not bytes. Valid as C and as OpenCL C. */
#ifndef OCL_KERNELS_INFERENCE_CANDIDATES_H
#define OCL_KERNELS_INFERENCE_CANDIDATES_H

/* Entries are counted in chunks of this many, and each head begins a new chunk. */
#define DETECT_CHUNK 64

/* Where too many entries pass, the best are found from their scores' bits, ten at a time. A score
 * in 0...1 has 30. */
#define DETECT_DIGIT_BITS 10
#define DETECT_DIGITS 3
#define DETECT_BINS (1 << DETECT_DIGIT_BITS)

/* How a head's values become scores. */
enum
{
  DETECT_PROBABILITIES, /* class * objectness */
  DETECT_GEOMETRIC_MEAN, /* the square root of that */
  DETECT_SIGMOID, /* sigmoid (class) * sigmoid (objectness) */
  DETECT_SOFTMAX, /* over the row's classes */
};

/* Some columns of an output. Column c of row r of batch item b is at
 *
 *   offset + b * batch_stride + r / width * line_stride + r % width * row_stride
 *       + c * column_stride */
typedef struct
{
  int n_columns; /* 0 if the head has no such part */
  int offset, batch_stride, width, line_stride, row_stride, column_stride;
} DetectColumns;

/* A row with one of its classes. */
typedef struct
{
  float score; /* in 0...1; 0 unless it is a candidate */
  int class_index;
} DetectEntry;

typedef struct
{
  int n_rows;
  int first_entry; /* among those of a batch item */
  int entries_per_row; /* for its best classes, or for all in their order */
  int scoring;
  int background; /* the class that is never reported, or -1 */
} DetectHead;

/* For each batch item there are n_chunks * DETECT_CHUNK entries, n_chunks + DETECT_BINS counters
 * and 1 + capacity * record_size words of results: the number of records, and the records. */
typedef struct
{
  int batch, n_chunks, capacity, record_size;
} DetectSizes;

/* The words of a record */
enum
{
  DETECT_RECORD_ENTRY,
  DETECT_RECORD_CLASS,
  DETECT_RECORD_SCORE, /* a float, as are those after it */
  DETECT_RECORD_VALUES, /* the box's columns, and then the extra ones */
};

/* What may change from frame to frame */
typedef struct
{
  float threshold;
} DetectLimits;

#endif
