# FDO_LLVM
# Picks an LLVM and sets LLVM_CPPFLAGS, LLVM_LIBS and LLVM_BINDIR. Its archives are preferred,
# because loading the shared library takes longer than many whole conversions.
AC_DEFUN([FDO_LLVM], [
  AC_ARG_WITH([llvm],
    [AS_HELP_STRING([--with-llvm=LLVM_CONFIG],
                    [the llvm-config of LLVM 19 to 22 @<:@default: the newest found@:>@])])
  AS_CASE([$with_llvm],
    [''|yes], [fdo_candidates="llvm-config-22 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config"],
    [fdo_candidates=$with_llvm])

  AC_MSG_CHECKING([for LLVM 19 to 22])
  LLVM_CONFIG=no
  for fdo_config in $fdo_candidates; do
    AS_CASE([$($fdo_config --version 2>/dev/null)], [19.*|2@<:@012@:>@.*], [], [continue])
    # Debian's llvm-N has llvm-config but no headers.
    test -f "$($fdo_config --includedir)/llvm/ProfileData/SampleProf.h" || continue
    LLVM_CONFIG=$fdo_config
    break
  done
  AC_MSG_RESULT([$LLVM_CONFIG])
  AS_IF([test "$LLVM_CONFIG" = no],
    [AC_MSG_ERROR([found no LLVM 19 to 22 with headers (tried: $fdo_candidates); install the Debian package llvm-19-dev, or use --with-llvm=LLVM_CONFIG])])

  LLVM_BINDIR=$($LLVM_CONFIG --bindir)
  LLVM_CPPFLAGS="-isystem $($LLVM_CONFIG --includedir)"
  # Naming the default directory with -isystem breaks #include_next in libstdc++.
  test "$LLVM_CPPFLAGS" = "-isystem /usr/include" && LLVM_CPPFLAGS=
  fdo_components="profiledata symbolize debuginfodwarf demangle mcdisassembler transformutils
                  x86disassembler x86desc x86info aarch64disassembler aarch64desc aarch64info"
  fdo_directory="-L$($LLVM_CONFIG --libdir)"
  fdo_static=$($LLVM_CONFIG --link-static --libs $fdo_components 2>/dev/null)
  fdo_system=$($LLVM_CONFIG --link-static --system-libs 2>/dev/null)
  fdo_shared="$($LLVM_CONFIG --link-shared --libs 2>/dev/null) -Wl,-rpath,$($LLVM_CONFIG --libdir)"

  AC_MSG_CHECKING([how to link LLVM])
  fdo_saved_cppflags=$CPPFLAGS
  fdo_saved_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $LLVM_CPPFLAGS"
  fdo_found=no
  for fdo_way in static static-with-system-libraries shared; do
    AS_CASE([$fdo_way],
      [static], [LLVM_LIBS="$fdo_directory $fdo_static"],
      [shared], [LLVM_LIBS="$fdo_directory $fdo_shared"],
      [LLVM_LIBS="$fdo_directory $fdo_static $fdo_system"])
    LIBS="$LLVM_LIBS $fdo_saved_libs"
    AC_LINK_IFELSE(
      [AC_LANG_PROGRAM([[#include <llvm-c/Object.h>
                         #include <llvm-c/Target.h>]],
                       [[LLVMInitializeX86Disassembler(); LLVMInitializeAArch64Disassembler();
                         LLVMDisposeBinary(nullptr);]])],
      [fdo_found=$fdo_way; break])
  done
  CPPFLAGS=$fdo_saved_cppflags
  LIBS=$fdo_saved_libs
  AC_MSG_RESULT([$fdo_found])
  AS_IF([test "$fdo_found" = no],
    [AC_MSG_ERROR([cannot link the LLVM of $LLVM_CONFIG with its X86 and AArch64 targets; see config.log, or install the Debian package llvm-19-dev])])
  AC_SUBST([LLVM_BINDIR])
  AC_SUBST([LLVM_CPPFLAGS])
  AC_SUBST([LLVM_LIBS])
])
