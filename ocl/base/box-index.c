/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The boxes are sorted by key, x, y, width and height. A search goes through those numbers in turn,
 * outwards from the wanted value, for as long as a nearer box is still possible. */
#include "ocl/base/box-index.h"

#define N_AXES 5

typedef struct
{
  gint64 place[N_AXES];
  gpointer item;
  guint answers; /* in the first of equal boxes: how often they have been found */
} Entry;

struct _OclBoxIndex
{
  GArray *entries;
  gboolean is_sorted;
};

typedef struct
{
  Entry *entries;
  Entry wanted;
  gboolean once;
  gint64 limit; /* shrinks as boxes are found */
  guint first, count; /* the nearest equal boxes so far */
} Search;

OclBoxIndex *
ocl_box_index_new (void)
{
  OclBoxIndex *index = g_new0 (OclBoxIndex, 1);

  index->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  return index;
}

void
ocl_box_index_free (OclBoxIndex *index)
{
  g_array_unref (index->entries);
  g_free (index);
}

static Entry
make_entry (gint64 key, OclRect box, gpointer item)
{
  return (Entry){ { key, box.x, box.y, box.width, box.height }, item };
}

void
ocl_box_index_add (OclBoxIndex *index, gint64 key, OclRect box, gpointer item)
{
  Entry entry = make_entry (key, box, item);

  g_array_append_val (index->entries, entry);
}

static gint
compare_entries (gconstpointer first, gconstpointer second)
{
  const Entry *a = first, *b = second;

  for (guint axis = 0; axis < N_AXES; axis++) {
    if (a->place[axis] != b->place[axis])
      return a->place[axis] < b->place[axis] ? -1 : 1;
  }
  return 0;
}

/* The first entry of [@begin, @end) that lies beyond @value, or with @or_at also at it. */
static guint
bisect (const Search *search, guint axis, guint begin, guint end, gint64 value, gboolean or_at)
{
  while (begin < end) {
    guint middle = begin + (end - begin) / 2;
    gint64 place = search->entries[middle].place[axis];

    if (place > value || (or_at && place == value))
      end = middle;
    else
      begin = middle + 1;
  }
  return begin;
}

/* The entries of [@begin, @end) are equal on the axes before @axis, and @distance away on those. */
static void
search_range (Search *search, guint axis, guint begin, guint end, gint64 distance)
{
  const Entry *entries = search->entries;

  if (axis == N_AXES) {
    if (!search->once || entries[begin].answers < end - begin) {
      search->first = begin;
      search->count = end - begin;
      search->limit = distance - 1;
    }
    return;
  }

  const gint64 wanted = search->wanted.place[axis];
  guint low = bisect (search, axis, begin, end, wanted, TRUE), high = low;

  while (low > begin || high < end) {
    gint64 below = low > begin ? wanted - entries[low - 1].place[axis] : G_MAXINT64;
    gint64 above = high < end ? entries[high].place[axis] - wanted : G_MAXINT64;
    guint from = high, to = low;

    if (distance + MIN (below, above) > search->limit)
      return;
    if (above <= below)
      to = high = bisect (search, axis, high, end, wanted + above, FALSE);
    else
      from = low = bisect (search, axis, begin, low, wanted - below, TRUE);
    search_range (search, axis + 1, from, to, distance + MIN (below, above));
  }
}

static gpointer
find_nearest (OclBoxIndex *index, gint64 key, OclRect box, gint64 limit, gboolean once)
{
  if (!index->is_sorted)
    g_array_sort (index->entries, compare_entries); /* stable */
  index->is_sorted = TRUE;

  Search search = { (Entry *) index->entries->data, make_entry (key, box, NULL), once, limit };
  guint begin = bisect (&search, 0, 0, index->entries->len, key, TRUE);

  search_range (&search, 1, begin, bisect (&search, 0, begin, index->entries->len, key, FALSE), 0);
  if (search.count == 0)
    return NULL;

  Entry *equal = &search.entries[search.first];
  return equal[equal->answers++ % search.count].item;
}

gpointer
ocl_box_index_find (OclBoxIndex *index, gint64 key, OclRect box, gint64 limit)
{
  return find_nearest (index, key, box, limit, FALSE);
}

gpointer
ocl_box_index_take (OclBoxIndex *index, gint64 key, OclRect box, gint64 limit)
{
  return find_nearest (index, key, box, limit, TRUE);
}
