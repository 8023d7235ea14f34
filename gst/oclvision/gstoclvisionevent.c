/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionevent
 * @title: GstOclVisionEvent
 * @short_description: What happened to an object
 *
 * `visionevents` attaches each event to the frame on which it becomes known, as one meta.
 */
#include "gst/oclvision/gstoclvisionevent.h"

#include "gst/oclvision/gstoclvisionserializer.h"

typedef struct
{
  GstMeta meta;
  GstOclVisionEvent *event;
} EventMeta;

G_DEFINE_BOXED_TYPE (
    GstOclVisionEvent, gst_ocl_vision_event, gst_ocl_vision_event_copy, gst_ocl_vision_event_free)

/* The values of both tables are their indices. */
static const GEnumValue kinds[] = {
  { GST_OCL_VISION_EVENT_APPEAR, "GST_OCL_VISION_EVENT_APPEAR", "appear" },
  { GST_OCL_VISION_EVENT_LEAVE, "GST_OCL_VISION_EVENT_LEAVE", "leave" },
  { GST_OCL_VISION_EVENT_ENTER, "GST_OCL_VISION_EVENT_ENTER", "enter" },
  { GST_OCL_VISION_EVENT_EXIT, "GST_OCL_VISION_EVENT_EXIT", "exit" },
  { GST_OCL_VISION_EVENT_CROSS, "GST_OCL_VISION_EVENT_CROSS", "cross" },
  { GST_OCL_VISION_EVENT_STOP, "GST_OCL_VISION_EVENT_STOP", "stop" },
  { GST_OCL_VISION_EVENT_MOVE, "GST_OCL_VISION_EVENT_MOVE", "move" },
  { 0 },
};

static const GEnumValue directions[] = {
  { GST_OCL_VISION_DIRECTION_NONE, "GST_OCL_VISION_DIRECTION_NONE", "none" },
  { GST_OCL_VISION_DIRECTION_LEFT, "GST_OCL_VISION_DIRECTION_LEFT", "left" },
  { GST_OCL_VISION_DIRECTION_RIGHT, "GST_OCL_VISION_DIRECTION_RIGHT", "right" },
  { 0 },
};

GType
gst_ocl_vision_event_kind_get_type (void)
{
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_enum_register_static ("GstOclVisionEventKind", kinds));
  return type;
}

GType
gst_ocl_vision_direction_get_type (void)
{
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_enum_register_static ("GstOclVisionDirection", directions));
  return type;
}

/**
 * gst_ocl_vision_event_new:
 * @kind: what happened
 * @id: the object's id
 * @label: (nullable): what the object is
 *
 * Returns: (transfer full): an event with nothing else known. It frees the `zones` and the
 *   `snapshot` that it is given.
 */
GstOclVisionEvent *
gst_ocl_vision_event_new (GstOclVisionEventKind kind, gint id, const gchar *label)
{
  const GstOclVisionEvent event = {
    .kind = kind,
    .id = id,
    .label = g_intern_string (label),
    .duration = GST_CLOCK_TIME_NONE,
    .score = -1,
  };

  return gst_ocl_vision_event_copy (&event);
}

/**
 * gst_ocl_vision_event_copy:
 * @event: an event
 *
 * Returns: (transfer full): a copy
 */
GstOclVisionEvent *
gst_ocl_vision_event_copy (const GstOclVisionEvent *event)
{
  g_return_val_if_fail (event != NULL, NULL);

  GstOclVisionEvent *copy = g_memdup2 (event, sizeof *event);

  copy->zones = g_strdupv (event->zones);
  copy->snapshot = g_strdup (event->snapshot);
  return copy;
}

/**
 * gst_ocl_vision_event_free:
 * @event: (transfer full): an event
 */
void
gst_ocl_vision_event_free (GstOclVisionEvent *event)
{
  g_return_if_fail (event != NULL);

  g_strfreev (event->zones);
  g_free (event->snapshot);
  g_free (event);
}

static GValue
make_text (const gchar *text)
{
  GValue value = G_VALUE_INIT;

  g_value_take_string (g_value_init (&value, G_TYPE_STRING), g_utf8_make_valid (text, -1));
  return value;
}

static void
set_known_text (GstStructure *structure, const gchar *field, const gchar *text)
{
  if (text != NULL) {
    GValue value = make_text (text);
    gst_structure_take_value (structure, field, &value);
  }
}

static void
set_zones (GstStructure *structure, gchar **zones)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, 0);
  for (; zones != NULL && *zones != NULL; zones++) {
    GValue name = make_text (*zones);
    gst_value_array_append_and_take_value (&array, &name);
  }
  gst_structure_take_value (structure, "zones", &array);
}

/**
 * gst_ocl_vision_event_describe:
 * @event: an event
 * @structure: a writable #GstStructure
 *
 * Sets the fields that the event has in a bus message and in JSON.
 */
