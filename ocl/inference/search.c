/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/search.h"

#include <math.h>

/* The share of a tile that its neighbour has too. An object up to this size is whole in one. */
#define TILE_OVERLAP 0.2

/* Each crop costs a whole run of the net. */
#define MAX_CROPS 4

/* A region of motion often covers only the limbs that move, so it grows by this share of its longer
 * side all around. */
#define REGION_MARGIN 0.3f

/* Two crops become one if that shrinks the picture by no more than this. */
#define MAX_MERGED_SHRINKING 1.5f

/* A box that ends within this share of a crop's size from its edge may go on beyond it. That is
 * about half a cell of a detector's finest grid. */
#define EDGE_MARGIN 0.015f

/* Boxes from two crops show one object from this overlap on, the usual bar for a hit. */
#define SAME_OBJECT_IOU 0.5f

/* A box with this share of its area inside another one is a part of that. */
#define CONTAINED_SHARE 0.7f

struct _OclSearch
{
  OclBounds frame;
  GArray *crops;
  GArray *regions; /* OclBounds; empty where the whole frame is searched */
  guint max_objects;
};

/* Choosing crops */

guint
ocl_search_get_max_crops (const OclSettings *settings)
{
  guint n_tiles = (guint) (settings->tiles.width * settings->tiles.height);

  if (settings->inference_region == OCL_INFERENCE_ROI)
    return MAX_CROPS;
  return n_tiles > 1 ? 1 + n_tiles : 1;
}

static void
place_tile (gint length, gint count, gint index, gint *start, gint *size)
{
  *size = MIN ((gint) ceil (length / (count - (count - 1) * TILE_OVERLAP)), length);
  *start = count > 1 ? (gint) ((gint64) (length - *size) * index / (count - 1)) : 0;
}

static void
add_tiles (OclSearch *self, const OclSearchParams *params)
{
  OclInputSize grid = params->settings->tiles;
  OclRect crop = { 0, 0, params->width, params->height };

  if (params->view.orientation & OCL_ORIENTATION_TRANSPOSE)
    grid = (OclInputSize){ grid.height, grid.width };
  g_array_append_val (self->crops, crop);
  for (gint i = 0; grid.width * grid.height > 1 && i < grid.width * grid.height; i++) {
    place_tile (params->width, grid.width, i % grid.width, &crop.x, &crop.width);
    place_tile (params->height, grid.height, i / grid.width, &crop.y, &crop.height);
    g_array_append_val (self->crops, crop);
  }
}

/* The size in stored pixels of a crop that fills the net's input without being scaled. */
static OclPoint
get_natural_size (const OclSearchParams *params)
{
  const OclView *view = &params->view;
  OclPoint size = { (gfloat) params->net_width, (gfloat) params->net_height };

  if (view->orientation & OCL_ORIENTATION_TRANSPOSE)
    size = (OclPoint){ size.y, size.x };
  if (view->pixel_width > 0 && view->pixel_height > 0)
    size.x *= (gfloat) view->pixel_height / (gfloat) view->pixel_width;
  return size;
}

/* By how much a crop around @group is shrunk. Enlarging would show the net nothing new. */
static gfloat
get_shrinking (OclBounds group, OclPoint natural)
{
  gfloat across = (group.right - group.left) / natural.x;
  gfloat down = (group.bottom - group.top) / natural.y;

  return fmaxf (fmaxf (across, down), 1);
}

/* Merges the two groups that lose least by it, if that is little or there are too many. */
static gboolean
merge_closest (OclBounds *groups, guint *n_groups, OclPoint natural)
{
  gfloat least = G_MAXFLOAT;
  guint first = 0, second = 0;

  for (guint a = 0; a < *n_groups; a++) {
    for (guint b = a + 1; b < *n_groups; b++) {
      gfloat together = get_shrinking (ocl_bounds_unite (groups[a], groups[b]), natural);
      gfloat apart = fmaxf (get_shrinking (groups[a], natural), get_shrinking (groups[b], natural));
      /* Measured against the natural size too, or a group would creep over the whole frame. */
      gfloat loss = together <= apart ? 1 : together;

      if (loss < least) {
        least = loss;
        first = a;
        second = b;
      }
    }
  }
  if (least > MAX_MERGED_SHRINKING && *n_groups <= MAX_CROPS)
    return FALSE;
  groups[first] = ocl_bounds_unite (groups[first], groups[second]);
  groups[second] = groups[--*n_groups];
  return TRUE;
}

static void
place_span (gfloat centre, gfloat wanted, gint length, gint *start, gint *size)
{
  *size = (gint) CLAMP (ceilf (wanted), 1, (gfloat) length);
  *start = (gint) CLAMP (roundf (centre - (gfloat) *size / 2), 0, (gfloat) (length - *size));
}

