/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The JSON files of a Hugging Face repository, with the meaning that the image processors of the
 * transformers library and timm give them. */
#include <math.h>

#include "ocl/model/hints/hints.h"
#include "ocl/model/json.h"
#include "ocl/model/labels.h"
#include "ocl/model/name-list.h"
#include "ocl/model/text-file.h"

#define ROLE "model description"

/* From this size on, ConvNeXt's processor stretches the whole picture. */
#define CONVNEXT_STRETCH_SIZE 384

/* LeViT's processor resizes to this multiple of the size that it is given. */
#define LEVIT_ENLARGEMENT (256.0 / 224)

/* A net that was trained on pictures in their own shapes gets that of most cameras and photos. */
#define USUAL_ASPECT (4.0 / 3)

static const gdouble halves[3] = { 0.5, 0.5, 0.5 };
static const gdouble imagenet_mean[3] = { 0.485, 0.456, 0.406 };
static const gdouble imagenet_deviation[3] = { 0.229, 0.224, 0.225 };

typedef struct
{
  gdouble width, height;
} Size;

static JsonNode *
load (const OclFile *file, GError **error)
{
  g_autofree gchar *text = ocl_file_read_text (file->path, file->role, error);

  return text != NULL ? ocl_json_parse (file, text, error) : NULL;
}

static gdouble
get_number (JsonNode *object, const gchar *name, gdouble otherwise)
{
  return ocl_json_get_number (ocl_json_get_member (object, name), otherwise);
}

static gboolean
get_flag (JsonNode *object, const gchar *name, gboolean otherwise)
{
  return ocl_json_get_boolean (ocl_json_get_member (object, name), otherwise);
}

static gboolean
has_text (JsonNode *object, const gchar *name, const gchar *text)
{
  return g_strcmp0 (ocl_json_get_string (ocl_json_get_member (object, name)), text) == 0;
}

/* From one number, or a list of one or three; NaN from anything else. */
static gdouble
get_for_colour (JsonNode *node, guint colour, const gdouble usual[3])
{
  guint length = ocl_json_get_length (node);

  if (node == NULL)
    return usual[colour];
  if (length == 1 || length == 3)
    node = ocl_json_get_element (node, colour % length);
  return ocl_json_get_number (node, NAN);
}

/* From one number, [height, width], [channels, height, width], or an object that names both. */
static Size
get_size (JsonNode *node)
{
  guint length = ocl_json_get_length (node);
  gdouble side = ocl_json_get_number (node, 0);

  if (length >= 2)
    return (Size){ ocl_json_get_number (ocl_json_get_element (node, length - 1), 0),
      ocl_json_get_number (ocl_json_get_element (node, length - 2), 0) };
  return (Size){ get_number (node, "width", get_number (node, "max_width", side)),
    get_number (node, "height", get_number (node, "max_height", side)) };
}

static gboolean
refuse_normalisation (const OclFile *file, GError **error)
{
  return ocl_file_fail (file, error, OCL_ERROR_FORMAT,
      "has a mean, a deviation or a rescale_factor that cannot be used. Each should be one number "
      "or three, and only a mean may be 0.");
}

/* timm */

static gboolean
read_timm (OclHints *hints, const OclFile *file, JsonNode *config, GError **error)
{
  Size size = get_size (ocl_json_get_member (config, "input_size"));
  JsonNode *means = ocl_json_get_member (config, "mean");
  JsonNode *deviations = ocl_json_get_member (config, "std");

  for (guint c = 0; c < 3; c++) {
    gdouble mean = get_for_colour (means, c, imagenet_mean);
    gdouble deviation = get_for_colour (deviations, c, imagenet_deviation);

    if (deviation == 0 ||
        !ocl_hints_set_channel (hints, c, 1 / (255 * deviation), -mean / deviation))
      return refuse_normalisation (file, error);
  }
  hints->order = OCL_HINT_RGB;
  hints->fit = has_text (config, "crop_mode", "squash") ? OCL_HINT_STRETCH
      : has_text (config, "crop_mode", "border")        ? OCL_HINT_LETTERBOX
                                                        : OCL_HINT_CROP;
  ocl_hints_set_size (hints, size.width, size.height);
  ocl_hints_set_crop_fraction (hints, get_number (config, "crop_pct", 0));
  return TRUE;
}

