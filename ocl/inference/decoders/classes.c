/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/decoders/classes.h"

/* How many classes a net may choose from, where no labels tell. LVIS has 1,203. */
#define MAX_UNLABELLED_IDS 2048

/* How many labels an error lists; all of COCO's fit. */
#define MAX_LISTED 100

struct _OclClasses
{
  guint count;
  gchar **labels; /* NULL for the background */
  gboolean *wanted;
  gboolean has_ids;
  GStrv selected; /* what @wanted was made from */
};

OclClasses *
ocl_classes_new (const OclDetectorLayout *layout, GPtrArray *labels)
{
  OclClasses *self = g_new0 (OclClasses, 1);
  const OclHead *head = &layout->heads[0];
  guint background = layout->has_background ? (guint) layout->background : G_MAXUINT;

  self->has_ids = head->class_ids.n_columns > 0;
  self->count = !self->has_ids ? (guint) head->classes.n_columns
      : labels != NULL         ? labels->len
                               : MAX_UNLABELLED_IDS;
  self->labels = g_new0 (gchar *, self->count);
  self->wanted = g_new0 (gboolean, self->count);

  gboolean is_single = self->count == (layout->has_background ? 2 : 1);

  for (guint i = 0; i < self->count; i++) {
    if (i == background)
      continue;
    if (labels != NULL)
      self->labels[i] = g_strdup (labels->pdata[i - (labels->len < self->count && i > background)]);
    else if (is_single)
      self->labels[i] = g_strdup (layout->only_label != NULL ? layout->only_label : "object");
    else
      self->labels[i] = g_strdup_printf ("%u", i);
    self->wanted[i] = TRUE;
  }
  return self;
}

void
ocl_classes_free (OclClasses *self)
{
  for (guint i = 0; i < self->count; i++)
    g_free (self->labels[i]);
  g_free (self->labels);
  g_free (self->wanted);
  g_strfreev (self->selected);
  g_free (self);
}

GQuark
ocl_classes_get_label (const OclClasses *self, guint index)
{
  return g_quark_from_string (self->labels[index]);
}

/* Sets the @flags of the classes that @name stands for. FALSE if there are none. */
static gboolean
mark (const OclClasses *self, const gchar *name, gboolean *flags)
{
  gboolean is_found = FALSE;
  guint64 index = 0;

  for (guint i = 0; i < self->count; i++) {
    if (self->labels[i] != NULL && g_ascii_strcasecmp (self->labels[i], name) == 0)
      flags[i] = is_found = TRUE;
  }
  /* A label that is a number comes first, as in a detector of digits. */
  if (!is_found && g_ascii_string_to_unsigned (name, 10, 0, self->count - 1, &index, NULL) &&
      self->labels[index] != NULL)
    flags[index] = is_found = TRUE;
  return is_found;
}

gboolean
ocl_classes_check (const OclClasses *self, GStrv names, GError **error)
{
  g_autofree gboolean *flags = g_new0 (gboolean, self->count);

  for (gchar **name = names; name != NULL && *name != NULL; name++) {
    if (**name == '\0' || mark (self, *name, flags))
      continue;

    g_autoptr (GString) known = g_string_new (NULL);
    g_autofree gchar *shown = g_utf8_make_valid (*name, -1);

    for (guint i = 0; i < MIN (self->count, MAX_LISTED); i++) {
      if (self->labels[i] != NULL)
        g_string_append_printf (known, "%s%s", known->len > 0 ? ", " : "", self->labels[i]);
    }
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "The model has no class \"%s\". Set classes to some of these, or give their names with "
        "labels-file: %s%s.",
        shown, known->str, self->count > MAX_LISTED ? " and more" : "");
    return FALSE;
  }
  return TRUE;
}

void
ocl_classes_select (OclClasses *self, GStrv names)
{
  if (names == NULL || self->selected == NULL
          ? names == self->selected
          : g_strv_equal ((const gchar *const *) names, (const gchar *const *) self->selected))
    return;

  g_strfreev (self->selected);
  self->selected = g_strdupv (names);
  for (guint i = 0; i < self->count; i++)
    self->wanted[i] = names == NULL && self->labels[i] != NULL;
  for (gchar **name = names; name != NULL && *name != NULL; name++)
    mark (self, *name, self->wanted);
}

const gboolean *
ocl_classes_get_wanted_columns (const OclClasses *self)
{
  static const gboolean the_only_column = TRUE;

  return self->has_ids ? &the_only_column : self->wanted;
}

gboolean
ocl_classes_read_id (const OclClasses *self, gfloat id, guint *index)
{
  /* The number may have been through arithmetic in floats. */
  gfloat rounded = id + 0.5f;

  if (!(rounded >= 0 && rounded < (gfloat) self->count))
    return FALSE;
  *index = (guint) rounded;
  return self->wanted[*index];
}