static void
add_crops_around (OclSearch *self, const OclSearchParams *params)
{
  OclPoint natural = get_natural_size (params);
  OclBounds groups[MAX_CROPS + 1];
  guint n_groups = 0;
  gfloat cost = 0;

  for (guint i = 0; i < params->n_rois; i++) {
    OclRect box = params->rois[i].box;
    OclBounds region = ocl_bounds_from_rect (box);
    gfloat margin = REGION_MARGIN * (gfloat) MAX (box.width, box.height);

    g_array_append_val (self->regions, region);
    groups[n_groups++] = ocl_bounds_intersect (self->frame,
        (OclBounds){ region.left - margin, region.top - margin, region.right + margin,
            region.bottom + margin });
    while (merge_closest (groups, &n_groups, natural))
      continue;
  }
  for (guint i = 0; i < n_groups; i++) {
    gfloat shrinking = get_shrinking (groups[i], natural);
    OclPoint centre = ocl_bounds_get_centre (groups[i]);
    OclRect crop;

    place_span (centre.x, shrinking * natural.x, params->width, &crop.x, &crop.width);
    place_span (centre.y, shrinking * natural.y, params->height, &crop.y, &crop.height);
    g_array_append_val (self->crops, crop);
    cost += ocl_bounds_get_area (ocl_bounds_from_rect (crop));
  }

  /* Crops that add up to more than the frame show little that one run on it would not. */
  if (n_groups > 1 && cost >= ocl_bounds_get_area (self->frame)) {
    g_array_set_size (self->crops, 1);
    g_array_index (self->crops, OclRect, 0) = (OclRect){ 0, 0, params->width, params->height };
  }
}

OclSearch *
ocl_search_new (const OclSearchParams *params)
{
  OclSearch *self = g_new0 (OclSearch, 1);

  self->frame = ocl_bounds_from_rect ((OclRect){ 0, 0, params->width, params->height });
  self->crops = g_array_new (FALSE, FALSE, sizeof (OclRect));
  self->regions = g_array_new (FALSE, FALSE, sizeof (OclBounds));
  self->max_objects = params->settings->max_detections;
  if (params->settings->inference_region == OCL_INFERENCE_ROI)
    add_crops_around (self, params);
  else
    add_tiles (self, params);
  return self;
}

void
ocl_search_free (OclSearch *self)
{
  g_array_unref (self->crops);
  g_array_unref (self->regions);
  g_free (self);
}

GArray *
ocl_search_get_crops (const OclSearch *self)
{
  return self->crops;
}

/* Merging */

/* A bit for each tile and for the whole frame */
#define N_CROP_WORDS (OCL_MAX_TILES * OCL_MAX_TILES / 32 + 1)

typedef struct
{
  OclDetection object;
  guint crop; /* that gave it the best score */
  guint32 crops[N_CROP_WORDS]; /* all that reported it */
  OclBounds seen; /* the part of the frame that its box was drawn in */
  gboolean is_cut; /* it reaches an edge of that which is not the frame's */
} Sighting;

static gboolean
is_cut (const OclSearch *self, OclBounds box, OclBounds seen)
{
  gfloat x = EDGE_MARGIN * (seen.right - seen.left), y = EDGE_MARGIN * (seen.bottom - seen.top);

  return (seen.left > self->frame.left && box.left < seen.left + x) ||
      (seen.top > self->frame.top && box.top < seen.top + y) ||
      (seen.right < self->frame.right && box.right > seen.right - x) ||
      (seen.bottom < self->frame.bottom && box.bottom > seen.bottom - y);
}

/* Whether @box is of interest although a crop cuts it. */
static gboolean
meets_a_region (const OclSearch *self, OclBounds box)
{
  for (guint i = 0; i < self->regions->len; i++) {
    if (ocl_bounds_get_area (
            ocl_bounds_intersect (box, g_array_index (self->regions, OclBounds, i))) > 0)
      return TRUE;
  }
  return self->regions->len == 0;
}

/* Best first. */
static GArray *
list_sightings (const OclSearch *self, const GPtrArray *results)
{
  GArray *sightings = g_array_new (FALSE, FALSE, sizeof (Sighting));

  for (guint crop = 0; crop < results->len; crop++) {
    const OclDetections *found = results->pdata[crop];
    Sighting sighting = { .crop = crop,
      .seen = ocl_bounds_from_rect (g_array_index (found->areas, OclRect, 0)) };

    sighting.crops[crop / 32] = 1u << crop % 32;
    for (guint i = 0; i < found->objects->len; i++) {
      sighting.object = g_array_index (found->objects, OclDetection, i);
      sighting.is_cut = is_cut (self, sighting.object.box, sighting.seen);
      if (!sighting.is_cut || meets_a_region (self, sighting.object.box))
        g_array_append_val (sightings, sighting);
    }
  }
  g_array_sort (sightings, ocl_detection_compare);
  return g_array_set_size (sightings, MIN (sightings->len, OCL_MAX_CANDIDATES));
}

