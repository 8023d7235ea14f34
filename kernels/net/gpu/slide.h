/* What depthwise convolution and pooling share (see NetSlide). INPUT_HALF is the input's type. */
#include "kernels/net/gpu/quad.h"

/* One quad of the output, and its window's first tap. */
typedef struct
{
  int x, y, image, channel;
  int output_index;
} Site;

INLINE Site
locate_site (const NetSlide *slide, int quad)
{
  int pixel = divide (quad, slide->pixel_quads);
  int3 at = locate_pixel (pixel, slide->output_width, slide->output_height);
  Site site;

  site.x = at.x * slide->window.stride_x - slide->window.pad_left;
  site.y = at.y * slide->window.stride_y - slide->window.pad_top;
  site.image = at.z;
  site.channel = (quad - pixel * slide->pixel_quads.value) * 4;
  site.output_index = slide->output.offset + pixel * slide->output.pixel_stride + site.channel;
  return site;
}

/* The input under a tap, or @outside. It always loads, as a branch would have each load of a window
 * wait for the one before. */
INLINE float4
load_tap (
    global const float *input, const NetSlide *slide, Site site, int row, int column, float outside)
{
  int x = site.x + column * slide->window.dilation_x, y = site.y + row * slide->window.dilation_y;
  int near_x = clamp (x, 0, slide->input.width - 1), near_y = clamp (y, 0, slide->input.height - 1);
  int pixel = (site.image * slide->input.height + near_y) * slide->input.width + near_x;
  float4 quad = load_quad (
      input, slide->input.offset + pixel * slide->input.pixel_stride + site.channel, INPUT_HALF);

  return select ((float4) (outside), quad, (int4) (-((x == near_x) & (y == near_y))));
}
