// A QEMU plugin that samples a static AArch64 program as Arm SPE would, and writes the perf.data of
// `perf record -e arm_spe//u`. It shares no code with the tools. The program has one thread.
//
//   cc -O2 -shared -fPIC emulator.c -o emulator.so
//   qemu-aarch64 -plugin ./emulator.so,binary=$PWD/app,out=perf.data[,OPTION=N...] ./app
//
//   exact=FILE    also write every range and branch that ran, as text samples
//   period=N      operations between samples, plus a random jitter; 1 samples them all
//   filter=0      keep operations other than branches too
//   previous=1    give the previous branch target
//   context=1     give the thread in each record
//   timestamps=0  give no time
//   switches=0    leave out perf's context switch records
//   per_thread=1  fill a buffer for each thread, not for each CPU
//   rival=1       let another program take turns at the same addresses
//   decoded=1     write the samples of `perf inject --itrace=i1il`, as of perf 6.15
//   chunk=N       bytes in a buffer; a record may go on in the next
//   copies=N      write each buffer N times, for a larger file

#include <elf.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian ships no header for QEMU's plugin interface.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb*, void (*)(unsigned, void*), int,
                                          void*);
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void*), void*);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb*);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb*);

enum { kPid = 4000, kThread = 4001, kRivalPid = 5000, kPmu = 9, kRecordSize = 64, kTurn = 997 };
enum { kNoBranch = -1, kDirect = 0, kConditional = 1, kIndirect = 2 };
enum { kRetired = 1 << 1, kNotTaken = 1 << 6, kMispredicted = 1 << 7 };
enum { kSpeId = 1, kDummyId, kDecodedId, kAttrSize = 128, kDataOffset = 1024 };

static const char *binary, *out_path, *exact_path;
static uint64_t period = 1009, filter = 1, previous, context, timestamps = 1, switches = 1,
                per_thread, rival, decoded, chunk = 1 << 20, copies = 1;

static FILE* out;
static Elf64_Phdr segment;
static uint32_t* code;
static uint64_t ticks = 1000;
// Where each buffer is in the file. Without this index, perf decodes only a queue's first.
static uint64_t *buffer_index, buffer_count;
static uint32_t cpu, pid = kPid, thread = kPid;

// Bytes.

struct Bytes {
  char data[4096 + 256];
  size_t size;
};

static void Put(struct Bytes* bytes, uint64_t value, size_t size) {
  memcpy(bytes->data + bytes->size, &value, size);
  bytes->size += size;
}

static void PutPair(struct Bytes* bytes, uint32_t first, uint32_t second) {
  Put(bytes, first | (uint64_t)second << 32, 8);
}

static void PutText(struct Bytes* bytes, const char* text) {
  for (; *text != 0; ++text) Put(bytes, *text, 1);
  Put(bytes, 0, 8 - bytes->size % 8);
}

static void PutPacket(struct Bytes* bytes, uint8_t header, uint64_t payload) {
  Put(bytes, header, 1);
  Put(bytes, payload, 1 << (header >> 4 & 3));
}

// perf's records.

// A counter of 25 MHz.
static uint64_t Nanoseconds(void) { return 5000000000 + 40 * ticks; }

static void Write(uint32_t type, uint16_t misc, const struct Bytes* body) {
  const struct perf_event_header header = {type, misc, 8 + body->size};
  fwrite(&header, 8, 1, out);
  fwrite(body->data, 1, body->size, out);
}

static void WriteTagged(uint32_t type, uint16_t misc, struct Bytes* body) {
  ++ticks;
  PutPair(body, pid, thread);
  Put(body, Nanoseconds(), 8);
  Put(body, cpu, 8);
  Put(body, kDummyId, 8);
  Write(type, misc, body);
  ++ticks;
}

static void StartProgram(uint32_t new_pid, const char* path) {
  pid = thread = new_pid;
  struct Bytes name = {0}, mapping = {0};
  PutPair(&name, pid, thread);
  PutText(&name, "app");
  WriteTagged(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &name);
  const uint64_t in_page = segment.p_vaddr % 4096;
  PutPair(&mapping, pid, thread);
  Put(&mapping, segment.p_vaddr - in_page, 8);
  Put(&mapping, segment.p_filesz + in_page, 8);
  Put(&mapping, segment.p_offset - in_page, 8);
  mapping.size += 24;
  PutPair(&mapping, 5, 2);
  PutText(&mapping, path);
  WriteTagged(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, &mapping);
}

