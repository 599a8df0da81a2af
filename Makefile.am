AM_CPPFLAGS = -I$(srcdir) $(LLVM_CPPFLAGS)
AM_CXXFLAGS = $(WARNING_CXXFLAGS) $(PRECOMPILED) -ffunction-sections -fdata-sections
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed
ARFLAGS = cr
LDADD = $(LIBRARY) $(LLVM_LIBS)

bin_PROGRAMS = \
  create_fdata \
  create_gcda \
  create_gcov \
  create_llvm_prof \
  dump_gcov \
  fdo_cc \
  fdo_optimize \
  generate_propeller_profiles \
  profile_diff \
  profile_merger \
  profile_rebase \
  profile_show \
  record_branches \
  sample_merger
# A tool has the flags of every object that it links. From the library, a linker could take such an
# object for no more than its copy of a template.
BINARY_FLAGS = tools/binary_flags.cc tools/binary_flags.h
RECORDING_FLAGS = tools/recording_flags.cc tools/recording_flags.h $(BINARY_FLAGS)
LAYOUT_FLAGS = tools/layout_flags.cc tools/layout_flags.h $(RECORDING_FLAGS)
create_fdata_SOURCES = tools/create_fdata.cc $(RECORDING_FLAGS)
create_gcda_SOURCES = tools/create_gcda.cc $(RECORDING_FLAGS)
create_gcov_SOURCES = create_gcov.cc $(RECORDING_FLAGS)
create_llvm_prof_SOURCES = create_llvm_prof.cc $(LAYOUT_FLAGS) \
  tools/llvm_profile_flags.cc tools/llvm_profile_flags.h
dump_gcov_SOURCES = tools/dump_gcov.cc
fdo_cc_SOURCES = tools/fdo_cc.cc
fdo_optimize_SOURCES = tools/fdo_optimize.cc
generate_propeller_profiles_SOURCES = tools/generate_propeller_profiles.cc $(LAYOUT_FLAGS)
profile_diff_SOURCES = tools/profile_diff.cc $(BINARY_FLAGS)
profile_merger_SOURCES = profile_merger.cc
profile_rebase_SOURCES = tools/profile_rebase.cc $(BINARY_FLAGS)
profile_show_SOURCES = tools/profile_show.cc $(BINARY_FLAGS)
record_branches_SOURCES = tools/record_branches.cc
sample_merger_SOURCES = tools/sample_merger.cc $(RECORDING_FLAGS)

