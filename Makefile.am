AM_CPPFLAGS = -I$(srcdir) $(LLVM_CPPFLAGS)
AM_CXXFLAGS = $(WARNING_CXXFLAGS) -ffunction-sections -fdata-sections
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed
ARFLAGS = cr
LDADD = libfdo.a $(LLVM_LIBS)

bin_PROGRAMS =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md bench docs fuzz scripts testdata tests/known_counts.sh tests/lib.sh \
  tests/programs $(SCRIPT_TESTS)

noinst_LIBRARIES = libfdo.a
libfdo_a_SOURCES = \
  addr2line.cc addr2line.h \
  base/address.h \
  base/byte_cursor.cc base/byte_cursor.h \
  base/count.h \
  base/diagnostics.cc base/diagnostics.h \
  base/error.h \
  base/file_descriptor.h \
  base/interval_map.h \
  base/limits.h \
  base/line_reader.cc base/line_reader.h \
  base/llvm_compat.h \
  base/mapped_file.cc base/mapped_file.h \
  base/output_file.cc base/output_file.h \
  base/output_lock.cc base/output_lock.h \
  base/parallel.cc base/parallel.h \
  base/text.cc base/text.h \
  model/counting_policy.cc model/counting_policy.h \
  model/source_profile.h \
  perf/address_spaces.cc perf/address_spaces.h \
  perf/binary_match.cc perf/binary_match.h \
  perf/census.cc perf/census.h \
  perf/compressed_stream.cc perf/compressed_stream.h \
  perf/event_choice.cc perf/event_choice.h \
  perf/index_builder.cc perf/index_builder.h \
  perf/object_names.h \
  perf/open_recording.cc perf/open_recording.h \
  perf/perf_data_reader.cc perf/perf_data_reader.h \
  perf/perf_header.cc perf/perf_header.h \
  perf/perf_records.cc perf/perf_records.h \
  perf/record_scan.cc perf/record_scan.h \
  perf/recording.cc perf/recording.h \
  perf/recording_counter.cc perf/recording_counter.h \
  perf/sample_translator.cc perf/sample_translator.h \
  profile.cc profile.h \
  profile_creator.cc profile_creator.h \
  report/recording_report.cc report/recording_report.h \
  sample_reader.cc sample_reader.h \
  samples/code_space.cc samples/code_space.h \
  samples/count_table.cc samples/count_table.h \
  samples/execution_counts.cc samples/execution_counts.h \
  samples/flat_counter.cc samples/flat_counter.h \
  samples/plain_estimate.cc samples/plain_estimate.h \
  samples/read_options.h \
  samples/sample.h \
  samples/sample_counts.cc samples/sample_counts.h \
  samples/sample_tally.cc samples/sample_tally.h \
  samples/text_samples.cc samples/text_samples.h \
  symbolize/architecture.h \
  symbolize/binary.cc symbolize/binary.h \
  symbolize/debug_files.cc symbolize/debug_files.h \
  symbolize/declarations.cc symbolize/declarations.h \
  symbolize/disassembler.cc symbolize/disassembler.h \
  symbolize/dwarf_reader.cc symbolize/dwarf_reader.h \
  symbolize/dwarf_sections.cc symbolize/dwarf_sections.h \
  symbolize/elf_file.cc symbolize/elf_file.h \
  symbolize/function.h \
  symbolize/function_finder.cc symbolize/function_finder.h \
  symbolize/instruction.h \
  symbolize/line_table.cc symbolize/line_table.h \
  symbolize/live_code.h \
  symbolize/sampled_code.cc symbolize/sampled_code.h \
  symbolize/source_map.h \
  symbolize/unit_decoder.cc symbolize/unit_decoder.h \
  symbolize/unit_index.cc symbolize/unit_index.h \
  symbol_map.cc symbolize/symbol_map.h \
  tools/command_line.cc tools/command_line.h \
  tools/recording_flags.cc tools/recording_flags.h

