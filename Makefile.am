# One Makefile for the whole tree; each directory adds its part.

ACLOCAL_AMFLAGS = -I build-aux/m4

# In our descriptors a field left out means its default, so that is no cause for a warning.
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wpointer-arith \
	-Wno-missing-field-initializers $(WERROR)
AM_CPPFLAGS = -I$(top_srcdir)/include -I$(top_srcdir) -D_GNU_SOURCE '-DVC_NODISCARD=[[nodiscard]]' \
	$(CGLM_CFLAGS)
# Without fused multiply-adds, every instruction set rounds alike.
AM_CFLAGS = -std=c23 -fvisibility=hidden -ffp-contract=off -fno-math-errno $(WARNINGS) \
	-Wpedantic -Wstrict-prototypes -Wmissing-prototypes
# Clang reports the countof of <stdcountof.h> as an extension.
AM_CFLAGS += $(if $(findstring clang,$(CC)),-Wno-c2y-extensions)
AM_CXXFLAGS = -std=c++23 -fvisibility=hidden $(WARNINGS)

plugindir = $(libdir)/viscell
PLUGIN_FLAGS = -module -avoid-version -shared -no-undefined

lib_LTLIBRARIES =
plugin_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
pkginclude_HEADERS =
pkgdata_DATA =
dist_pkgdata_DATA =
pkgconfig_DATA = viscell.pc
man_MANS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = .clang-format .clang-tidy CHANGELOG.md CONTRIBUTING.md LICENSE README.md docs run tests/check.sh \
	tests/check-layers
TESTS =
# Those of them that use threads, for TSan.
THREAD_TESTS =
TEST_EXTENSIONS = .test .sh
BENCHES =
# `SUBCOMMANDS += name` links in the `subcommand_name` that a file of the command defines.
SUBCOMMANDS =

include include/local.am
include common/local.am
include core/local.am
include core/world/local.am
include plugins/absportal/local.am
include plugins/bsp/local.am
include plugins/occlusion/local.am
include plugins/octree/local.am
include plugins/portal/local.am
include plugins/quadtree/local.am
include plugins/visgroup/local.am
include level/local.am
include level/bake/local.am
include conform/local.am
include tools/local.am
include levels/local.am
include demo/local.am
include examples/local.am
include packaging/local.am
include tests/local.am
include tests/common/local.am
include tests/conform/local.am
include tests/core/local.am
include tests/demo/local.am
include tests/fuzz/local.am
include tests/level/local.am
include tests/plugins/local.am
include tests/support/local.am
include tests/tools/local.am
include bench/local.am