libfdo_a_SOURCES = \
  addr2line.cc addr2line.h \
  profile.cc profile.h \
  profile_reader.cc profile_reader.h \
  profile_writer.cc profile_writer.h \
  sample_reader.cc sample_reader.h \
  symbol_map.cc \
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
  base/name_pattern.cc base/name_pattern.h \
  base/output_file.cc base/output_file.h \
  base/output_lock.cc base/output_lock.h \
  base/parallel.cc base/parallel.h \
  base/pipeline.h \
  base/shell_quote.h \
  base/sorted_map.h \
  base/text.cc base/text.h \
  bolt/address_translation.cc bolt/address_translation.h \
  bolt/basic_blocks.cc bolt/basic_blocks.h \
  bolt/block_counts.cc bolt/block_counts.h \
  bolt/edge_counter.cc bolt/edge_counter.h \
  bolt/fragments.cc bolt/fragments.h \
  bolt/function_shape.cc bolt/function_shape.h \
  bolt/function_table.cc bolt/function_table.h \
  bolt/place_names.cc bolt/place_names.h \
  bolt/plt.cc bolt/plt.h \
  bolt/preaggregated.cc bolt/preaggregated.h \
  code/block_flow.cc code/block_flow.h \
  code/blocks.cc code/blocks.h \
  code/counted_code.cc code/counted_code.h \
  code/disassembler.cc code/disassembler.h \
  code/execution_counts.cc code/execution_counts.h \
  code/flow_balance.cc \
  code/flow_graph.cc code/flow_graph.h \
  code/flow_paths.cc code/flow_paths.h \
  code/flow_shares.cc code/flow_shares.h \
  code/flow_solver.cc code/flow_solver.h \
  code/function_decoder.cc code/function_decoder.h \
  code/instruction.h \
  code/kernel_patches.cc code/kernel_patches.h \
  code/jump_tables.cc code/jump_tables.h \
  code/kernel_code.cc code/kernel_code.h \
  code/landing_pads.cc code/landing_pads.h \
  code/lazy_code.cc code/lazy_code.h \
  code/operation_flow.cc code/operation_flow.h \
  code/plain_estimate.cc code/plain_estimate.h \
  code/sampled_code.cc code/sampled_code.h \
  context/call_order.cc context/call_order.h \
  context/caller_walk.h \
  context/context_layout.cc context/context_layout.h \
  context/context_options.h \
  context/context_profile.cc context/context_profile.h \
  context/context_samples.h \
  context/density.cc context/density.h \
  context/flow_map.cc context/flow_map.h \
  context/inline_sizes.cc context/inline_sizes.h \
  context/line_contexts.cc context/line_contexts.h \
  context/pre_inliner.cc context/pre_inliner.h \
  context/probe_counts.cc context/probe_counts.h \
  context/tail_calls.cc context/tail_calls.h \
  context/unsymbolized.cc context/unsymbolized.h \
  context/unwinder.cc context/unwinder.h \
  convert/llvm_contexts.cc convert/llvm_contexts.h \
  convert/probe_coverage.cc convert/probe_coverage.h \
  convert/gcda_files.cc convert/gcda_files.h \
  convert/sampled_binary.cc convert/sampled_binary.h \
  convert/shared_code.cc convert/shared_code.h \
  convert/to_bolt.cc convert/to_bolt.h \
  convert/to_gcda.cc convert/to_gcda.h \
  convert/to_gcov.cc convert/to_gcov.h \
  convert/to_graphs.cc convert/to_graphs.h \
  convert/to_layout.cc convert/to_layout.h \
  convert/to_llvm.cc convert/to_llvm.h \
  formats/bolt_yaml.h \
  formats/bolt_yaml_reader.cc \
  formats/bolt_yaml_writer.cc \
  formats/fdata.cc formats/fdata.h \
  formats/gcda.cc formats/gcda.h \
  formats/gcno.cc formats/gcno.h \
  formats/gcov_dump.cc formats/gcov_dump.h \
  formats/gcov_format.cc formats/gcov_format.h \
  formats/gcov_reader.cc formats/gcov_reader.h \
  formats/gcov_writer.cc formats/gcov_writer.h \
  formats/gimple_dump.cc formats/gimple_dump.h \
  formats/graph_trailer.cc formats/graph_trailer.h \
  formats/packed.cc formats/packed.h \
  formats/unit_record.cc formats/unit_record.h \
  formats/layout_files.cc formats/layout_files.h \
  formats/llvm_binary_reader.cc \
  formats/llvm_binary_writer.cc \
  formats/llvm_instrumented.cc formats/llvm_instrumented.h \
  formats/llvm_instrumented_layout.cc formats/llvm_instrumented_layout.h \
  formats/llvm_sample_reader.h \
  formats/llvm_sample_writer.cc formats/llvm_sample_writer.h \
  formats/llvm_text_reader.cc \
  formats/llvm_text_writer.cc \
  formats/profile_format.cc formats/profile_format.h \
  gcc/bootstrap.cc gcc/bootstrap.h \
  gcc/counters/combined_tests.cc gcc/counters/combined_tests.h \
  gcc/counters/compiler_flags.h \
  gcc/counters/conservation.cc gcc/counters/conservation.h \
  gcc/counters/contributions.cc gcc/counters/contributions.h \
  gcc/counters/estimates.cc gcc/counters/estimates.h \
  gcc/counters/frames.cc gcc/counters/frames.h \
  gcc/counters/function_matcher.cc gcc/counters/function_matcher.h \
  gcc/counters/landmarks.cc gcc/counters/landmarks.h \
  gcc/counters/line_matcher.cc gcc/counters/line_matcher.h \
  gcc/counters/linked_object.cc gcc/counters/linked_object.h \
  gcc/counters/notes_files.cc gcc/counters/notes_files.h \
  gcc/counters/notes_index.cc gcc/counters/notes_index.h \
  gcc/counters/object_graphs.cc gcc/counters/object_graphs.h \
  gcc/counters/own_notes.cc gcc/counters/own_notes.h \
  gcc/counters/path_matcher.cc gcc/counters/path_matcher.h \
  gcc/counters/routes.cc gcc/counters/routes.h \
  gcc/counters/statement_graph.cc gcc/counters/statement_graph.h \
  gcc/counters/value_matcher.cc gcc/counters/value_matcher.h \
  gcc/dialect.cc gcc/dialect.h \
  gcc/fit.cc gcc/fit.h \
  gcc/inlining.cc gcc/inlining.h \
  gcc/lines.cc gcc/lines.h \
  gcc/modules.cc gcc/modules.h \
  gcc/source_files.cc gcc/source_files.h \
  gcc/statement_counts.cc gcc/statement_counts.h \
  gcc/unseen_runs.cc gcc/unseen_runs.h \
  launch/clang_job.cc \
  launch/command.cc launch/command.h \
  launch/elf_sections.cc launch/elf_sections.h \
  launch/gcc_job.cc \
  launch/gimple_shape.cc launch/gimple_shape.h \
  launch/intercepted.cc launch/intercepted.h \
  launch/ir_shape.cc launch/ir_shape.h \
  launch/job.cc launch/job.h \
  launch/late_file.cc launch/late_file.h \
  launch/launch.cc launch/launch.h \
  launch/launch_profile.cc launch/launch_profile.h \
  launch/link_report.cc launch/link_report.h \
  launch/process.cc launch/process.h \
  launch/rebuilding.cc launch/rebuilding.h \
  launch/shape_builder.cc launch/shape_builder.h \
  layout/block_map.cc layout/block_map.h \
  layout/block_order.cc layout/block_order.h \
  layout/function_order.cc layout/function_order.h \
  layout/namesakes.cc layout/namesakes.h \
  layout/order_checks.cc layout/order_checks.h \
  merge/merge_profiles.cc merge/merge_profiles.h \
  merge/shape.cc \
  merge/weighted_input.cc merge/weighted_input.h \
  model/block_profile.cc model/block_profile.h \
  model/branch_profile.cc model/branch_profile.h \
  model/counting_policy.cc model/counting_policy.h \
  model/function_cursor.h \
  model/graph_profile.cc model/graph_profile.h \
  model/instance_tree.h \
  model/labels.h \
  model/merge.cc model/merge.h \
  model/name.cc model/name.h \
  model/overlap.cc model/overlap.h \
  model/profile_view.cc model/profile_view.h \
  model/ranking.cc model/ranking.h \
  model/rename.cc model/rename.h \
  model/scale.h \
  model/source_profile.h \
  model/summary.cc model/summary.h \
  model/trim.cc model/trim.h \
  model/values.h \
  model/versions.cc model/versions.h \
  model/walk.h \
  optimize/at_once.cc optimize/at_once.h \
  optimize/build_tree.cc optimize/build_tree.h \
  optimize/check.cc \
  optimize/dry_run.cc \
  optimize/line_profile.cc optimize/line_profile.h \
  optimize/method.h \
  optimize/method_bolt.cc \
  optimize/method_gcc.cc \
  optimize/method_linker.cc \
  optimize/method_llvm.cc \
  optimize/methods.cc \
  optimize/optimize.cc optimize/optimize.h \
  optimize/project.cc optimize/project.h \
  optimize/proof.cc optimize/proof.h \
  optimize/race.cc optimize/race.h \
  optimize/recipe.cc optimize/recipe.h \
  optimize/remarks.cc optimize/remarks.h \
  optimize/report.cc optimize/report.h \
  optimize/results.cc optimize/results.h \
  optimize/shell.cc optimize/shell.h \
  optimize/speedup.cc optimize/speedup.h \
  optimize/toolchain.cc optimize/toolchain.h \
  optimize/training.cc optimize/training.h \
  optimize/workspace.cc optimize/workspace.h \
  perf/address_maps.cc perf/address_maps.h \
  perf/address_spaces.cc perf/address_spaces.h \
  perf/binary_match.cc perf/binary_match.h \
  perf/census.cc perf/census.h \
  perf/compressed_stream.cc perf/compressed_stream.h \
  perf/counting_pass.cc perf/counting_pass.h \
  perf/deferred_chains.cc perf/deferred_chains.h \
  perf/event_choice.cc perf/event_choice.h \
  perf/index_builder.cc perf/index_builder.h \
  perf/kernel_checks.cc perf/kernel_checks.h \
  perf/object_names.h \
  perf/open_recording.cc perf/open_recording.h \
  perf/perf_data_reader.cc perf/perf_data_reader.h \
  perf/perf_data_writer.cc perf/perf_data_writer.h \
  perf/perf_header.cc perf/perf_header.h \
  perf/perf_records.cc perf/perf_records.h \
  perf/perf_script.cc perf/perf_script.h \
  perf/perf_script_frames.cc perf/perf_script_frames.h \
  perf/perf_script_lines.cc perf/perf_script_lines.h \
  perf/perf_script_samples.cc perf/perf_script_samples.h \
  perf/perf_script_words.cc perf/perf_script_words.h \
  perf/record_scan.cc perf/record_scan.h \
  perf/recording.cc perf/recording.h \
  perf/recording_counter.cc perf/recording_counter.h \
  perf/sample_translator.cc perf/sample_translator.h \
  rebase/alignment.cc rebase/alignment.h \
  rebase/build_match.cc rebase/build_match.h \
  rebase/block_pairs.cc rebase/block_pairs.h \
  rebase/graph_counts.cc rebase/graph_counts.h \
  rebase/unit_counts.cc rebase/unit_counts.h \
  rebase/copy_flow.cc rebase/copy_flow.h \
  rebase/correspondence.cc rebase/correspondence.h \
  rebase/count_mover.cc rebase/count_mover.h \
  rebase/line_match.cc \
  rebase/line_shift.cc rebase/line_shift.h \
  rebase/new_code.cc rebase/new_code.h \
  rebase/outline.cc rebase/outline.h \
  rebase/outline_file.cc rebase/outline_file.h \
  rebase/outliner.cc rebase/outliner.h \
  rebase/place_map.cc rebase/place_map.h \
  rebase/placed_code.cc rebase/placed_code.h \
  rebase/rebase.cc rebase/rebase.h \
  rebase/respelling.cc rebase/respelling.h \
  perf/spe_advice.cc perf/spe_advice.h \
  perf/spe_counter.cc perf/spe_counter.h \
  perf/spe_packets.cc perf/spe_packets.h \
  perf/spe_processes.cc perf/spe_processes.h \
  perf/spe_recording.cc perf/spe_recording.h \
  perf/stack_vectors.cc perf/stack_vectors.h \
  record/perf_advice.cc record/perf_advice.h \
  record/recorder.h \
  report/comparison_report.cc report/comparison_report.h \
  report/disassembly.cc report/disassembly.h \
  report/json_text.h \
  report/names.cc report/names.h \
  report/profile_html.cc report/profile_html.h \
  report/profile_json.cc \
  report/profile_report.cc report/profile_report.h \
  report/profile_text.cc \
  report/rebase_report.cc report/rebase_report.h \
  report/recording_report.cc report/recording_report.h \
  report/source_excerpts.cc report/source_excerpts.h \
  report/table.h \
  samples/code_space.cc samples/code_space.h \
  samples/context_tree.cc samples/context_tree.h \
  samples/count_table.cc samples/count_table.h \
  samples/first_runs.cc samples/first_runs.h \
  samples/flat_counter.cc samples/flat_counter.h \
  samples/no_samples.h \
  samples/read_options.h \
  samples/sample.h \
  samples/operation_counts.cc samples/operation_counts.h \
  samples/sample_counts.cc samples/sample_counts.h \
  samples/sample_tally.cc samples/sample_tally.h \
  samples/text_samples.cc samples/text_samples.h \
  samples/trace_counts.h \
  samples/weighted_sum.cc samples/weighted_sum.h \
  symbolize/architecture.h \
  symbolize/binary.cc symbolize/binary.h \
  symbolize/compressed_section.cc symbolize/compressed_section.h \
  symbolize/debug_files.cc symbolize/debug_files.h \
  symbolize/declarations.cc symbolize/declarations.h \
  symbolize/dwarf_reader.cc symbolize/dwarf_reader.h \
  symbolize/dwarf_sections.cc symbolize/dwarf_sections.h \
  symbolize/elf_file.cc symbolize/elf_file.h \
  symbolize/entry_ranges.cc symbolize/entry_ranges.h \
  symbolize/entry_scopes.cc symbolize/entry_scopes.h \
  symbolize/function.h \
  symbolize/function_finder.cc symbolize/function_finder.h \
  symbolize/inflater.cc symbolize/inflater.h \
  symbolize/line_program.cc symbolize/line_program.h \
  symbolize/line_table.cc symbolize/line_table.h \
  symbolize/live_code.h \
  symbolize/module_layout.cc symbolize/module_layout.h \
  symbolize/pseudo_probes.cc symbolize/pseudo_probes.h \
  symbolize/source_function.h \
  symbolize/source_map.h \
  symbolize/symbol_map.h \
  symbolize/symbol_names.cc symbolize/symbol_names.h \
  symbolize/unit_decoder.cc symbolize/unit_decoder.h \
  symbolize/unit_entries.cc symbolize/unit_entries.h \
  symbolize/unit_index.cc symbolize/unit_index.h \
  symbolize/unit_names.cc symbolize/unit_names.h \
  tools/command_line.cc tools/command_line.h

