/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What detectors do for each stream: from the candidates of a run to the objects in the frame. */
#include "ocl/inference/decoders/detector.h"

#include <math.h>

#include "ocl/inference/decoders/candidates.h"
#include "ocl/inference/decoders/classes.h"
#include "ocl/inference/decoders/side-inputs.h"
#include "ocl/inference/detection.h"

/* A box that ends before this is given in shares of the input's size. In pixels it could show
 * nothing, and in shares it has room to reach well past the picture. */
#define LARGEST_SHARE 3

/* Far outside any picture, and small enough that areas stay finite. */
#define FARTHEST 1e6f

/* A candidate whose box is known. */
typedef struct
{
  OclDetection object; /* in the net's input pixels */
  OclCell cell;
  const gfloat *landmarks;
} Proposal;

typedef struct
{
  const OclSharedNet *net;
  OclNetRunner *runner;
  OclDetectorLayout layout;
  OclClasses *classes;
  OclCandidates *candidates;
  GPtrArray *output_pools; /* an OclHostPool for each output */

  /* Scratch */
  GArray *list; /* OclCandidate */
  GArray *proposals; /* Proposal */
} Detector;

void
ocl_detector_destroy (gpointer state)
{
  Detector *self = state;

  g_clear_pointer (&self->candidates, ocl_candidates_free);
  ocl_classes_free (self->classes);
  g_ptr_array_unref (self->output_pools);
  g_array_unref (self->list);
  g_array_unref (self->proposals);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Detector, ocl_detector_destroy)

static gsize
get_output_size (const Detector *self, guint index)
{
  OclNetPort output = ocl_net_get_output (self->net->net, index);

  return ocl_shape_get_count (&output.shape) * sizeof (gfloat);
}

gpointer
ocl_detector_create (const OclDecoderParams *params, GError **error)
{
  g_autoptr (Detector) self = g_new0 (Detector, 1);
  OclModelFacts facts = { params->net, params->settings,
    params->labels != NULL ? params->labels->len : 0 };

  self->net = params->net;
  self->runner = params->runner;
  ocl_detector_describe (params->decoder, &facts, &self->layout);
  self->classes = ocl_classes_new (&self->layout, params->labels);
  self->list = g_array_new (FALSE, FALSE, sizeof (OclCandidate));
  self->proposals = g_array_new (FALSE, FALSE, sizeof (Proposal));
  self->output_pools = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_host_pool_free);
  for (guint i = 0; i < ocl_net_get_n_outputs (self->net->net); i++)
    g_ptr_array_add (self->output_pools, ocl_host_pool_new (NULL, get_output_size (self, i)));

  if (!ocl_side_inputs_fill (params, error))
    return NULL;
  self->candidates =
      ocl_candidates_new (params->stream, params->runner, &self->layout, params->max_batch, error);
  return self->candidates != NULL ? g_steal_pointer (&self) : NULL;
}

gboolean
ocl_detector_check (
    const OclDecoder *self, const OclModelFacts *facts, GPtrArray *labels, GError **error)
{
  OclDetectorLayout layout;

  ocl_detector_describe (self, facts, &layout);

  g_autoptr (OclClasses) classes = ocl_classes_new (&layout, labels);

  return ocl_classes_check (classes, facts->settings->classes, error);
}

void
ocl_detector_queue (gpointer state, guint batch, const OclSettings *settings)
{
  Detector *self = state;
  gfloat lowest = MIN (settings->threshold, OCL_WEAK_SCORE);

  ocl_classes_select (self->classes, settings->classes);
  ocl_candidates_queue (self->candidates, batch,
      MAX (lowest, self->net->model->suppression.score_threshold),
      ocl_classes_get_wanted_columns (self->classes));
  for (guint i = 0; settings->attach_tensor && i < self->output_pools->len; i++)
    ocl_net_runner_queue_read (self->runner, i);
}

static gfloat
limit (gfloat coordinate)
{
  return CLAMP (coordinate, -FARTHEST, FARTHEST);
}

/* FALSE if the box has no area, or is not made of numbers. */
static gboolean
locate (const Detector *self, const OclCandidate *candidate, OclCell cell, OclBounds *result)
{
  OclBounds box = candidate->head->locate (candidate->head, cell, candidate->box);
  gfloat width = (gfloat) self->net->width, height = (gfloat) self->net->height;

  if (self->layout.are_shares ||
      (self->layout.may_be_normalised && box.right < LARGEST_SHARE && box.bottom < LARGEST_SHARE &&
          box.left > -LARGEST_SHARE && box.top > -LARGEST_SHARE))
    box = (OclBounds){ box.left * width, box.top * height, box.right * width, box.bottom * height };
  *result = (OclBounds){ limit (box.left), limit (box.top), limit (box.right), limit (box.bottom) };
  return result->left < result->right && result->top < result->bottom;
}

