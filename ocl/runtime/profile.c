/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/profile.h"

struct _OclProfile
{
  gchar *label;
  GArray *entries; /* OclProfileEntry */
  GArray *pending; /* the index in @entries of each unfinished command */
};

static void
clear_entry (gpointer data)
{
  OclProfileEntry *entry = data;

  g_free (entry->label);
  g_free (entry->kernel);
}

static GArray *
entries_new (void)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (OclProfileEntry));

  g_array_set_clear_func (entries, clear_entry);
  return entries;
}

OclProfile *
ocl_profile_new (void)
{
  OclProfile *profile = g_new (OclProfile, 1);

  profile->label = g_strdup ("");
  profile->entries = entries_new ();
  profile->pending = g_array_new (FALSE, FALSE, sizeof (guint));
  return profile;
}

void
ocl_profile_free (OclProfile *profile)
{
  g_array_unref (profile->pending);
  g_array_unref (profile->entries);
  g_free (profile->label);
  g_free (profile);
}

void
ocl_profile_set_label (OclProfile *profile, const gchar *label)
{
  g_free (profile->label);
  profile->label = g_strdup (label != NULL ? label : "");
}

void
ocl_profile_add_command (OclProfile *profile, const gchar *kernel)
{
  guint index = 0;

  for (; index < profile->entries->len; index++) {
    const OclProfileEntry *entry = &g_array_index (profile->entries, OclProfileEntry, index);
    if (g_str_equal (entry->label, profile->label) && g_str_equal (entry->kernel, kernel))
      break;
  }
  if (index == profile->entries->len) {
    OclProfileEntry entry = { .label = g_strdup (profile->label), .kernel = g_strdup (kernel) };
    g_array_append_val (profile->entries, entry);
  }
  g_array_append_val (profile->pending, index);
}

void
ocl_profile_add_times (OclProfile *profile, GArray *times)
{
  for (guint i = 0; i < MIN (times->len, profile->pending->len); i++) {
    guint index = g_array_index (profile->pending, guint, i);
    OclProfileEntry *entry = &g_array_index (profile->entries, OclProfileEntry, index);
    entry->count++;
    entry->nanoseconds += g_array_index (times, guint64, i);
  }
  g_array_set_size (profile->pending, 0);
  g_array_set_size (times, 0);
}

GArray *
ocl_profile_take (OclProfile *profile)
{
  GArray *entries = profile->entries;

  profile->entries = entries_new ();
  g_array_set_size (profile->pending, 0);
  return entries;
}