if RECORDER
libfdo_a_SOURCES += \
  record/exact/every_branch.cc record/exact/every_branch.h \
  record/exact/restartable_sequence.cc record/exact/restartable_sequence.h \
  record/exact/signal_shield.cc record/exact/signal_shield.h \
  record/exact/stack_chain.cc record/exact/stack_chain.h \
  record/log/branch_log.cc record/log/branch_log.h \
  record/log/call_stack.h \
  record/log/mapped_build_id.cc record/log/mapped_build_id.h \
  record/log/seen_values.cc record/log/seen_values.h \
  record/log/taken_branch.h \
  record/process/clock.h \
  record/process/front.cc record/process/front.h \
  record/process/memory.cc record/process/memory.h \
  record/process/proc.cc record/process/proc.h \
  record/process/program.cc record/process/program.h \
  record/process/service.cc record/process/service.h \
  record/process/stop_timer.cc record/process/stop_timer.h \
  record/process/target.h \
  record/process/tracee.h \
  record/process/tracing_thread.cc record/process/tracing_thread.h \
  record/recorder.cc \
  record/sampling/budget.cc record/sampling/budget.h \
  record/sampling/burst.cc record/sampling/burst.h \
  record/sampling/bystanders.cc record/sampling/bystanders.h \
  record/sampling/hold.cc record/sampling/hold.h \
  record/sampling/roster.cc record/sampling/roster.h \
  record/sampling/sampler.cc record/sampling/sampler.h \
  record/sampling/speed_estimator.cc record/sampling/speed_estimator.h \
  record/sampling/speedometer.cc record/sampling/speedometer.h \
  record/sampling/stack_pool.cc record/sampling/stack_pool.h \
  record/sampling/visit.cc record/sampling/visit.h \
  record/sampling/work_meter.cc record/sampling/work_meter.h \
  record/x86/anonymous_memory.h \
  record/x86/decoder.cc record/x86/decoder.h \
  record/x86/emulator.cc record/x86/emulator.h \
  record/x86/gather_instruction.cc record/x86/gather_instruction.h \
  record/x86/interrupted_call.cc record/x86/interrupted_call.h \
  record/x86/machine.cc record/x86/machine.h \
  record/x86/next_instruction.h \
  record/x86/registers.h \
  record/x86/shadow_memory.cc record/x86/shadow_memory.h \
  record/x86/string_instruction.cc record/x86/string_instruction.h \
  record/x86/system_calls.cc record/x86/system_calls.h \
  record/x86/translator.cc record/x86/translator.h \
  record/x86/value_sites.cc record/x86/value_sites.h \
  record/x86/waking_harm.cc record/x86/waking_harm.h