/* Within one crop, the decoder has had its say. */
static gboolean
are_rivals (const Sighting *a, const Sighting *b)
{
  return a->crop != b->crop && a->object.index == b->object.index;
}

static gboolean
share_a_crop (const Sighting *a, const Sighting *b)
{
  for (guint i = 0; i < N_CROP_WORDS; i++) {
    if ((a->crops[i] & b->crops[i]) != 0)
      return TRUE;
  }
  return FALSE;
}

/* Two boxes are compared only where both crops looked, so that a part matches its whole. */
static gfloat
get_agreement (const Sighting *a, const Sighting *b)
{
  OclBounds common = ocl_bounds_intersect (a->seen, b->seen);

  return ocl_bounds_get_iou (
      ocl_bounds_intersect (a->object.box, common), ocl_bounds_intersect (b->object.box, common));
}

/* Lets @other, which is no better, add its crop to @kept and supply what was cut off. */
static void
complete (const OclSearch *self, Sighting *kept, const Sighting *other)
{
  for (guint i = 0; i < N_CROP_WORDS; i++)
    kept->crops[i] |= other->crops[i];
  if (!kept->is_cut)
    return;
  kept->object.box = ocl_bounds_unite (kept->object.box, other->object.box);
  kept->seen = ocl_bounds_unite (kept->seen, other->seen);
  kept->is_cut = other->is_cut && is_cut (self, kept->object.box, kept->seen);
}

/* Leaves one of the sightings that agree. */
static void
join_sightings (const OclSearch *self, GArray *sightings)
{
  Sighting *all = (Sighting *) sightings->data;
  guint n_kept = 0;

  for (guint i = 0; i < sightings->len; i++) {
    gfloat highest = SAME_OBJECT_IOU;
    Sighting *match = NULL;

    for (guint k = 0; k < n_kept; k++) {
      gfloat agreement = are_rivals (&all[k], &all[i]) ? get_agreement (&all[k], &all[i]) : 0;

      if (agreement > highest) {
        highest = agreement;
        match = &all[k];
      }
    }
    if (match != NULL)
      complete (self, match, &all[i]);
    else
      all[n_kept++] = all[i];
  }
  g_array_set_size (sightings, n_kept);
}

static gboolean
lies_in (OclBounds part, OclBounds whole)
{
  return ocl_bounds_get_area (ocl_bounds_intersect (part, whole)) >=
      CONTAINED_SHARE * ocl_bounds_get_area (part);
}

/* Whether @sighting only repeats @other, though their boxes do not agree: as a scrap of it at a
 * crop's edge, or as a vaguer view of the same place from further away. Both are in one
 * list, best first. */
static gboolean
is_outdone_by (const Sighting *sighting, const Sighting *other, gfloat threshold)
{
  OclBounds box = sighting->object.box, others = other->object.box;
  gboolean is_better = other < sighting;

  if (!are_rivals (sighting, other) || (!is_better && other->object.score < threshold))
    return FALSE;
  if (sighting->is_cut)
    return lies_in (box, others) && ocl_bounds_get_area (others) > ocl_bounds_get_area (box);
  /* A crop that reported both has told them apart, as with someone who is partly hidden. */
  return is_better && !other->is_cut && lies_in (box, other->seen) &&
      (lies_in (box, others) || lies_in (others, box)) && !share_a_crop (sighting, other);
}

OclResult *
ocl_search_merge (const OclSearch *self, const GPtrArray *results)
{
  OclDetections *first = results->pdata[0];

  if (results->len == 1 && self->regions->len == 0)
    return ocl_result_ref (&first->parent);

  OclDetections *merged = ocl_detections_new (first->threshold);
  g_autoptr (GArray) sightings = list_sightings (self, results);
  const Sighting *all = (const Sighting *) sightings->data;

  join_sightings (self, sightings);
  for (guint i = 0; i < sightings->len && merged->objects->len < self->max_objects; i++) {
    guint k = 0;

    while (k < sightings->len && !is_outdone_by (&all[i], &all[k], merged->threshold))
      k++;
    if (k == sightings->len)
      ocl_detections_add (merged, &all[i].object);
  }

  for (guint i = 0; i < results->len; i++)
    g_array_append_vals (
        merged->areas, ((const OclDetections *) results->pdata[i])->areas->data, 1);
  for (guint i = 0; i < first->outputs->len; i++) {
    OclRawOutput output = g_array_index (first->outputs, OclRawOutput, i);

    g_bytes_ref (output.data);
    g_array_append_val (merged->outputs, output);
  }
  return &merged->parent;
}