bin_PROGRAMS += create_llvm_prof sample_merger
create_llvm_prof_SOURCES = create_llvm_prof.cc
sample_merger_SOURCES = tools/sample_merger.cc

# Tests. Scripts find the tools in the current directory, which is the top of the build.
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export LLVM_BINDIR='$(LLVM_BINDIR)';
SCRIPT_TESTS = \
  tests/aarch64.sh \
  tests/binary_kinds.sh \
  tests/copies.sh \
  tests/fleet.sh \
  tests/install.sh \
  tests/llvm_output.sh \
  tests/real_perf.sh \
  tests/recording_kinds.sh \
  tests/refusals.sh
TESTS = unit_tests $(SCRIPT_TESTS)

check_PROGRAMS += unit_tests
unit_tests_LDADD = $(LDADD) -lgtest_main -lgtest
unit_tests_SOURCES = \
  tests/reshape/synthetic_perf.cc tests/reshape/synthetic_perf.h \
  tests/unit/base_test.cc \
  tests/unit/samples_test.cc \
  tests/unit/scratch_directory.h

check_PROGRAMS += reshape_recording
reshape_recording_SOURCES = \
  tests/reshape/reshape_recording.cc \
  tests/reshape/synthetic_perf.cc tests/reshape/synthetic_perf.h

# Fuzz targets link with libFuzzer, or else with a driver that replays the files it is given.
FUZZERS = fuzz_binary fuzz_recording fuzz_text_samples
fuzz_binary_SOURCES = fuzz/binary.cc
fuzz_binary_LDADD = $(FUZZ_LIBS)
fuzz_recording_SOURCES = fuzz/recording.cc
fuzz_recording_LDADD = $(FUZZ_LIBS)
fuzz_text_samples_SOURCES = fuzz/text_samples.cc
fuzz_text_samples_LDADD = $(FUZZ_LIBS)
EXTRA_PROGRAMS = $(FUZZERS)
CLEANFILES += $(FUZZERS)
if LIBFUZZER
FUZZ_LIBS = $(LDADD) $(LIBFUZZER_FLAG)
else
check_LIBRARIES = libreplay.a
libreplay_a_SOURCES = fuzz/replay_main.cc
FUZZ_LIBS = libreplay.a $(LDADD)
endif
fuzzers: $(FUZZERS)
.PHONY: fuzzers

# Man pages come from --help, so the two cannot disagree.
man1_MANS = $(bin_PROGRAMS:=.1)
CLEANFILES += $(man1_MANS)
$(man1_MANS): %.1: % scripts/help-to-man.awk
	$(AM_V_GEN)./$* --help | $(AWK) -v tool=$* -v version=$(VERSION) \
	  -f $(srcdir)/scripts/help-to-man.awk >$@

completiondir = $(datadir)/bash-completion/completions
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(completiondir)" "$(DESTDIR)$(docdir)/docs"
	for tool in $(bin_PROGRAMS); do \
	  $(INSTALL_DATA) $(srcdir)/scripts/completion.bash "$(DESTDIR)$(completiondir)/$$tool" || exit; \
	done
	$(INSTALL_DATA) $(srcdir)/README.md $(srcdir)/scripts/fleet.sh "$(DESTDIR)$(docdir)"
	$(INSTALL_DATA) $(srcdir)/docs/*.md "$(DESTDIR)$(docdir)/docs"
uninstall-local:
	for tool in $(bin_PROGRAMS); do rm -f "$(DESTDIR)$(completiondir)/$$tool"; done
	rm -f "$(DESTDIR)$(docdir)"/README.md "$(DESTDIR)$(docdir)"/fleet.sh \
	  "$(DESTDIR)$(docdir)"/docs/*.md

include parts/record.am
include parts/gcc.am
include parts/merge.am
include parts/bolt.am
include parts/context.am