else
libfdo_a_SOURCES += record/unsupported_architecture.cc
endif

# The HTML page, with its style and scripts in place of the @include lines, becomes a string literal.
PAGE_FILES = report/page/flame.js report/page/function.js report/page/list.js \
  report/page/names.js report/page/navigation.js report/page/page.css report/page/page.html \
  report/page/profile.js report/page/widgets.js
BUILT_SOURCES = report/page.inc
CLEANFILES = report/page.inc
report/profile_html.$(OBJEXT): report/page.inc
report/page.inc: $(PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) report && $(AWK) -v from=$(srcdir)/report/page/ \
	  'BEGIN { printf "R\"page(" } END { print ")page\"" } $$1 != "@include" { print; next } \
	   { while ((getline line <(from $$2)) > 0) print line }' \
	  $(srcdir)/report/page/page.html >$@.new && mv $@.new $@

# fdo_optimize preloads this into other programs, so it gets none of the build's flags or sanitizers.
interceptdir = $(bindir)/../lib/fdo-tools
intercept_DATA = fdo_intercept.so
CLEANFILES += fdo_intercept.so
EXTRA_fdo_optimize_DEPENDENCIES = fdo_intercept.so fdo_cc$(EXEEXT)
fdo_intercept.so: tools/fdo_intercept.cc
	$(AM_V_CXXLD)$(CXX) -std=c++20 -O2 -fno-exceptions -fno-sanitize=all -fPIC -shared \
	  -Wl,--as-needed $(srcdir)/tools/fdo_intercept.cc -o $@

