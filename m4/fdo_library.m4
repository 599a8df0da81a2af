# FDO_REQUIRE_LIBRARY(NAME, DEBIAN-PACKAGE, HEADER, CALL, CANDIDATES)
# Adds to LIBS the first of CANDIDATES with which CALL links, or stops and names the package.
AC_DEFUN([FDO_REQUIRE_LIBRARY], [
  AC_MSG_CHECKING([for $1])
  fdo_saved_libs=$LIBS
  fdo_found=no
  for fdo_libs in $5; do
    LIBS="$fdo_libs $fdo_saved_libs"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$3>]], [[$4;]])], [fdo_found=$fdo_libs; break])
  done
  AC_MSG_RESULT([$fdo_found])
  AS_IF([test "$fdo_found" = no],
    [AC_MSG_ERROR([$1 is missing or does not link (see config.log); install the Debian package $2])])
])

# FDO_FAST_LINKER
# GNU ld needs seconds for each tool that holds LLVM's archives. A choice in LDFLAGS stands.
AC_DEFUN([FDO_FAST_LINKER], [
  AC_MSG_CHECKING([for a faster linker])
  fdo_saved_ldflags=$LDFLAGS
  fdo_found=no
  AS_CASE([$LDFLAGS], [*-fuse-ld=*], [], [
    for fdo_linker in lld mold gold; do
      LDFLAGS="$fdo_saved_ldflags -fuse-ld=$fdo_linker"
      AC_LINK_IFELSE([AC_LANG_PROGRAM()], [fdo_found=$fdo_linker; break], [LDFLAGS=$fdo_saved_ldflags])
    done])
  AC_MSG_RESULT([$fdo_found])
])
