/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/bindings.h"

#include "ocl/runtime/buffer-private.h"

typedef struct
{
  OclBinding placeholder; /* only compared, as it need not outlive the recording */
  gboolean is_used;
  gsize reach; /* of all its uses */
  guint64 serial; /* of the buffer that the commands have */
} Slot;

typedef struct
{
  guint slot, command;
  gint place;
  gsize offset; /* into host memory */
} Use;

struct _OclBindings
{
  Slot *slots;
  guint n_slots;
  GArray *uses;
};

OclBindings *
ocl_bindings_new (const OclBinding *placeholders, guint n_placeholders)
{
  OclBindings *bindings = g_new (OclBindings, 1);

  bindings->slots = g_new0 (Slot, n_placeholders);
  bindings->n_slots = n_placeholders;
  bindings->uses = g_array_new (FALSE, FALSE, sizeof (Use));
  for (guint i = 0; i < n_placeholders; i++)
    bindings->slots[i].placeholder = placeholders[i];
  return bindings;
}

void
ocl_bindings_free (OclBindings *bindings)
{
  g_array_unref (bindings->uses);
  g_free (bindings->slots);
  g_free (bindings);
}

static void
add_use (OclBindings *bindings, Use use, gsize reach)
{
  Slot *slot = &bindings->slots[use.slot];

  slot->is_used = TRUE;
  slot->reach = MAX (slot->reach, reach);
  g_array_append_val (bindings->uses, use);
}

gboolean
ocl_bindings_note_buffer (
    OclBindings *bindings, guint command, gint place, const OclBuffer *buffer, gsize reach)
{
  for (guint i = 0; i < bindings->n_slots; i++) {
    if (bindings->slots[i].placeholder.buffer == buffer) {
      add_use (bindings, (Use){ i, command, place }, reach);
      return TRUE;
    }
  }
  return FALSE;
}

void
ocl_bindings_note_memory (
    OclBindings *bindings, guint command, gint place, gconstpointer data, gsize size)
{
  for (guint i = 0; i < bindings->n_slots; i++) {
    const OclBinding *placeholder = &bindings->slots[i].placeholder;
    gsize offset = (guintptr) data - (guintptr) placeholder->data;

    if (placeholder->data != NULL && offset < placeholder->size) {
      add_use (bindings, (Use){ i, command, place, offset }, offset + size);
      return;
    }
  }
}

static gchar *
find_fault (const Slot *slot, OclContext *context, const OclBinding *value)
{
  if (!slot->is_used)
    return NULL;
  if (slot->placeholder.buffer != NULL)
    return ocl_buffer_find_fault (value->buffer, context, 0, MAX (slot->reach, value->size));
  if (value->data == NULL)
    return g_strdup ("is unset");
  if (value->size < slot->reach) {
    return g_strdup_printf ("is too small: it has %" G_GSIZE_FORMAT " bytes, and %" G_GSIZE_FORMAT
                            " are needed",
        value->size, slot->reach);
  }
  return NULL;
}

static void
set_argument (OclLaunch *launch, gint index, gconstpointer data)
{
  memcpy (launch->args[index].data, data, launch->args[index].size);
  launch->changed |= 1u << index;
}

static void
put_buffer (OclCommand *command, gint place, const OclBuffer *buffer)
{
  if (place == OCL_PLACE_TO)
    command->to = buffer->memory;
  else if (place == OCL_PLACE_FROM)
    command->from = buffer->memory;
  else
    set_argument (&command->launch, place, &buffer->memory);
}

static void
put_memory (OclCommand *command, gint place, gpointer data)
{
  OclLaunch *launch = &command->launch;

  if (place == OCL_PLACE_TO)
    command->to_data = data;
  else if (place == OCL_PLACE_FROM)
    command->from_data = data;
  else if (memcmp (launch->args[place].data, data, launch->args[place].size) != 0)
    set_argument (launch, place, data);
}

gchar *
ocl_bindings_apply (OclBindings *bindings, OclContext *context, const OclBinding *values,
    guint n_values, OclCommand *commands, GPtrArray *held)
{
  if (n_values != bindings->n_slots)
    return g_strdup_printf ("it takes %u bindings and got %u", bindings->n_slots, n_values);
  for (guint i = 0; i < n_values; i++) {
    g_autofree gchar *fault = find_fault (&bindings->slots[i], context, &values[i]);
    if (fault != NULL)
      return g_strdup_printf ("binding %u %s", i, fault);
  }

  for (guint i = 0; i < bindings->uses->len; i++) {
    const Use *use = &g_array_index (bindings->uses, Use, i);
    const Slot *slot = &bindings->slots[use->slot];
    const OclBinding *value = &values[use->slot];

    if (slot->placeholder.buffer == NULL)
      put_memory (&commands[use->command], use->place, (guint8 *) value->data + use->offset);
    else if (value->buffer->serial != slot->serial)
      put_buffer (&commands[use->command], use->place, value->buffer);
  }
  for (guint i = 0; i < n_values; i++) {
    Slot *slot = &bindings->slots[i];

    if (slot->is_used && slot->placeholder.buffer != NULL) {
      slot->serial = values[i].buffer->serial;
      g_ptr_array_add (held, ocl_buffer_ref (values[i].buffer));
    }
  }
  return NULL;
}