void
gst_ocl_vision_event_describe (const GstOclVisionEvent *event, GstStructure *structure)
{
  g_return_if_fail (event != NULL && structure != NULL);
  g_return_if_fail ((guint) event->kind <= GST_OCL_VISION_EVENT_MOVE);
  g_return_if_fail ((guint) event->direction <= GST_OCL_VISION_DIRECTION_RIGHT);

  const gboolean is_crossing = event->kind == GST_OCL_VISION_EVENT_CROSS;

  set_known_text (structure, "event", kinds[event->kind].value_nick);
  set_known_text (structure, is_crossing ? "line" : "zone", event->place);
  if (is_crossing)
    set_known_text (structure, "direction", directions[event->direction].value_nick);
  gst_structure_set (structure, "id", G_TYPE_INT, event->id, NULL);
  set_known_text (structure, "type", event->label);
  if (event->kind == GST_OCL_VISION_EVENT_ENTER || event->kind == GST_OCL_VISION_EVENT_EXIT)
    gst_structure_set (structure, "inside", G_TYPE_INT, (gint) MIN (event->inside, G_MAXINT), NULL);
  if (GST_CLOCK_TIME_IS_VALID (event->duration))
    gst_structure_set (
        structure, "duration", G_TYPE_DOUBLE, (gdouble) event->duration / GST_SECOND, NULL);
  if (event->kind == GST_OCL_VISION_EVENT_LEAVE)
    set_zones (structure, event->zones);
  if (event->score >= 0)
    gst_structure_set (structure, "score", G_TYPE_DOUBLE, (gdouble) event->score, NULL);
  set_known_text (structure, "snapshot", event->snapshot);
}

static gboolean
event_meta_init (GstMeta *meta, gpointer event, GstBuffer *buffer)
{
  ((EventMeta *) meta)->event = event != NULL
      ? gst_ocl_vision_event_copy (event)
      : gst_ocl_vision_event_new (GST_OCL_VISION_EVENT_APPEAR, 0, NULL);
  return TRUE;
}

static void
event_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  gst_ocl_vision_event_free (((EventMeta *) meta)->event);
}

static gboolean
event_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  return gst_buffer_add_meta (target, meta->info, ((EventMeta *) meta)->event) != NULL;
}

/* All but the zones, of which it takes the number. When writing, it stores nothing in @event. */
static void
transfer_members (GstOclVisionSerializer *serializer, GstOclVisionEvent *event, guint *n_zones)
{
  GQuark label = g_quark_from_string (event->label), place = g_quark_from_string (event->place);
  const gint kind =
      gst_ocl_vision_serializer_enum (serializer, event->kind, GST_TYPE_OCL_VISION_EVENT_KIND);
  const gint direction =
      gst_ocl_vision_serializer_enum (serializer, event->direction, GST_TYPE_OCL_VISION_DIRECTION);

  GST_OCL_VISION_SERIALIZER_VALUE (serializer, event->id);
  gst_ocl_vision_serializer_quark (serializer, &label);
  gst_ocl_vision_serializer_quark (serializer, &place);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, event->inside);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, event->duration);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, event->score);
  gst_ocl_vision_serializer_string (serializer, &event->snapshot);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, *n_zones);
  if (serializer->output == NULL) {
    event->kind = kind;
    event->direction = direction;
    event->label = g_quark_to_string (label);
    event->place = g_quark_to_string (place);
  }
}

static void
event_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  GstOclVisionEvent *event = ((const EventMeta *) meta)->event;
  guint n_zones = event->zones != NULL ? g_strv_length (event->zones) : 0;

  transfer_members (serializer, event, &n_zones);
  for (guint i = 0; i < n_zones; i++)
    gst_ocl_vision_serializer_string (serializer, &event->zones[i]);
}

static GstMeta *
event_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  g_autoptr (GstOclVisionEvent) event = g_new0 (GstOclVisionEvent, 1);
  g_autoptr (GStrvBuilder) zones = g_strv_builder_new ();
  guint n_zones = 0;

  transfer_members (serializer, event, &n_zones);
  for (guint i = 0; i < n_zones && !serializer->failed; i++) {
    g_autofree gchar *zone = NULL;

    gst_ocl_vision_serializer_string (serializer, &zone);
    g_strv_builder_add (zones, zone != NULL ? zone : "");
  }
  event->zones = n_zones > 0 ? g_strv_builder_end (zones) : NULL;
  if (serializer->failed)
    return NULL;
  return gst_buffer_add_meta (buffer, gst_ocl_vision_event_meta_get_info (), event);
}

/**
 * gst_ocl_vision_event_meta_get_info:
 *
 * Registers the meta that holds an event, as a process must before it receives serialised ones. It
 * has no tags, so every element copies it.
 *
 * Returns: (transfer none): its #GstMetaInfo
 */
const GstMetaInfo *
gst_ocl_vision_event_meta_get_info (void)
{
  static const gchar *tags[] = { NULL };
  static gsize api;
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionEventMeta",
    .size = sizeof (EventMeta),
    .init = event_meta_init,
    .free = event_meta_free,
    .transform = event_meta_transform,
    .write = event_meta_write,
    .read = event_meta_read,
  };

  if (g_once_init_enter (&api))
    g_once_init_leave (&api, gst_meta_api_type_register ("GstOclVisionEventMetaAPI", tags));
  return gst_ocl_vision_meta_register (&meta_class, api);
}

/**
 * gst_buffer_add_ocl_vision_event:
 * @buffer: a writable #GstBuffer
 * @event: an event, which is copied
 */
void
gst_buffer_add_ocl_vision_event (GstBuffer *buffer, const GstOclVisionEvent *event)
{
  g_return_if_fail (gst_buffer_is_writable (buffer) && event != NULL);

  gst_buffer_add_meta (buffer, gst_ocl_vision_event_meta_get_info (), (gpointer) event);
}

/**
 * gst_buffer_list_ocl_vision_events:
 * @buffer: a #GstBuffer
 *
 * Returns: (transfer container) (element-type GstOclVisionEvent): copies of its events in their
 *   order, which the array frees
 */
GPtrArray *
gst_buffer_list_ocl_vision_events (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  GPtrArray *events = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_event_free);
  const GType api = gst_ocl_vision_event_meta_get_info ()->api;
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api)) != NULL;)
    g_ptr_array_add (events, gst_ocl_vision_event_copy (((EventMeta *) meta)->event));
  return events;
}