cmakedir = $(datadir)/cmake/FdoTools
dist_cmake_DATA = cmake/FdoToolsConfig.cmake
dist_doc_DATA = NEWS README.md scripts/fleet.sh

EXTRA_DIST = bench docs $(PAGE_FILES) scripts testdata \
  tools/fdo_intercept.cc tests/browser tests/programs tests/spe $(SCRIPT_TESTS) \
  tests/contexts_lib.sh tests/fit_lib.sh tests/known_counts.sh tests/large_inputs.sh \
  tests/launch_lib.sh tests/layout_lib.sh \
  tests/lib.sh tests/optimize_lib.sh tests/rebase_lib.sh tests/record_lib.sh tests/trace.sh

# Tests. Scripts find the tools in the current directory, which is the top of the build.
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export LLVM_BINDIR='$(LLVM_BINDIR)';
TESTS = unit_tests $(SCRIPT_TESTS)
SCRIPT_TESTS = \
  tests/aarch64.sh \
  tests/binary_kinds.sh \
  tests/bolt.sh \
  tests/bolt_odd_code.sh \
  tests/bolt_yaml.sh \
  tests/contexts.sh \
  tests/copies.sh \
  tests/disassembly.sh \
  tests/flags.sh \
  tests/fit.sh \
  tests/fleet.sh \
  tests/features.sh \
  tests/gate.sh \
  tests/gcc_commands.sh \
  tests/gcc_counts.sh \
  tests/gcc_misreadings.sh \
  tests/gcov3.sh \
  tests/gcda_builds.sh \
  tests/gcda_counts.sh \
  tests/gcda_generated.sh \
  tests/gcda_objects.sh \
  tests/gcov_modules.sh \
  tests/growth.sh \
  tests/inspect.sh \
  tests/install.sh \
  tests/kernel.sh \
  tests/kernel_patches.sh \
  tests/launch_commands.sh \
  tests/launch_counts.sh \
  tests/launch_cpp.sh \
  tests/launch_projects.sh \
  tests/layout_order.sh \
  tests/layout_propeller.sh \
  tests/llvm_output.sh \
  tests/loose_text.sh \
  tests/merge_fdata.sh \
  tests/merge_gcov.sh \
  tests/merge_instrumented.sh \
  tests/merge_llvm.sh \
  tests/optimize.sh \
  tests/optimize_at_once.sh \
  tests/optimize_check.sh \
  tests/optimize_projects.sh \
  tests/optimize_recipes.sh \
  tests/optimize_verdict.sh \
  tests/page.sh \
  tests/mixed_units.sh \
  tests/nothing_lost.sh \
  tests/old_files.sh \
  tests/perf_script.sh \
  tests/real_perf.sh \
  tests/rebase.sh \
  tests/record_attach.sh \
  tests/record_behaviour.sh \
  tests/record_control.sh \
  tests/record_counts.sh \
  tests/record_unseen.sh \
  tests/record_weights.sh \
  tests/recording_kinds.sh \
  tests/refusals.sh \
  tests/spe.sh \
  tests/values.sh

