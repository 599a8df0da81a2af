AC_PREREQ([2.69])
AC_INIT([fdo-tools], [1.1.0])
AC_CONFIG_SRCDIR([symbol_map.cc])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

# Debug info would make each statically linked tool several times larger and slower to link.
: ${CXXFLAGS=-O2}
AC_PROG_CXX
AC_LANG([C++])
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE

CXX="$CXX -std=c++20"
AC_MSG_CHECKING([for C++20])
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <algorithm>
                     #include <charconv>
                     #include <thread>]],
                   [[char text[9]{}; std::ranges::sort(text); std::to_chars(text, text + 9, 1.0);]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([$CXX does not support C++20; install the Debian package g++ (12 or later)])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AC_ARG_ENABLE([static-tools],
  [AS_HELP_STRING([--enable-static-tools], [link executables that need no shared library])])
AC_ARG_ENABLE([unity],
  [AS_HELP_STRING([--enable-unity], [compile each folder as one unit: faster once, slower after edits])])
AM_CONDITIONAL([UNITY], [test "$enable_unity" = yes])
AC_ARG_ENABLE([fuzzers],
  [AS_HELP_STRING([--enable-fuzzers], [link the targets in fuzz/ with libFuzzer (needs clang)])])

WARNING_CXXFLAGS="-Wall -Wextra -Wshadow -Wno-missing-field-initializers"
# clang reports a deprecation inside libstdc++ 12's own std::stable_sort.
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <version>]],
                                   [[static_assert(__clang__ && _GLIBCXX_RELEASE <= 12);]])],
  [WARNING_CXXFLAGS="$WARNING_CXXFLAGS -Wno-deprecated-declarations"])
# GCC takes the files that a unity build includes for headers, which should have no local types.
AS_IF([test "$enable_unity" = yes],
  [AC_CHECK_DECL([__clang__], [], [WARNING_CXXFLAGS="$WARNING_CXXFLAGS -Wno-subobject-linkage"])])
AS_IF([test "$enable_werror" = yes], [WARNING_CXXFLAGS="$WARNING_CXXFLAGS -Werror"])
AC_SUBST([WARNING_CXXFLAGS])
AM_CONDITIONAL([LIBFUZZER], [test "$enable_fuzzers" = yes])
AC_SUBST([LIBFUZZER_FLAG], [-fsanitize=fuzzer])

LIBS="$LIBS -pthread"
AS_IF([test "$enable_static_tools" = yes], [LDFLAGS="$LDFLAGS -static"])

# Newer glog headers insist on being told how they were built.
CPPFLAGS="$CPPFLAGS -DGLOG_USE_GLOG_EXPORT"
FDO_REQUIRE_LIBRARY([zlib], [zlib1g-dev], [zlib.h], [zlibVersion()], [-lz])
# Debian has no archive of ISA-L, so static tools inflate debug info with zlib.
AS_IF([test "$enable_static_tools" != yes],
  [FDO_REQUIRE_LIBRARY([ISA-L], [libisal-dev], [isa-l/igzip_lib.h], [isal_inflate(nullptr)], [-lisal])
   AC_DEFINE([FDO_USES_ISAL], [1], [Define to inflate debug info with ISA-L.])])
FDO_REQUIRE_LIBRARY([zstd], [libzstd-dev], [zstd.h], [ZSTD_versionNumber()], [-lzstd])
AC_DEFINE([PCRE2_CODE_UNIT_WIDTH], [8], [pcre2.h does not compile without this.])
FDO_REQUIRE_LIBRARY([PCRE2], [libpcre2-dev], [pcre2.h], [pcre2_code_free(0)], [-lpcre2-8])
FDO_REQUIRE_LIBRARY([libelf], [libelf-dev], [gelf.h], [elf_version(EV_CURRENT)], [-lelf])
FDO_REQUIRE_LIBRARY([gflags], [libgflags-dev], [gflags/gflags.h], [gflags::GetArgv0()], [-lgflags])
# A static glog needs libunwind, which has exception routines too. GCC's must come first, or the
# link fails on a mix of the two.
FDO_REQUIRE_LIBRARY([glog], [libgoogle-glog-dev], [glog/logging.h],
                    [google::InitGoogleLogging("")], [-lglog "-lglog -lgcc_eh -lunwind -llzma"])
FDO_FAST_LINKER
FDO_LLVM

AC_CACHE_CHECK([whether record_branches supports this architecture], [fdo_cv_recorder],
  [AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [[static_assert(__x86_64__ && __LP64__);]])],
                     [fdo_cv_recorder=yes], [fdo_cv_recorder=no])])
AM_CONDITIONAL([RECORDER], [test "$fdo_cv_recorder" = yes])
AM_CONDITIONAL([NATIVE], [test "$cross_compiling" != yes])

AC_CHECK_HEADER([gtest/gtest.h], [],
  [AC_MSG_WARN(['make check' will need GoogleTest; install the Debian package libgtest-dev])])

# It may have been made with other flags.
rm -f precompiled/standard.h.gch

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
