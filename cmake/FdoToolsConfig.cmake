# What find_package(FdoTools) loads. Both functions put fdo_cc in front of a target's commands.
#
#   fdo_prepare_recording(TARGET)   builds TARGET so that its recordings can be converted
#   fdo_use_profile(TARGET FILE)    the same with a profile, and again when that changes

find_program(FDO_CC fdo_cc HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)

# A launcher that the target has, such as ccache, stays behind ours.
function(_fdo_launch target mark)
  foreach(property C_COMPILER CXX_COMPILER Fortran_COMPILER C_LINKER CXX_LINKER)
    get_property(launcher TARGET ${target} PROPERTY ${property}_LAUNCHER)
    list(FILTER launcher EXCLUDE REGEX "fdo_cc$|^--profile=")
    set_property(TARGET ${target} PROPERTY ${property}_LAUNCHER "${FDO_CC}" ${ARGN} ${launcher})
  endforeach()
  # Makefiles compile again for another flag, but not for another launcher.
  target_compile_definitions(${target} PRIVATE FDO_PROFILE_${mark})
endfunction()

function(fdo_prepare_recording target)
  _fdo_launch(${target} NONE)
endfunction()

function(fdo_use_profile target profile)
  get_filename_component(profile "${profile}" ABSOLUTE)
  if(IS_DIRECTORY "${profile}" OR NOT EXISTS "${profile}")
    message(FATAL_ERROR "${profile}: no such profile; build with fdo_prepare_recording, record "
                        "that, and convert it with create_gcov or create_llvm_prof")
  endif()
  string(MD5 mark "${profile}")
  _fdo_launch(${target} ${mark} "--profile=${profile}")
endfunction()