/* Its older files have these keys at the top. */
static JsonNode *
find_timm_config (JsonNode *root)
{
  JsonNode *const places[] = { ocl_json_get_member (root, "pretrained_cfg"),
    ocl_json_get_member (root, "data_config"), root };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++) {
    if (ocl_json_get_member (places[i], "mean") != NULL &&
        ocl_json_get_member (places[i], "std") != NULL &&
        (places[i] != root || ocl_json_get_member (root, "input_size") != NULL))
      return places[i];
  }
  return NULL;
}

/* config.json */

static OclQueryHint
get_query_scoring (JsonNode *root)
{
  const gchar *type = ocl_json_get_string (ocl_json_get_member (root, "model_type"));

  if (type == NULL)
    return OCL_HINT_ANY_QUERIES;
  if (ocl_words_find ("detr yolos table-transformer", type) >= 0)
    return OCL_HINT_SOFTMAX_QUERIES;
  if (ocl_words_find ("conditional_detr dab-detr deformable_detr deta rt_detr rt_detr_v2 d_fine "
                      "lw_detr rf_detr",
          type) >= 0)
    return OCL_HINT_SIGMOID_QUERIES;
  return OCL_HINT_ANY_QUERIES;
}

gboolean
ocl_hints_read_hub_config (OclHints *hints, const gchar *path, GError **error)
{
  const OclFile file = { .path = (gchar *) path, .role = ROLE };
  g_autoptr (JsonNode) root = load (&file, error);

  if (root == NULL)
    return FALSE;

  JsonNode *timm = find_timm_config (root);
  Size size = get_size (ocl_json_get_member (root, "image_size"));
  gboolean has_map = ocl_json_get_member (root, "id2label") != NULL;

  ocl_hints_set_size (hints, size.width, size.height);
  if (timm != NULL && !read_timm (hints, &file, timm, error))
    return FALSE;
  if (has_map || ocl_json_get_member (root, "label_names") != NULL) {
    hints->labels = ocl_labels_from_json (&file, root, error);
    if (hints->labels == NULL)
      return FALSE;
  }

  hints->queries = get_query_scoring (root);
  if (has_text (root, "problem_type", "regression"))
    hints->scoring = OCL_HINT_AS_IT_IS;
  else if (has_text (root, "problem_type", "multi_label_classification") ||
      (has_map && hints->labels[1] == NULL))
    hints->scoring = OCL_HINT_SIGMOID;
  return TRUE;
}

/* preprocessor_config.json */

/* Whether the name of the processor's class has @part in it. */
static gboolean
is_processor (JsonNode *root, const gchar *part)
{
  const gchar *name = ocl_json_get_string (ocl_json_get_member (root, "image_processor_type"));

  if (name == NULL)
    name = ocl_json_get_string (ocl_json_get_member (root, "feature_extractor_type"));
  return name != NULL && strstr (name, part) != NULL;
}

static gboolean
is_for_detr (JsonNode *root)
{
  return is_processor (root, "Detr") || is_processor (root, "Yolos");
}

static gboolean
describes_images (JsonNode *root)
{
  static const gchar *const keys[] = { "image_processor_type", "image_mean", "image_std",
    "do_rescale", "rescale_factor", "do_resize", "size", "crop_size", "do_flip_channel_order" };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++) {
    if (ocl_json_get_member (root, keys[i]) != NULL)
      return TRUE;
  }
  return FALSE;
}