/* Best first. */
static void
list_proposals (Detector *self)
{
  g_array_set_size (self->proposals, 0);
  for (guint i = 0; i < self->list->len; i++) {
    const OclCandidate *candidate = &g_array_index (self->list, OclCandidate, i);
    const OclHead *head = candidate->head;
    Proposal proposal = {
      .object = { .score = candidate->score,
          .index = candidate->class_index,
          .n_landmarks = (guint) head->landmarks.n_columns / 2 },
      .cell = ocl_head_find_cell (head, self->net, candidate->row),
      .landmarks = candidate->extra,
    };

    if ((head->class_ids.n_columns == 0 ||
            ocl_classes_read_id (self->classes, candidate->extra[0], &proposal.object.index)) &&
        locate (self, candidate, proposal.cell, &proposal.object.box))
      g_array_append_val (self->proposals, proposal);
  }
  g_array_sort (self->proposals, ocl_detection_compare);
}

/* Caffe's DetectionOutput looks only at the best @most proposals of each class. */
static void
limit_each_class (Detector *self, guint most)
{
  Proposal *all = (Proposal *) self->proposals->data;
  g_autofree guint *counts = g_new0 (guint, self->layout.heads[0].classes.n_columns);
  guint n_kept = 0;

  for (guint i = 0; i < self->proposals->len; i++) {
    if (counts[all[i].object.index]++ < most)
      all[n_kept++] = all[i];
  }
  g_array_set_size (self->proposals, n_kept);
}

static gboolean
is_suppressed (const OclDetection *object, const Proposal *better, guint n_better, gfloat overlap)
{
  for (guint i = 0; i < n_better; i++) {
    if (better[i].object.index == object->index &&
        ocl_bounds_get_iou (better[i].object.box, object->box) > overlap)
      return TRUE;
  }
  return FALSE;
}

/* FALSE if next to nothing of the box lies in the picture that the net saw. */
static gboolean
map_to_frame (const Proposal *proposal, const OclTensorMapping *mapping, OclDetection *object)
{
  OclCell cell = proposal->cell;

  *object = proposal->object;
  object->box = ocl_bounds_intersect (ocl_tensor_mapping_bounds_to_frame (mapping, object->box),
      ocl_bounds_from_rect (mapping->source));
  for (gsize i = 0; i < object->n_landmarks; i++) {
    OclPoint point = { limit ((cell.x + proposal->landmarks[2 * i]) * cell.stride),
      limit ((cell.y + proposal->landmarks[2 * i + 1]) * cell.stride) };

    if (isnan (point.x) || isnan (point.y))
      object->n_landmarks = 0;
    else
      object->landmarks[i] = ocl_tensor_mapping_point_to_frame (mapping, point);
  }
  return object->box.right - object->box.left >= 1 && object->box.bottom - object->box.top >= 1;
}

static void
select_objects (Detector *self, const OclTensorMapping *mapping, const OclSettings *settings,
    OclDetections *result)
{
  Proposal *all = (Proposal *) self->proposals->data;
  guint n_kept = 0;

  for (guint i = 0; i < self->proposals->len && result->objects->len < settings->max_detections;
       i++) {
    OclDetection object;

    if (settings->iou_threshold < 1 &&
        is_suppressed (&all[i].object, all, n_kept, settings->iou_threshold))
      continue;
    if (map_to_frame (&all[i], mapping, &object)) {
      object.label = ocl_classes_get_label (self->classes, object.index);
      ocl_detections_add (result, &object);
    }
    all[n_kept++] = all[i];
  }
}

static gboolean
copy_outputs (Detector *self, guint item, OclDetections *result, GError **error)
{
  for (guint i = 0; i < self->output_pools->len; i++) {
    g_autoptr (OclHostBlock) block = ocl_host_pool_acquire (self->output_pools->pdata[i], error);
    OclNetPort port = ocl_net_get_output (self->net->net, i);
    gsize size = get_output_size (self, i);

    if (block == NULL)
      return FALSE;
    memcpy (block->data, (const guint8 *) ocl_net_runner_get_result (self->runner, i) + item * size,
        size);

    OclRawOutput output = { g_quark_from_string (port.name), port.shape,
      ocl_host_block_to_bytes (block, 0, size) };

    g_array_append_val (result->outputs, output);
  }
  return TRUE;
}

OclResult *
ocl_detector_decode (
    gpointer state, const OclDecoderItem *item, const OclSettings *settings, GError **error)
{
  Detector *self = state;
  const OclSuppression *own = &self->net->model->suppression;
  g_autoptr (OclDetections) result = ocl_detections_new (settings->threshold);

  g_array_append_vals (result->areas, &item->mapping.source, 1);
  if ((settings->attach_tensor && !copy_outputs (self, item->index, result, error)) ||
      !ocl_candidates_collect (
          self->candidates, item->index, g_array_set_size (self->list, 0), error))
    return NULL;
  list_proposals (self);
  if (own->max_candidates_per_class > 0 && self->layout.is_multi_label)
    limit_each_class (self, (guint) own->max_candidates_per_class);
  select_objects (self, &item->mapping, settings, result);
  return (OclResult *) g_steal_pointer (&result);
}