check_PROGRAMS = reshape_recording unit_tests write_recording
reshape_recording_SOURCES = \
  tests/reshape/reshape_recording.cc \
  tests/reshape/synthetic_perf.cc tests/reshape/synthetic_perf.h
check_PROGRAMS += compare_counters
compare_counters_SOURCES = bench/quality/compare_counters.cc
check_PROGRAMS += speed_floor
speed_floor_SOURCES = bench/floor.cc
write_recording_SOURCES = tests/write_recording.cc
test-programs: $(bin_PROGRAMS) $(check_PROGRAMS)
.PHONY: test-programs
unit_tests_LDADD = $(UNIT_TESTS_OBJECT) $(LDADD) -lgtest_main -lgtest
if UNITY
UNIT_TESTS_OBJECT = unity/tests.o
unit_tests_SOURCES =
else
unit_tests_SOURCES = $(UNIT_TESTS)
endif
UNIT_TESTS = \
  tests/reshape/synthetic_perf.cc tests/reshape/synthetic_perf.h \
  tests/unit/base_test.cc \
  tests/unit/bolt_test.cc \
  tests/unit/code_test.cc \
  tests/unit/compressed_section_test.cc \
  tests/unit/context_test.cc \
  tests/unit/counters_test.cc \
  tests/unit/gcc_test.cc \
  tests/unit/graphs_test.cc \
  tests/unit/line_program_test.cc \
  tests/unit/merge_test.cc \
  tests/unit/model_test.cc \
  tests/unit/optimize_test.cc \
  tests/unit/samples_test.cc \
  tests/unit/spe_test.cc \
  tests/unit/unit_entries_test.cc \
  tests/unit/scratch_directory.h
