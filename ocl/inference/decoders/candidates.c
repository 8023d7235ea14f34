/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/decoders/candidates.h"

#include "ocl/inference/detection.h"

/* Records that are read back unseen, at least. A busy street gives about half as many. */
#define MIN_EXPECTED 512

enum
{
  SCORE_ROWS,
  COUNT_CHUNKS,
  PLACE_CHUNKS,
  GATHER_RECORDS,
  N_KERNELS
};

static const OclKernelDesc kernel_descs[N_KERNELS] = {
  { "inference/candidates", "score_rows", .group = { 64, 1, 1 } },
  { "inference/candidates", "count_chunks", .group = { 64, 1, 1 } },
  { "inference/candidates", "place_chunks", .group = { 1, 1, 1 } },
  { "inference/candidates", "gather_records", .group = { 64, 1, 1 } },
};

struct _OclCandidates
{
  OclStream *stream;
  OclNetRunner *runner;
  const OclDetectorLayout *layout;
  DetectHead heads[OCL_MAX_HEADS];
  DetectSizes sizes; /* for the largest batch */

  OclKernel *kernels[N_KERNELS];
  OclBuffer *wanted, *entries, *counters, *results;
  GPtrArray *lists; /* OclCommandList, for a batch of 1, 2, ... */
  gboolean *uploaded; /* what @wanted holds */
  gsize wanted_size;
  OclHostBlock *host_results;
  gint n_read; /* records of each item that the last run brought back */
  gint most_found; /* in an item of that run */
};

/* The bytes of one batch item in each buffer */

static gsize
get_entries_size (const OclCandidates *self)
{
  return (gsize) self->sizes.n_chunks * DETECT_CHUNK * sizeof (DetectEntry);
}

static gsize
get_counters_size (const OclCandidates *self)
{
  return ((gsize) self->sizes.n_chunks + DETECT_BINS) * sizeof (gint32);
}

static gsize
get_results_size (const OclCandidates *self, gint n_records)
{
  return (1 + (gsize) n_records * (gsize) self->sizes.record_size) * sizeof (gint32);
}

static const OclTable *
get_extra (const OclHead *head)
{
  return head->class_ids.n_columns > 0 ? &head->class_ids : &head->landmarks;
}

/* Fills in where @table lies, and returns its buffer as far as @batch items reach. */
static OclArg
bind_table (const OclCandidates *self, const OclTable *table, gint batch, DetectColumns *columns)
{
  *columns = (DetectColumns){ .width = 1 };
  /* Without columns any buffer will do, as the kernel does not read it. */
  if (table->n_columns == 0)
    return OCL_BUFFER (self->wanted, sizeof (gfloat));

  const OclNetTensor *tensor = ocl_net_runner_get_output (self->runner, table->output);
  const gsize *strides = tensor->strides;
  gint n_lines = table->n_rows / table->width;

  *columns = (DetectColumns){
    .n_columns = table->n_columns,
    .offset = (gint) (tensor->offset + (gsize) table->plane * strides[1] +
        (gsize) table->first_column * strides[table->column_axis]),
    .batch_stride = (gint) tensor->batch_stride,
    .width = table->width,
    .line_stride = n_lines > 1 ? (gint) strides[table->row_axis - 1] : 0,
    .row_stride = (gint) strides[table->row_axis],
    .column_stride = (gint) strides[table->column_axis],
  };

  gint last = columns->offset + (batch - 1) * columns->batch_stride +
      (n_lines - 1) * columns->line_stride + (table->width - 1) * columns->row_stride +
      (table->n_columns - 1) * columns->column_stride;

  return OCL_BUFFER (tensor->buffer, ((gsize) last + 1) * sizeof (gfloat));
}

static OclCommandList *
record (OclCandidates *self, gint batch, GError **error)
{
  const OclDetectorLayout *layout = self->layout;
  OclArg entries = OCL_BUFFER (self->entries, batch * get_entries_size (self));
  OclArg counters = OCL_BUFFER (self->counters, batch * get_counters_size (self));
  OclArg results =
      OCL_BUFFER (self->results, batch * get_results_size (self, self->sizes.capacity));
  DetectSizes sizes = self->sizes;
  DetectLimits limits = { 1 };
  DetectColumns first, second;

