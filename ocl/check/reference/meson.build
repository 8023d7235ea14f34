# SPDX-License-Identifier: LGPL-2.1-or-later
net_reference_sources = files('net.c')