if RECORDER
UNIT_TESTS += tests/unit/record_test.cc
endif

# `make precompile` halves the time of the compiles that follow it.
PRECOMPILED ?= $(if $(wildcard precompiled/standard.h.gch),-include precompiled/standard.h)
precompile: precompiled/standard.h.gch
precompiled/standard.h.gch:
	$(AM_V_GEN)$(srcdir)/scripts/precompile.sh $(@:.gch=) $(CXX) $(CXXFLAGS)
.PHONY: precompile

# With --enable-unity each folder is one translation unit, so its headers are parsed once. tools/ stays
# apart, since only the tools may have the flags of command_line.cc.
UNITY_FOLDERS = $(sort $(foreach file,$(filter-out tools/%,$(libfdo_a_SOURCES)),\
  $(if $(findstring /,$(file)),$(firstword $(subst /, ,$(file))))))
unity/%.o: $(libfdo_a_SOURCES) $(UNIT_TESTS) $(BUILT_SOURCES)
	$(AM_V_CXX)$(MKDIR_P) $(@D) && \
	  printf '#include "%s"\n' $(filter $*/%.cc,$(libfdo_a_SOURCES) $(UNIT_TESTS)) | \
	  $(CXXCOMPILE) -Wno-shadow -x c++ -c - -o $@
