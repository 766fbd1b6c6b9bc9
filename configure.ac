AC_PREREQ([2.69])
AC_INIT([viscell], [0.1.0])

# Autoconf removes "core" after each of its tests, meaning a dump. Ours is a directory.
rm () {
    case " $* " in
    *" core "*) command rm "$@" 2>/dev/null || : ;;
    *) command rm "$@" ;;
    esac
}

AC_CONFIG_SRCDIR([include/viscell/cell.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX

AC_MSG_CHECKING([whether $CC is GCC 16, Clang 22 or newer])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined(__clang__) ? __clang_major__ < 22 : __GNUC__ < 16
#error
#endif]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])
    AC_MSG_ERROR([viscell needs GCC 16, Clang 22 or newer, but $CC is version $($CC -dumpversion); set CC and CXX])])

AC_PROG_LN_S
AM_PROG_AR
LT_INIT([dlopen disable-static win32-dll])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

PKG_CHECK_MODULES([CGLM], [cglm], [],
    [AC_MSG_ERROR([cglm is needed (Debian: libcglm-dev), or CGLM_CFLAGS and CGLM_LIBS])])
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])
AS_CASE([$host_os], [mingw*], [], [AC_SEARCH_LIBS([dlopen], [dl])])

dnl VC_FEATURE(NAME, name, test that sets have_name, what is lost without it)
dnl Gives --without-name, the conditional HAVE_NAME and the macro HAVE_NAME.
AC_DEFUN([VC_FEATURE], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [do without $4])])
    have_$2=no
    AS_IF([test "$with_$2" != no], [$3])
    AS_IF([test "$have_$2" = yes], [AC_DEFINE([HAVE_$1], [1])], [missing="$missing
  no $2, so no $4"])
    AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])])
AC_DEFUN([VC_PACKAGE], [VC_FEATURE([$1], [$2], [PKG_CHECK_MODULES([$1], [$3], [have_$2=yes], [:])], [$4])])

VC_PACKAGE([CHECK], [check], [check], [tests])
VC_PACKAGE([JANSSON], [jansson], [jansson], [level library, command or demo])
VC_PACKAGE([STB], [stb], [stb], [command or demo])
VC_PACKAGE([LIBZIP], [libzip], [libzip], [.pk3 archives])
VC_FEATURE([MESHES], [meshes],
    [PKG_CHECK_MODULES([MESHES], [draco nettle zlib],
        [AC_CHECK_LIB([meshoptimizer], [meshopt_decodeVertexBuffer],
            [have_meshes=yes MESHES_LIBS="$MESHES_LIBS -lmeshoptimizer -lstdc++"])], [:])],
    [mesh files (they need Draco, meshoptimizer, Nettle and zlib)])
VC_PACKAGE([ASSIMP], [assimp], [assimp], [glTF 1 files])
VC_PACKAGE([VCB], [zstd], [libzstd libxxhash], [baked files (xxHash is needed too)])
VC_PACKAGE([SDL2], [sdl2], [sdl2], [demo])
VC_PACKAGE([BULLET], [bullet], [bullet], [benchmarks])
VC_FEATURE([EMBREE], [embree],
    [AC_CHECK_HEADER([embree4/rtcore.h], [embree=4], [AC_CHECK_HEADER([embree3/rtcore.h], [embree=3])])
     AS_IF([test -n "$embree"], [have_embree=yes
        AC_DEFINE_UNQUOTED([EMBREE_MAJOR], [$embree])
        AC_SUBST([EMBREE_LIBS], [-lembree$embree])])],
    [count of missed entities in viscell compare])
VC_FEATURE([GLAD], [glad], [AC_PATH_PROG([GLAD], [glad]) AS_IF([test -n "$GLAD"], [have_glad=yes])], [demo])
VC_FEATURE([HELP2MAN], [help2man],
    [AC_PATH_PROG([HELP2MAN], [help2man]) AS_IF([test -n "$HELP2MAN"], [have_help2man=yes])], [man pages])

AM_CONDITIONAL([BUILD_COMMAND], [test "$have_jansson$have_stb" = yesyes])
AM_CONDITIONAL([BUILD_DEMO], [test "$have_jansson$have_stb$have_sdl2$have_glad" = yesyesyesyes])

AC_CONFIG_FILES([Makefile viscell.pc])
AC_OUTPUT

AS_IF([test -n "$missing"], [AC_MSG_NOTICE([some features are off:$missing])])