static void WriteBeginning(void) {
  struct Bytes clock = {0}, info = {0}, fork = {0};
  Put(&clock, 10, 8);
  Put(&clock, 40 << 10, 8);
  Put(&clock, 5000000000, 8);
  clock.size += 16;
  Put(&clock, 1, 8);
  Write(79, 0, &clock);
  Put(&info, 4, 8);
  Put(&info, kPmu, 8);
  Put(&info, !per_thread, 8);
  if (!decoded) Write(70, 0, &info);
  if (rival) StartProgram(kRivalPid, "/usr/bin/rival");
  StartProgram(kPid, binary);
  PutPair(&fork, kPid, kPid);
  PutPair(&fork, kThread, kPid);
  Put(&fork, Nanoseconds(), 8);
  WriteTagged(PERF_RECORD_FORK, 0, &fork);
}

static void WriteEvent(uint32_t type, uint64_t config, uint64_t id) {
  struct perf_event_attr attr = {.type = type, .size = kAttrSize, .config = config};
  attr.sample_period = period;
  attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     PERF_SAMPLE_CPU;
  attr.exclude_kernel = attr.sample_id_all = 1;
  attr.context_switch = id == kDummyId && switches && !per_thread;
  if (id == kDecodedId) attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
  if (id == kDecodedId) attr.branch_sample_type = 1 << 17;  // The hardware index.
  struct Bytes slot = {.size = kAttrSize};
  memcpy(slot.data, &attr, PERF_ATTR_SIZE_VER2);
  Put(&slot, 104 + 8 * (id - 1), 8);
  Put(&slot, 8, 8);
  fwrite(slot.data, 1, slot.size, out);
}

static void WriteHeader(void) {
  const uint64_t end = ftell(out), slot = kAttrSize + 16;
  struct Bytes features = {0};
  Put(&features, end + 32, 8);
  Put(&features, 12, 8);
  Put(&features, end + 44, 8);
  Put(&features, 8 + 16 * buffer_count, 8);
  Put(&features, 8, 4);
  fwrite(features.data, 1, features.size, out);
  fwrite("aarch64", 1, 8, out);
  fwrite(&buffer_count, 8, 1, out);
  for (uint64_t i = 0; i < buffer_count; ++i) fwrite((uint64_t[]){buffer_index[i], 48}, 8, 2, out);
  const uint64_t header[] = {0x32454c4946524550,
                             104,
                             slot,
                             128,
                             (2 + decoded) * slot,
                             kDataOffset,
                             end - kDataOffset,
                             0,
                             0,
                             /*architecture, index*/ 1 << 6 | 1 << 18,
                             0,
                             0,
                             0,
                             kSpeId,
                             kDummyId,
                             kDecodedId};
  rewind(out);
  fwrite(header, sizeof header, 1, out);
  WriteEvent(kPmu, timestamps | filter << 32, kSpeId);
  WriteEvent(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, kDummyId);
  if (decoded) WriteEvent(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, kDecodedId);
}

// The trace.

struct Queue {
  char* data;
  uint64_t size, offset;
};
static struct Queue queues[2];

static void Flush(uint32_t index, uint64_t size) {
  struct Queue* queue = &queues[index];
  if (size == 0) return;
  for (uint64_t copy = 0; copy < copies; ++copy, queue->offset += size) {
    struct Bytes aux = {0}, header = {0}, round = {0};
    Put(&aux, queue->offset, 8);
    Put(&aux, size, 8);
    Put(&aux, 0, 8);
    WriteTagged(PERF_RECORD_AUX, 0, &aux);
    Put(&header, size, 8);
    Put(&header, queue->offset, 8);
    Put(&header, ticks, 8);
    PutPair(&header, index, !per_thread ? kPid : index == 0 ? kThread : kRivalPid);
    PutPair(&header, per_thread ? UINT32_MAX : index, 0);
    buffer_index = realloc(buffer_index, 8 * ++buffer_count);
    buffer_index[buffer_count - 1] = ftell(out);
    Write(71, 0, &header);
    fwrite(queue->data, 1, size, out);
    Write(68, 0, &round);
  }
  memmove(queue->data, queue->data + size, queue->size -= size);
}

struct Operation {
  uint64_t address, target, previous_target, events;
  int kind;
};

static void WriteDecoded(struct Operation op) {
  struct Bytes sample = {0};
  const uint64_t head[] = {kDecodedId,    op.address, pid | (uint64_t)thread << 32,
                           Nanoseconds(), cpu,        (op.kind != kNoBranch) + previous,
                           UINT64_MAX};
  for (size_t i = 0; i < sizeof head / 8; ++i) Put(&sample, head[i], 8);
  const uint64_t not_taken = op.kind == kConditional && (op.events & kNotTaken) != 0;
  const uint64_t flags = (op.events & kMispredicted ? 1 : 2) | not_taken << 33;
  const uint64_t stack[] = {op.address, op.target, flags, 0, op.previous_target, 0};
  for (size_t i = op.kind == kNoBranch ? 3 : 0; i < (previous ? 6 : 3); ++i) {
    Put(&sample, stack[i], 8);
  }
  if (op.events & kRetired) Write(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &sample);
}