  sizes.batch = batch;
  ocl_stream_begin_recording (
      self->stream, "candidates", &OCL_BIND_MEMORY (&limits, sizeof (limits)), 1);
  ocl_stream_set_label (self->stream, "candidates");
  for (guint i = 0; i < layout->n_heads; i++) {
    OclArg classes = bind_table (self, &layout->heads[i].classes, batch, &first);
    OclArg objectness = bind_table (self, &layout->heads[i].objectness, batch, &second);

    ocl_launch (self->stream, self->kernels[SCORE_ROWS], OCL_RANGE (self->heads[i].n_rows, batch),
        classes, OCL_STRUCT (first), objectness, OCL_STRUCT (second),
        OCL_BUFFER (self->wanted, self->wanted_size), entries, OCL_STRUCT (self->heads[i]),
        OCL_STRUCT (sizes), OCL_STRUCT (limits));
  }
  ocl_launch (self->stream, self->kernels[COUNT_CHUNKS], OCL_RANGE (sizes.n_chunks, batch), entries,
      counters, OCL_STRUCT (sizes));
  ocl_launch (self->stream, self->kernels[PLACE_CHUNKS], OCL_RANGE (batch), entries, counters,
      results, OCL_STRUCT (sizes));
  for (guint i = 0; i < layout->n_heads; i++) {
    const DetectHead *head = &self->heads[i];
    OclArg box = bind_table (self, &layout->heads[i].box, batch, &first);
    OclArg extra = bind_table (self, get_extra (&layout->heads[i]), batch, &second);

    ocl_launch (self->stream, self->kernels[GATHER_RECORDS],
        OCL_RANGE ((gsize) head->n_rows * (gsize) head->entries_per_row, batch), entries, counters,
        box, OCL_STRUCT (first), extra, OCL_STRUCT (second), results, OCL_STRUCT (*head),
        OCL_STRUCT (sizes));
  }
  return ocl_stream_end_recording (self->stream, error);
}

static gboolean
measure (OclCandidates *self, guint max_batch, GError **error)
{
  const OclDetectorLayout *layout = self->layout;
  const OclHead *first = &layout->heads[0];
  gint entries_per_row = layout->is_multi_label
      ? first->classes.n_columns
      : MIN (1 + layout->n_runners_up, first->classes.n_columns);
  guint64 n_chunks = 0;

  for (guint i = 0; i < layout->n_heads; i++) {
    gint n_rows = layout->heads[i].classes.n_rows;

    self->heads[i] = (DetectHead){ n_rows, (gint) (n_chunks * DETECT_CHUNK), entries_per_row,
      layout->scoring, layout->has_background ? layout->background : -1 };
    n_chunks += (guint64) ocl_divide_up (n_rows * entries_per_row, DETECT_CHUNK);
  }
  if (n_chunks * DETECT_CHUNK * sizeof (DetectEntry) * max_batch > G_MAXINT32) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "The scores of a batch of %u, with %" G_GUINT64_FORMAT " each, reach past 2 GiB. Use a "
        "smaller input-size or batch-size.",
        max_batch, n_chunks * DETECT_CHUNK);
    return FALSE;
  }
  self->sizes = (DetectSizes){
    .batch = (gint) max_batch,
    .n_chunks = (gint) n_chunks,
    .capacity = (gint) MIN (n_chunks * DETECT_CHUNK, OCL_MAX_CANDIDATES),
    .record_size = DETECT_RECORD_VALUES + first->box.n_columns + get_extra (first)->n_columns,
  };
  self->wanted_size = (gsize) first->classes.n_columns * sizeof (gboolean);
  return TRUE;
}

static gboolean
allocate (OclCandidates *self, GError **error)
{
  gsize batch = (gsize) self->sizes.batch;
  gsize results_size = batch * get_results_size (self, self->sizes.capacity);
  g_autoptr (OclHostPool) pool =
      ocl_host_pool_new (ocl_stream_get_context (self->stream), results_size);
  const struct
  {
    OclBuffer **buffer;
    const gchar *label;
    gsize size;
  } buffers[] = {
    { &self->wanted, "wanted classes", self->wanted_size },
    { &self->entries, "scores", batch * get_entries_size (self) },
    { &self->counters, "counts of candidates", batch * get_counters_size (self) },
    { &self->results, "candidates", results_size },
  };

  for (guint i = 0; i < G_N_ELEMENTS (buffers); i++) {
    *buffers[i].buffer = ocl_buffer_new (
        ocl_stream_get_account (self->stream), buffers[i].label, buffers[i].size, NULL, error);
    if (*buffers[i].buffer == NULL)
      return FALSE;
  }
  self->uploaded = g_malloc0 (self->wanted_size);
  self->host_results = ocl_host_pool_acquire (pool, error);
  return self->host_results != NULL;
}

