/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colours that all overlays share. */
#pragma once

#define OCL_THEME_PANEL 0xc80d1015U /* nearly black, and 78% opaque */
#define OCL_THEME_TEXT 0xffffffffU
#define OCL_THEME_FAINT_TEXT 0xffc4cad4U
#define OCL_THEME_DARK_TEXT 0xff0c0e12U
#define OCL_THEME_SHADOW 0x70000000U
