// Writes a perf.data from lines on standard input, for what no machine at hand can record.
//
//   map PID START LENGTH OFFSET PATH [BUILD_ID]    PID is "kernel" or a number
//   move BEGIN END NEW_BEGIN                       shifts those addresses in the samples below
//   sample IP [FROM/TO[/M]]...                     newest branch first; M if mispredicted
//   chain [RETURN]...                              the callers in the samples below, innermost
//   first trace PROGRAM LOG                              every branch of a run, from QEMU's log
//
// Numbers are hexadecimal, and samples are of process 1. tests/trace.sh makes the log.

#include <algorithm>
#include <iostream>

#include "base/line_reader.h"
#include "base/mapped_file.h"
#include "code/disassembler.h"
#include "perf/perf_data_writer.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

constexpr uint32_t kPid = 1;

uint64_t Number(std::string_view word) { return ParseHex(word).value(); }

// LLVM takes x86's lock prefix for an instruction, and the CPU does not.
size_t SizeOf(std::string_view code, const Disassembler& disassembler) {
  const size_t size = disassembler.Decode(code, 0).size;
  return size == 1 && code[0] == '\xf0' ? 1 + disassembler.Decode(code.substr(1), 0).size : size;
}

class Script {
 public:
  Script(const std::string& path, bool call_chains) : writer_(path, {.call_chains = call_chains}) {}

  void Run(const MappedFile& input) {
    LineReader lines(input.bytes(), input.path());
    while (std::optional<std::string_view> line = lines.Next()) {
      const auto word = [&] { return std::string(TakeWord(*line)); };
      const std::string command = word();
      if (command == "map") {
        const std::string pid = word();
        writer_.AddMapping(pid == "kernel" ? kKernelPid : Number(pid),
                           {Number(word()), Number(word()), Number(word()), word(), word()});
      } else if (command == "move") {
        moves_.push_back({{Number(word()), Number(word())}, Number(word())});
      } else if (command == "chain") {
        callers_.clear();
        while (!line->empty()) callers_.push_back(Number(word()));
      } else if (command == "sample") {
        ParseSample(*line);
      } else if (command == "trace") {
        const ElfFile program(word());
        Trace(program, MappedFile(word()));
      } else {
        lines.FailHere("unknown command ", Quote(command));
      }
    }
    writer_.Finish();
  }

 private:
  struct Move {
    AddressRange from;
    RuntimeAddress to;
  };

  RuntimeAddress Moved(RuntimeAddress address) const {
    for (const Move& move : moves_) {
      if (move.from.Contains(address)) return address - move.from.begin + move.to;
    }
    return address;
  }

  void AddSample(RuntimeAddress ip, std::vector<RawBranch> branches) {
    for (RawBranch& branch : branches)
      branch = {Moved(branch.from), Moved(branch.to), branch.flags};
    PerfDataWriter::Sample sample{kPid, 0, Moved(ip), std::move(branches), {Moved(ip)}};
    for (const RuntimeAddress caller : callers_) sample.call_chain.push_back(Moved(caller));
    writer_.AddSample(sample);
  }

  void ParseSample(std::string_view words) {
    const RuntimeAddress ip = Number(TakeWord(words));
    std::vector<RawBranch> branches;
    while (!words.empty()) {
      const std::vector<std::string_view> fields = Split(TakeWord(words), '/');
      const uint64_t flags = fields.back() == "M" ? RawBranch::kMispredicted : 0;
      branches.push_back({Number(fields.at(0)), Number(fields.at(1)), flags});
    }
    AddSample(ip, std::move(branches));
  }

  // Maps the program where QEMU put it, and returns how far that is from its own addresses.
  uint64_t MapProgram(const ElfFile& program, std::string_view log) {
    log.remove_prefix(log.find("start_code"));
    TakeWord(log);
    const auto code = std::ranges::find_if(program.segments(), &ElfSegment::executable);
    const uint64_t bias = Number(TakeWord(log)) - code->addresses.begin;
    for (const ElfSegment& segment : program.segments()) {
      if (!segment.executable) continue;
      const uint64_t in_page = segment.offset % 4096;
      writer_.AddMapping(
          kPid, {segment.addresses.begin + bias - in_page, segment.addresses.size() + in_page,
                 segment.offset - in_page, program.path(), program.build_id()});
    }
    return bias;
  }

  // A stack ends where control leaves the program if it can, so that no range is lost between two.
  void Trace(const ElfFile& program, const MappedFile& log) {
    constexpr size_t kShortestStack = 40;  // perf2bolt distrusts stacks of exactly 32.
    constexpr size_t kLongestStack = 1000;
    const uint64_t bias = MapProgram(program, log.bytes());
    const Disassembler disassembler(program.architecture());
    std::vector<RawBranch> stack;
    const auto flush = [&] {
      std::ranges::reverse(stack);
      if (!stack.empty()) AddSample(stack[stack.size() / 2].from, stack);
      stack.clear();
    };
    RuntimeAddress last = 0;
    RuntimeAddress next = 0;  // Zero while outside the program.
    for (const std::string_view line : Split(log.bytes(), '\n')) {
      if (!line.starts_with("Trace")) continue;
      const RuntimeAddress pc = Number(Split(line, '/').at(1));
      const bool inside = program.OffsetOf(pc - bias).has_value();
      if (last != 0 && pc != next && (inside || next != 0)) stack.push_back({last, pc, 0});
      if (stack.size() >= (inside ? kLongestStack : kShortestStack)) flush();
      last = pc;
      next = inside ? pc + SizeOf(program.BytesAt({pc - bias, kExternalAddress}), disassembler) : 0;
    }
    flush();
  }

  PerfDataWriter writer_;
  std::vector<Move> moves_;
  std::vector<RuntimeAddress> callers_;
};

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  try {
    if (argc != 2) fdo::Fail("usage: write_recording OUT <LINES");
    const fdo::MappedFile input("-");
    fdo::Script(argv[1], input.bytes().find("\nchain ") != std::string_view::npos).Run(input);
  } catch (const std::exception& error) {
    std::cerr << "write_recording: " << error.what() << '\n';
    return 1;
  }
}
