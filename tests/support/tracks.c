/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/tracks.h"

#include "tests/support/rig.h"

void
test_tracks_add (
    TestTracks *tracks, guint index, gint id, gdouble x, gdouble y, gdouble w, gdouble h)
{
  fail_unless (
      index < TEST_MAX_FRAMES && id < TEST_MAX_IDS && tracks->frames[index].count < TEST_MAX_BOXES);

  TestBoxes *frame = &tracks->frames[index];

  frame->ids[frame->count] = id;
  frame->boxes[frame->count++] =
      (OclBounds){ (gfloat) x, (gfloat) y, (gfloat) (x + w), (gfloat) (y + h) };
  tracks->lengths[id]++;
  tracks->n_boxes++;
}

TestTracks *
test_tracks_read (const gchar *clip)
{
  g_autofree gchar *relative = g_strdup_printf ("tracks/%s/gt.txt", clip);
  g_autofree gchar *path = test_data_path (relative);
  g_autofree gchar *text = NULL;
  TestTracks *truth = g_new0 (TestTracks, 1);

  fail_unless (g_file_get_contents (path, &text, NULL, NULL));

  g_auto (GStrv) lines = g_strsplit (g_strstrip (text), "\n", -1);

  for (gchar **line = lines; *line != NULL; line++) {
    gchar *next = *line;
    gdouble row[7];

    for (guint i = 0; i < G_N_ELEMENTS (row); i++)
      row[i] = g_ascii_strtod (next + (i > 0), &next);
    fail_unless (row[1] < TEST_MAX_TRUE_IDS);
    if (row[6] > 0)
      test_tracks_add (truth, (guint) row[0] - 1, (gint) row[1], row[2], row[3], row[4], row[5]);
  }
  return truth;
}