static void Record(struct Operation op) {
  const uint64_t non_secure = UINT64_C(1) << 63;
  ++ticks;
  if (decoded) return WriteDecoded(op);
  struct Bytes record;
  record.size = 0;
  PutPacket(&record, 0xb0, op.address | non_secure);
  Put(&record, 0, 5);
  if (context) PutPacket(&record, 0x65, thread);
  PutPacket(&record, op.kind == kNoBranch ? 0x48 : 0x4a, op.kind == kNoBranch ? 0 : op.kind);
  PutPacket(&record, 0x52, op.events);
  PutPacket(&record, 0x99, 4 + ticks % 13);
  PutPacket(&record, 0x98, 18 + ticks % 7);
  if (op.kind != kNoBranch) PutPacket(&record, 0xb1, op.target | non_secure);
  if (previous) PutPacket(&record, 0xb4, op.previous_target | non_secure);
  while (record.size < kRecordSize - (timestamps ? 9 : 1)) Put(&record, 0, 1);
  timestamps ? PutPacket(&record, 0x71, ticks) : Put(&record, 1, 1);
  const uint32_t index = per_thread ? pid == kRivalPid : cpu;
  struct Queue* queue = &queues[index];
  memcpy(queue->data + queue->size, record.data, kRecordSize);
  if ((queue->size += kRecordSize) >= chunk) Flush(index, chunk);
}

static void SwitchTo(uint32_t new_cpu, uint32_t new_pid, uint32_t new_thread) {
  struct Bytes leaving = {0}, coming = {0};
  if (switches && !per_thread)
    WriteTagged(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, &leaving);
  cpu = new_cpu, pid = new_pid, thread = new_thread;
  if (switches && !per_thread) WriteTagged(PERF_RECORD_SWITCH, 0, &coming);
}

static uint64_t Random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 33;
}

static void Sample(struct Operation op) {
  static uint64_t samples;
  if (filter && op.kind == kNoBranch) return;
  if (samples++ % kTurn == 0) {
    if (rival) SwitchTo(cpu, kRivalPid, kRivalPid);
    for (int i = 0; rival && i < kTurn; ++i) Record(op);
    SwitchTo(samples / kTurn / 3 % 2, kPid, kThread);
  }
  Record(op);
  // The core also samples operations on a path that it then abandons.
  op.events &= ~kRetired;
  if (op.events & kMispredicted) Record(op);
}

// Exact counts of each run from a branch's target to the next taken branch.

struct Run {
  uint64_t first, last, target, count;
};
enum { kRunSlots = 1 << 18 };
static struct Run runs[kRunSlots];

static void CountRun(uint64_t first, uint64_t last, uint64_t target) {
  size_t slot = (first * 31 + last * 1009 + target) * 0x9e3779b97f4a7c15 >> 46;
  for (size_t tried = 0; tried < kRunSlots; ++tried, slot = (slot + 1) % kRunSlots) {
    struct Run* run = &runs[slot];
    if (run->count == 0) *run = (struct Run){first, last, target, 0};
    if (run->first == first && run->last == last && run->target == target)
      return (void)++run->count;
  }
  abort();
}

static void WriteExact(void) {
  FILE* file = fopen(exact_path, "w");
  if (file == NULL) abort();
  const uint64_t bias = segment.p_vaddr - segment.p_offset;
  size_t used = 0;
  for (size_t i = 0; i < kRunSlots; ++i) {
    if (runs[i].count != 0) runs[used++] = runs[i];
  }
  fprintf(file, "%zu\n", used);
  for (const struct Run* run = runs; run < runs + used; ++run) {
    fprintf(file, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n", run->first - bias, run->last - bias,
            run->count);
  }
  fprintf(file, "0\n%zu\n", used);
  for (const struct Run* run = runs; run < runs + used; ++run) {
    fprintf(file, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n", run->last - bias, run->target - bias,
            run->count);
  }
  fclose(file);
}

// The program.

struct Block {
  uint64_t first, last;
  int kind;  // Of its last instruction; QEMU ends a block at every branch.
  int was_taken;
};

