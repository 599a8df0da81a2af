# What find_package(FdoTools) loads.
#
#   fdo_prepare_recording(TARGET [PROBES])   builds TARGET so that its recordings can be converted
#   fdo_use_profile(TARGET FILE)             builds TARGET with a profile, and again when it changes

# Sets `family` to GNU or Clang.
function(_fdo_find_family)
  set(ids ${CMAKE_C_COMPILER_ID} ${CMAKE_CXX_COMPILER_ID})
  list(REMOVE_DUPLICATES ids)
  if(NOT ids MATCHES "^(GNU|Clang)$")
    message(FATAL_ERROR "FdoTools needs GCC or clang, the same for C and C++, and not '${ids}'")
  endif()
  set(family ${ids} PARENT_SCOPE)
endfunction()

function(_fdo_add_flags target)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flag}>")
  endforeach()
endfunction()

# With link-time optimisation the linker compiles too. A static library has no link of its own.
function(_fdo_add_link_flags target)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    return()
  endif()
  target_link_options(${target} PRIVATE ${ARGN})
endfunction()

function(fdo_prepare_recording target)
  if(NOT "${ARGN}" MATCHES "^(PROBES)?$")
    message(FATAL_ERROR "fdo_prepare_recording takes a target and PROBES, not '${ARGN}'")
  endif()
  _fdo_find_family()
  _fdo_add_flags(${target} -g)
  if(family STREQUAL "Clang")
    _fdo_add_flags(${target} -fdebug-info-for-profiling)
  endif()
  if(ARGN)
    if(NOT family STREQUAL "Clang")
      message(FATAL_ERROR "Only clang has pseudo probes; leave out PROBES")
    endif()
    _fdo_add_flags(${target} -fpseudo-probe-for-profiling)
    _fdo_add_link_flags(${target} -fpseudo-probe-for-profiling)
  endif()
endfunction()

function(fdo_use_profile target profile)
  get_filename_component(profile "${profile}" ABSOLUTE)
  if(IS_DIRECTORY "${profile}")
    message(FATAL_ERROR "${profile}: is a folder, such as that of GCC's counters, which only "
                        "fdo/build.sh uses; make a profile with fdo_optimize --methods=autofdo")
  elseif(NOT EXISTS "${profile}")
    message(FATAL_ERROR "${profile}: no such profile; make one with fdo_optimize, and with GCC "
                        "give it --methods=autofdo")
  endif()
  _fdo_find_family()
  file(READ "${profile}" start LIMIT 512 HEX)
  if(start MATCHES "^(61646367|67636461)")
    set(reader GNU)
  else()
    set(reader Clang)
  endif()
  if(NOT reader STREQUAL family)
    message(FATAL_ERROR "${profile}: is not a profile for the ${family} compiler; GCC's come from "
                        "create_gcov, and clang's from create_llvm_prof")
  endif()

  set(probes "")
  if(family STREQUAL "GNU")
    set(use "-fauto-profile=${profile}")
  else()
    set(use "-fprofile-sample-use=${profile}")
    # Without their flags, clang silently ignores a profile of probes and misreads flow-sensitive
    # discriminators. extbinary's table of sections has a type and then flags for each.
    file(STRINGS "${profile}" checksum REGEX "^ +!CFGChecksum:" LIMIT_COUNT 1)
    if(checksum OR start MATCHES "05000000000000000[0-3]0000000[13]000000")
      set(probes PROBES)
    endif()
    if(start MATCHES "01000000000000000[0-3]000000[01][4-7]000000")
      _fdo_add_flags(${target} "SHELL:-mllvm -enable-fs-discriminator")
    endif()
  endif()
  fdo_prepare_recording(${target} ${probes})
  _fdo_add_flags(${target} "${use}")
  _fdo_add_link_flags(${target} "${use}")

  # A new profile changes each compiler command, which every generator and compiler cache notices.
  file(MD5 "${profile}" hash)
  target_compile_definitions(${target} PRIVATE FDO_PROFILE_${hash})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${profile}")
endfunction()