# Static tools inflate with another library.
unity/symbolize.o: config.h
clean-local:
	rm -rf precompiled unity

if UNITY
LIBRARY = libunity.a
noinst_LIBRARIES = libunity.a
EXTRA_LIBRARIES = libfdo.a
libunity_a_SOURCES =
libunity_a_LIBADD = $(UNITY_FOLDERS:%=unity/%.o) \
  $(filter-out $(UNITY_FOLDERS:=/%),$(libfdo_a_OBJECTS))
libunity_a_DEPENDENCIES = $(libunity_a_LIBADD)
else
LIBRARY = libfdo.a
noinst_LIBRARIES = libfdo.a
endif

# There is a fuzz target for each script of seeds. It links with libFuzzer, or else with a driver
# that replays the files it is given.
FUZZERS = $(patsubst $(srcdir)/fuzz/seeds/%.sh,fuzz_%,$(wildcard $(srcdir)/fuzz/seeds/*.sh))
EXTRA_DIST += $(FUZZERS:fuzz_%=fuzz/%.cc) fuzz/fuzz_input.h fuzz/replay_main.cc fuzz/seeds
CLEANFILES += $(FUZZERS) fuzz/*.o
if LIBFUZZER
FUZZ_FLAGS = $(LIBFUZZER_FLAG)
else
FUZZ_DRIVER = fuzz/replay_main.o
endif
fuzz/%.o: fuzz/%.cc fuzz/fuzz_input.h $(filter %.h,$(libfdo_a_SOURCES))
	$(AM_V_CXX)$(MKDIR_P) $(@D) && $(CXXCOMPILE) -c $< -o $@
$(FUZZERS): fuzz_%: fuzz/%.o $(FUZZ_DRIVER) $(LIBRARY)
	$(AM_V_CXXLD)$(CXXLINK) $< $(FUZZ_DRIVER) $(LDADD) $(FUZZ_FLAGS) $(LIBS)
fuzzers: $(FUZZERS)
.PHONY: fuzzers

# Man pages come from --help, so the two cannot disagree. A cross build cannot run its tools.
if NATIVE
man1_MANS = $(bin_PROGRAMS:=.1)
CLEANFILES += $(man1_MANS)
$(man1_MANS): %.1: % scripts/help-to-man.awk
	$(AM_V_GEN)help=$$(./$* --help) && printf '%s\n' "$$help" | \
	  $(AWK) -v tool=$* -v version=$(VERSION) -f $(srcdir)/scripts/help-to-man.awk >$@
endif

completiondir = $(datadir)/bash-completion/completions
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(completiondir)" "$(DESTDIR)$(docdir)/docs"
	for tool in $(bin_PROGRAMS); do \
	  $(INSTALL_DATA) $(srcdir)/scripts/completion.bash "$(DESTDIR)$(completiondir)/$$tool" || exit; \
	done
	$(INSTALL_DATA) $(srcdir)/docs/*.md "$(DESTDIR)$(docdir)/docs"
uninstall-local:
	for tool in $(bin_PROGRAMS); do rm -f "$(DESTDIR)$(completiondir)/$$tool"; done
	rm -f "$(DESTDIR)$(docdir)"/docs/*.md