static gboolean
read_pixels (OclHints *hints, JsonNode *root)
{
  JsonNode *means = ocl_json_get_member (root, "image_mean");
  JsonNode *deviations = ocl_json_get_member (root, "image_std");
  gboolean is_mobilevit = is_processor (root, "MobileViT"), is_detr = is_for_detr (root);
  gboolean rescales = get_flag (root, "do_rescale", TRUE);
  gboolean normalises = !is_mobilevit &&
      get_flag (root, "do_normalize",
          means != NULL || (is_processor (root, "") && !is_processor (root, "RTDetr")));
  gboolean flips =
      get_flag (root, "do_flip_channel_order", get_flag (root, "do_flip_channels", is_mobilevit));
  gdouble gain = rescales ? get_number (root, "rescale_factor", 1 / 255.0) : 1;
  gdouble offset = rescales && get_flag (root, "rescale_offset", FALSE) ? -1 : 0;

  hints->order = flips ? OCL_HINT_BGR : OCL_HINT_RGB;
  for (guint c = 0; c < 3; c++) {
    gdouble mean = normalises ? get_for_colour (means, c, is_detr ? imagenet_mean : halves) : 0;
    gdouble deviation = get_for_colour (deviations, c, is_detr ? imagenet_deviation : halves);
    /* EfficientNet's processor divides by the deviation a second time. */
    gdouble divisor =
        (normalises ? deviation : 1) * (get_flag (root, "include_top", FALSE) ? deviation : 1);

    if (divisor == 0 ||
        !ocl_hints_set_channel (
            hints, flips ? 2 - c : c, gain / divisor, (offset - mean) / divisor))
      return FALSE;
  }
  return TRUE;
}

/* The length that the picture's shorter side is resized to, or 0 if its shape is not kept. Older
 * files give one number, which each processor takes in its own way. */
static gdouble
get_shortest_edge (JsonNode *root, gboolean crops)
{
  JsonNode *size = ocl_json_get_member (root, "size");
  gboolean keeps_shape = ocl_json_get_member (root, "crop_pct") != NULL ||
      (is_for_detr (root) && !is_processor (root, "RTDetr")) ||
      (crops && !is_processor (root, "DeiT") && !is_processor (root, "Beit"));
  gdouble edge =
      get_number (size, "shortest_edge", keeps_shape ? ocl_json_get_number (size, 0) : 0);

  return is_processor (root, "Levit") ? floor (edge * LEVIT_ENLARGEMENT) : edge;
}

static void
read_geometry (OclHints *hints, JsonNode *root)
{
  JsonNode *size_node = ocl_json_get_member (root, "size");
  Size size = get_size (size_node), crop = get_size (ocl_json_get_member (root, "crop_size"));
  gboolean crops = crop.width > 0 && get_flag (root, "do_center_crop", TRUE);
  gdouble edge = get_shortest_edge (root, crops), fraction = get_number (root, "crop_pct", 0);
  gdouble longest = get_number (size_node, "longest_edge", get_number (root, "max_size", 0));

  if (!get_flag (root, "do_resize", TRUE)) {
    if (crops)
      ocl_hints_set_size (hints, crop.width, crop.height);
  } else if (edge > 0 && fraction > 0) {
    gboolean stretches = edge >= CONVNEXT_STRETCH_SIZE && !crops;

    hints->fit = stretches ? OCL_HINT_STRETCH : OCL_HINT_CROP;
    ocl_hints_set_size (hints, edge, edge);
    ocl_hints_set_crop_fraction (hints, stretches ? 1 : fraction);
  } else if (crops) {
    hints->fit = edge == 0 && size.width > 0 ? OCL_HINT_STRETCH : OCL_HINT_CROP;
    ocl_hints_set_size (hints, crop.width, crop.height);
    if (edge > 0 || size.width > 0)
      ocl_hints_set_crop_fraction (
          hints, edge > 0 ? MIN (crop.width, crop.height) / edge : crop.width / size.width);
  } else if (edge > 0) {
    ocl_hints_set_size (hints, CLAMP (longest, edge, edge * USUAL_ASPECT), edge);
  } else if (size.width > 0) {
    hints->fit =
        ocl_json_get_member (size_node, "max_width") != NULL ? OCL_HINT_ANY_FIT : OCL_HINT_STRETCH;
    ocl_hints_set_size (hints, size.width, size.height);
  } else {
    ocl_hints_set_size (hints, longest, longest / USUAL_ASPECT);
  }
}

gboolean
ocl_hints_read_hub_preprocessor (OclHints *hints, const gchar *path, GError **error)
{
  const OclFile file = { .path = (gchar *) path, .role = ROLE };
  g_autoptr (JsonNode) root = load (&file, error);

  if (root == NULL)
    return FALSE;

  JsonNode *timm = find_timm_config (root);

  if (timm != NULL)
    return read_timm (hints, &file, timm, error);
  if (!describes_images (root))
    return TRUE;
  read_geometry (hints, root);
  return read_pixels (hints, root) || refuse_normalisation (&file, error);
}