static int KindAt(uint64_t address) {
  if (address - segment.p_vaddr >= segment.p_filesz) return kNoBranch;
  const uint32_t word = code[(address - segment.p_vaddr) / 4];
  if ((word & 0x7c000000) == 0x14000000) return kDirect;
  if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) return kConditional;
  return (word & 0xfe000000) == 0xd6000000 ? kIndirect : kNoBranch;
}

// Only the start of the next block shows what the last one's branch did.
static void Execute(unsigned vcpu, void* data) {
  (void)vcpu;
  static struct Block* block;
  static uint64_t run_start, until_sample;
  struct Block* next = data;
  if (block == NULL) {
    block = next, run_start = next->first;
    return;
  }
  const int taken =
      block->kind != kNoBranch && (block->kind != kConditional || next->first != block->last + 4);
  const uint64_t size = (block->last - block->first) / 4 + 1;
  for (; until_sample < size; until_sample += period + Random() % (period < 256 ? period : 256)) {
    struct Operation op = {block->first + 4 * until_sample, next->first, run_start, kRetired,
                           kNoBranch};
    if (op.address == block->last) op.kind = block->kind;
    // Some cores set this on unconditional branches too.
    if (op.kind == kConditional ? !taken : op.kind == kDirect) op.events |= kNotTaken;
    if (op.kind == kConditional && taken != block->was_taken) op.events |= kMispredicted;
    Sample(op);
  }
  until_sample -= size;
  if (taken && exact_path != NULL) CountRun(run_start, block->last, next->first);
  if (taken) run_start = next->first;
  block->was_taken = taken;
  block = next;
}

static void Translate(uint64_t id, struct qemu_plugin_tb* translated) {
  (void)id;
  struct Block* block = calloc(1, sizeof *block);
  block->first = qemu_plugin_tb_vaddr(translated);
  block->last = block->first + 4 * (qemu_plugin_tb_n_insns(translated) - 1);
  block->kind = KindAt(block->last);
  qemu_plugin_register_vcpu_tb_exec_cb(translated, Execute, 0, block);
}

static void Finish(uint64_t id, void* data) {
  (void)id, (void)data;
  for (uint32_t i = 0; i < 2; ++i) Flush(i, queues[i].size);
  WriteHeader();
  if (fclose(out) != 0) abort();
  if (exact_path != NULL) WriteExact();
}

static int ReadCode(void) {
  FILE* file = fopen(binary, "r");
  Elf64_Ehdr header;
  if (file == NULL || fread(&header, sizeof header, 1, file) != 1) return 0;
  fseek(file, header.e_phoff, SEEK_SET);
  while (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) {
    if (fread(&segment, sizeof segment, 1, file) != 1) return 0;
  }
  code = malloc(segment.p_filesz);
  fseek(file, segment.p_offset, SEEK_SET);
  return fread(code, segment.p_filesz, 1, file) == 1 && fclose(file) == 0;
}

static int SetOption(const char* argument) {
  const struct {
    const char* name;
    uint64_t* number;
    const char** text;
  } options[] = {
      {"binary=", NULL, &binary},   {"out=", NULL, &out_path},    {"exact=", NULL, &exact_path},
      {"period=", &period},         {"filter=", &filter},         {"previous=", &previous},
      {"context=", &context},       {"timestamps=", &timestamps}, {"switches=", &switches},
      {"per_thread=", &per_thread}, {"rival=", &rival},           {"decoded=", &decoded},
      {"chunk=", &chunk},           {"copies=", &copies}};
  for (size_t i = 0; i < sizeof options / sizeof *options; ++i) {
    const size_t size = strlen(options[i].name);
    if (strncmp(argument, options[i].name, size) != 0) continue;
    if (options[i].text != NULL) *options[i].text = strdup(argument + size);
    if (options[i].number != NULL) *options[i].number = strtoull(argument + size, NULL, 0);
    return 1;
  }
  return 0;
}

int qemu_plugin_install(uint64_t id, const void* info, int argc, char** argv) {
  (void)info;
  int usable = 1;
  for (int i = 0; i < argc; ++i) usable &= SetOption(argv[i]);
  if (!usable || period == 0 || chunk < kRecordSize || binary == NULL || out_path == NULL ||
      !ReadCode() || (out = fopen(out_path, "w")) == NULL) {
    fputs("the SPE emulator needs binary=PROGRAM and out=FILE; its source has the options\n",
          stderr);
    return 1;
  }
  for (int i = 0; i < 2; ++i) queues[i].data = malloc(chunk + kRecordSize);
  fseek(out, kDataOffset, SEEK_SET);
  WriteBeginning();
  qemu_plugin_register_vcpu_tb_trans_cb(id, Translate);
  qemu_plugin_register_atexit_cb(id, Finish, NULL);
  return 0;
}