OclCandidates *
ocl_candidates_new (OclStream *stream, OclNetRunner *runner, const OclDetectorLayout *layout,
    guint max_batch, GError **error)
{
  g_autoptr (OclCandidates) self = g_new0 (OclCandidates, 1);

  self->stream = stream;
  self->runner = runner;
  self->layout = layout;
  self->lists = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_command_list_unref);
  if (!measure (self, max_batch, error) || !allocate (self, error))
    return NULL;
  for (guint i = 0; i < N_KERNELS; i++) {
    self->kernels[i] = ocl_kernel_new (ocl_stream_get_context (stream), &kernel_descs[i], error);
    if (self->kernels[i] == NULL)
      return NULL;
  }
  for (gint batch = 1; batch <= self->sizes.batch; batch++) {
    OclCommandList *list = record (self, batch, error);

    if (list == NULL)
      return NULL;
    g_ptr_array_add (self->lists, list);
  }

  /* Some drivers compile at the first launch, which the first frame should not wait for. */
  ocl_candidates_queue (self, 1, 1, self->uploaded);
  return ocl_stream_finish (stream, error) ? g_steal_pointer (&self) : NULL;
}

void
ocl_candidates_free (OclCandidates *self)
{
  g_ptr_array_unref (self->lists);
  for (guint i = 0; i < N_KERNELS; i++)
    g_clear_pointer (&self->kernels[i], ocl_kernel_free);
  g_clear_pointer (&self->wanted, ocl_buffer_unref);
  g_clear_pointer (&self->entries, ocl_buffer_unref);
  g_clear_pointer (&self->counters, ocl_buffer_unref);
  g_clear_pointer (&self->results, ocl_buffer_unref);
  g_clear_pointer (&self->host_results, ocl_host_block_unref);
  g_free (self->uploaded);
  g_free (self);
}

/* Queues a read of the count and the first @n_records of @item. */
static void
queue_read (OclCandidates *self, guint item, gint n_records)
{
  gsize offset = item * get_results_size (self, self->sizes.capacity);

  ocl_stream_read (self->stream, self->results, offset,
      (guint8 *) self->host_results->data + offset, get_results_size (self, n_records));
}

void
ocl_candidates_queue (OclCandidates *self, guint batch, gfloat threshold, const gboolean *wanted)
{
  DetectLimits limits = { threshold };

  if (memcmp (self->uploaded, wanted, self->wanted_size) != 0) {
    memcpy (self->uploaded, wanted, self->wanted_size);
    ocl_stream_write (self->stream, self->wanted, 0, self->uploaded, self->wanted_size);
  }
  ocl_stream_replay (
      self->stream, self->lists->pdata[batch - 1], &OCL_BIND_MEMORY (&limits, sizeof (limits)), 1);

  self->n_read = MIN (MAX (2 * self->most_found, MIN_EXPECTED), self->sizes.capacity);
  self->most_found = 0;
  for (guint item = 0; item < batch; item++)
    queue_read (self, item, self->n_read);
}

/* FALSE for a record that the kernels cannot have written. */
static gboolean
read_record (const OclCandidates *self, const gint32 *record, OclCandidate *candidate)
{
  const gfloat *values = (const gfloat *) record;
  gint entry = record[DETECT_RECORD_ENTRY];
  guint i = self->layout->n_heads - 1;

  if (entry < 0)
    return FALSE;
  while (entry < self->heads[i].first_entry)
    i--;

  const OclHead *head = &self->layout->heads[i];

  *candidate = (OclCandidate){
    .head = head,
    .row = (entry - self->heads[i].first_entry) / self->heads[i].entries_per_row,
    .class_index = (guint) record[DETECT_RECORD_CLASS],
    .score = values[DETECT_RECORD_SCORE],
    .box = values + DETECT_RECORD_VALUES,
    .extra = values + DETECT_RECORD_VALUES + head->box.n_columns,
  };
  return candidate->row < head->classes.n_rows &&
      candidate->class_index < (guint) head->classes.n_columns && candidate->score > 0 &&
      candidate->score <= 1;
}

static gboolean
refuse_results (GError **error)
{
  g_set_error_literal (error, OCL_ERROR, OCL_ERROR_DEVICE_LOST,
      "The device returned a list of candidates that is not valid. Update its driver, or choose "
      "another device.");
  return FALSE;
}

gboolean
ocl_candidates_collect (OclCandidates *self, guint item, GArray *list, GError **error)
{
  const gint32 *results = (const gint32 *) self->host_results->data +
      item * get_results_size (self, self->sizes.capacity) / sizeof (gint32);
  gint count = results[0];

  if (count < 0 || count > self->sizes.capacity)
    return refuse_results (error);
  self->most_found = MAX (self->most_found, count);
  if (count > self->n_read) {
    queue_read (self, item, count);
    if (!ocl_stream_finish (self->stream, error))
      return FALSE;
  }
  for (gint i = 0; i < count; i++) {
    OclCandidate candidate;

    if (!read_record (self, results + 1 + (gsize) i * (gsize) self->sizes.record_size, &candidate))
      return refuse_results (error);
    g_array_append_val (list, candidate);
  }
  return TRUE;
}
