// Looks for one trace that a recorder could leave, and prints a line for each that it finds.
// Usage: record_witness SCENARIO MILLISECONDS [ARG...]. It also ends when the file "stop" appears.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char** arguments;
static long end_time;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static int goes_on(void) { return now() < end_time && access("stop", F_OK) != 0; }

__attribute__((noipa)) unsigned long compute(long steps) {
  unsigned long x = 1;
  for (long i = 0; i < steps; i++) x = (x ^ x >> 7) * 31 + i;
  return x;
}

static void expect(const char* what, long result, long expected) {
  if (result != expected) printf("%s gave %ld, not %ld (%m)\n", what, result, expected);
}

static pthread_t start(void* (*body)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, NULL);
  return thread;
}

// A child sends this process a signal that it ignores, again and again.
static void pester(void) {
  const pid_t parent = getpid();
  if (fork() != 0) return;
  while (getppid() == parent) kill(parent, SIGWINCH), usleep(2000);
  _exit(0);
}

static void stay_on_one_processor(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

static void forbid(int call, int action) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
}

static volatile pid_t sleeper;

// What follows `label` in one of a thread's files.
static const char* thread_says(pid_t thread, const char* name, const char* label) {
  static char text[8192];
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/task/%d/%s", thread, thread, name);
  const int file = open(path, O_RDONLY), size = read(file, text, sizeof text - 1);
  close(file);
  if (size <= 0) return "";
  text[size] = 0;
  return strstr(text, label) + strlen(label);
}

static long sleeper_says(const char* name, const char* label) {
  return atol(thread_says(sleeper, name, label));
}

// Returns when it is in epoll_wait, and no sample that began before that is still under way.
static void start_sleeper(void* (*body)(void*)) {
  const long before = now();
  start(body);
  while (sleeper_says("syscall", "") != SYS_epoll_wait) usleep(1000);
  usleep(200000);
  end_time += now() - before;
}

static void* wait_for_ever(void* unused) {
  struct epoll_event event;
  sleeper = gettid();
  for (const int epoll = epoll_create1(0);;) expect("idle", epoll_wait(epoll, &event, 1, -1), 0);
  return unused;
}

static void* wait_with_timeout(void* unused) {
  struct epoll_event event;
  const int epoll = epoll_create1(0);
  while (goes_on()) expect("epoll_wait", epoll_wait(epoll, &event, 1, 50), 0);
  return unused;
}

static void* exec_again(void* unused) {
  char left[32];
  compute(clock() % 100 * 20000);
  snprintf(left, sizeof left, "%ld", end_time - now());
  execl(arguments[0], arguments[0], arguments[1], left, NULL);
  return unused;
}

static void exec_from_thread(void) {
  if (!goes_on()) return;
  for (int i = 0; i < 30; i++) start(wait_for_ever);
  start(exec_again);
  for (;;) compute(1000);
}

static volatile int timeouts_are_over;

static void* await_timeouts(void* unused) {
  wait_with_timeout(NULL);
  timeouts_are_over = 1;
  return unused;
}

// It never ends if each signal starts the other thread's timeout afresh.
static void ignored_signal(void) {
  start(await_timeouts);
  pester();  // Only now: pthread_create blocks all signals, and a blocked one is not dropped.
  while (!timeouts_are_over) compute(100000);
}

static volatile pid_t handled_by;
static void note_handler(int signal) { handled_by = gettid(); }

// The kernel gives a process's signal to its first thread, whenever that one can take it.
static void handled_signal(void) {
  signal(SIGUSR1, note_handler);
  start_sleeper(wait_for_ever);
  int ends[2];
  char byte;
  pipe(ends);
  if (fork() == 0) {
    close(ends[1]);
    while (read(ends[0], &byte, 1) == 1) usleep(3000), kill(getppid(), SIGUSR1);
    _exit(0);
  }
  while (goes_on()) {
    handled_by = 0;
    write(ends[1], "", 1);
    while (handled_by == 0) compute(1000);
    expect("the handler's thread", handled_by, getpid());
  }
}

static void* do_nothing(void* unused) { return unused; }

// Once it has made a thread, the C library has a signal that a program cannot see.
static void signal_masks(void) {
  sigset_t all, none, pending;
  sigfillset(&all);
  sigemptyset(&none);
  pthread_join(start(do_nothing), NULL);
  while (goes_on()) {
    compute(20000);
    sigprocmask(SIG_SETMASK, &all, NULL);
    compute(40000);
    sigpending(&pending);
    expect("sigpending", sigisemptyset(&pending), 1);
    sigprocmask(SIG_SETMASK, &none, NULL);
  }
}

static void wait_reports(void) {
  const pid_t child = fork();
  while (child == 0) compute(100000), getppid();
  for (int status; goes_on();) {
    usleep(2000);
    kill(child, SIGSTOP);
    expect("waiting for a stop", waitpid(child, &status, WUNTRACED), child);
    kill(child, SIGCONT);
    usleep(2000);
    expect("waiting for a continuation", waitpid(child, &status, WCONTINUED | WNOHANG), child);
  }
  kill(child, SIGKILL);
  expect("waiting for an end", wait(NULL), child);
}

enum { kLarge = 2 << 20 };
static char large[kLarge];

static int drained_socket(void) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  if (fork() == 0) {
    close(ends[1]);
    while (read(ends[0], large, 1 << 16) > 0) continue;
    _exit(0);
  }
  close(ends[0]);
  return ends[1];
}

// It dies if it is made to finish a transfer with another call than its own.
static void filtered_transfers(void) {
  const int socket = drained_socket();
  pester();
  forbid(SYS_write, SECCOMP_RET_KILL_PROCESS);
  forbid(SYS_sendto, SECCOMP_RET_KILL_PROCESS);
  struct iovec pieces[] = {{large, 700000}, {large + 700000, kLarge - 700000}};
  while (goes_on()) {
    compute(300000);
    expect("writev", writev(socket, pieces, 2), kLarge);
    const struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 2};
    expect("sendmsg", sendmsg(socket, &message, 0), kLarge);
  }
}

static void filtered_sleeps(void) {
  pester();
  forbid(SYS_restart_syscall, SECCOMP_RET_KILL_PROCESS);
  while (goes_on()) {
    compute(50000);
    expect("usleep", usleep(500), 0);
  }
}

// Signals come from another processor, and so often that some meet a call just as it begins.
static void hail_of_signals(void) {
  const pid_t parent = getpid();
  if (fork() == 0) {
    prctl(PR_SET_TIMERSLACK, 1);
    while (getppid() == parent) {
      for (int i = 0; i < 8; i++) kill(parent, SIGWINCH);
      usleep(20);
    }
    _exit(0);
  }
  forbid(SYS_restart_syscall, SECCOMP_RET_KILL_PROCESS);
  while (goes_on()) {
    for (int i = 0; i < 20; i++) expect("usleep", usleep(1), 0);
  }
}

static void copies(void) {
  const int from = open(".", O_TMPFILE | O_RDWR, 0600), to = open(".", O_TMPFILE | O_RDWR, 0600);
  const int socket = drained_socket();
  write(from, large, kLarge);
  while (goes_on()) {
    off_t in = 0, out = 0, sent = 0;
    compute(300000);
    expect("copy_file_range", copy_file_range(from, &in, to, &out, kLarge, 0), kLarge);
    expect("sendfile", sendfile(socket, from, &sent, kLarge), kLarge);
  }
}

// Without a timer, a thread is sampled only once it is known to spend time in its own code.
static void prove_busy(void) {
  const long before = now();
  compute(20000000);
  end_time += now() - before;
}

static void splices(void) {
  prove_busy();
  enum { kSize = 1 << 20 };
  const int socket = drained_socket();
  int ends[2];
  pipe(ends);
  fcntl(ends[1], F_SETPIPE_SZ, kSize);
  const int size = fcntl(ends[1], F_GETPIPE_SZ);
  while (goes_on()) {
    write(ends[1], large, size);
    compute(200000);
    long left = size - splice(ends[0], NULL, socket, NULL, kLarge, 0);
    expect("what splice left", left, 0);
    while (left > 0) left -= read(ends[0], large, left);
  }
}

// The child sends batches, and its parent receives and checks them.
static void batches_of(int type, int size) {
  enum { kMessages = 16 };
  prove_busy();
  int ends[2];
  socketpair(AF_UNIX, type, 0, ends);
  const int sends = fork() == 0;
  close(ends[sends]);
  struct iovec pieces[kMessages][2];
  struct mmsghdr batch[kMessages] = {};
  for (int i = 0; i < kMessages; i++) {
    pieces[i][0] = (struct iovec){large + i * size, 1000};
    pieces[i][1] = (struct iovec){large + i * size + 1000, size - 1000};
    batch[i].msg_hdr = (struct msghdr){.msg_iov = pieces[i], .msg_iovlen = 2};
  }
  for (char round = 0; !sends || goes_on(); round++) {
    compute(100000);
    for (int i = 0; sends && i < kMessages * size; i += 500) large[i] = round + i / 500;
    const int count = sends ? sendmmsg(ends[0], batch, kMessages, 0)
                            : recvmmsg(ends[1], batch, kMessages, MSG_WAITALL, NULL);
    if (batch[0].msg_len == 0) break;
    expect(sends ? "sendmmsg" : "recvmmsg", count, kMessages);
    int wrong = 0;
    for (int i = 0; i < count; i++) wrong += batch[i].msg_len != size;
    for (int i = 0; i < kMessages * size; i += 500) wrong += large[i] != (char)(round + i / 500);
    expect("the number of wrong lengths and bytes", wrong, 0);
  }
}
static void packet_batches(void) { batches_of(SOCK_SEQPACKET, 40000); }
static void stream_batches(void) { batches_of(SOCK_STREAM, 100000); }

// Leaves out the time for which this thread has waited for a processor.
static long now_less_waiting(void) {
  long running, waiting;
  FILE* file = fopen("/proc/thread-self/schedstat", "r");
  fscanf(file, "%ld %ld", &running, &waiting);
  const long result = now() - waiting / 1000000;
  fclose(file);
  return result;
}

// Its timeouts pass while a child has the processor, so it counts as running but is in the call.
static void late_wakings(void) {
  stay_on_one_processor();
  const int zero = open("/dev/zero", O_RDONLY);
  const pid_t parent = getpid();
  if (fork() == 0) {
    while (getppid() == parent) read(zero, large, kLarge);  // In the kernel, it draws no samples.
    _exit(0);
  }
  prove_busy();
  sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});  // Waking, it waits for its turn.
  nice(8);
  int afresh = 0;
  for (int i = 0; i < 12; i++) {
    const long before = now_less_waiting();
    poll(NULL, 0, 100);
    afresh += now_less_waiting() - before >= 198;
  }
  if (afresh > 1) printf("%d waits began afresh\n", afresh);
}

enum { kStalls = 6 };
static volatile struct {
  int is_on_its_way, stalls;
}* shared;

static char state_of(pid_t thread) { return *thread_says(thread, "status", "\nState:\t"); }

// Holds up the tracer in the middle of a pause, as an overloaded machine does. Meanwhile its
// parent's alarm goes off, at a time when the parent would long have been waiting for it.
static void stall_pauses(pid_t parent) {
  while (shared->stalls < kStalls && getppid() == parent) {
    usleep(200);
    const pid_t tracer = atol(thread_says(parent, "status", "\nTracerPid:"));
    if (tracer == 0 || state_of(parent) != 't') continue;
    kill(tracer, SIGSTOP);
    usleep(20000);
    if (state_of(parent) == 't' && shared->is_on_its_way) {
      usleep(150000);
      shared->is_on_its_way = 0;
      shared->stalls++;
      kill(parent, SIGALRM);
      usleep(20000);
    }
    kill(tracer, SIGCONT);
    usleep(20000);
  }
  _exit(0);
}

static volatile pid_t alarm_sender;
static void note_alarm(int signal, siginfo_t* info, void* context) { alarm_sender = info->si_pid; }

// As CPython's sendall, it does not look for a signal between its work and its blocking call.
static void alarm_before_wait(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = note_alarm, .sa_flags = SA_SIGINFO}, NULL);
  shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t parent = getpid(), child = fork();
  if (child == 0) stall_pauses(parent);
  int missed = 0;
  for (int stalls = 0; stalls < kStalls; stalls = shared->stalls) {
    shared->is_on_its_way = 1;
    compute(2000000);
    shared->is_on_its_way = 0;
    if (shared->stalls == stalls) continue;
    missed += poll(NULL, 0, 200) == 0;
    expect("the signal's sender", alarm_sender, child);
  }
  waitpid(child, NULL, 0);
  // A stall in the last microseconds of a pause comes after the tracer has looked for signals.
  if (missed > kStalls / 2) printf("%d of %d waits missed their signal\n", missed, kStalls);
}

static void* pause_for_ever(void* unused) {
  for (;;) pause();
  return unused;
}

// The kernel gives the signal to another thread, as the first one is stopped.
static void alarm_beside_thread(void) {
  for (int i = 0; i < 20; i++) start(pause_for_ever);
  usleep(100000);
  alarm_before_wait();
}

static void* wait_for_an_hour(void* unused) {
  struct epoll_event event;
  sleeper = gettid();
  expect("epoll_wait", epoll_wait(epoll_create1(0), &event, 1, 3600000), 0);
  return unused;
}

// The other thread's wait would begin afresh, unless it is never woken.
static void timed_bystander(void) {
  start_sleeper(wait_for_an_hour);
  const long sleeps = sleeper_says("status", "\nvoluntary_ctxt_switches:");
  pester();
  while (goes_on()) compute(100000);
  expect("the number of its sleeps", sleeper_says("status", "\nvoluntary_ctxt_switches:"), sleeps);
}

static void fragile_bystander(void) {
  start_sleeper(wait_for_an_hour);
  prove_busy();
  while (goes_on()) compute(100000);
}

static int inbox[2];

static void* receive_for_ever(void* unused) {
  for (char byte;;) expect("recv", recv(inbox[0], &byte, 1, 0), 1);
  return unused;
}

static void* wait_with_signals_blocked(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  return wait_with_timeout(unused);
}

// Its main thread can be sampled, as no signal could harm the others.
static void safe_bystanders(void) {
  signal(SIGUSR1, note_handler);
  socketpair(AF_UNIX, SOCK_STREAM, 0, inbox);
  start(receive_for_ever);
  start(wait_with_signals_blocked);
  prove_busy();
  while (goes_on()) compute(100000);
}

// Its limit for queued signals comes and goes, also in the middle of samples.
static void full_signal_queue(void) {
  struct rlimit usual;
  sigset_t none, io;
  getrlimit(RLIMIT_SIGPENDING, &usual);
  sigemptyset(&none);
  sigemptyset(&io);
  sigaddset(&io, SIGIO);
  pthread_join(start(do_nothing), NULL);
  for (int round = 0; goes_on(); round++) {
    setrlimit(RLIMIT_SIGPENDING, round % 2 ? &usual : &(struct rlimit){0, usual.rlim_max});
    sigprocmask(SIG_SETMASK, round % 8 < 4 ? &io : &none, NULL);
    compute(round % 64 == 0 ? 1000000 : 20000);
  }
}

static int faults;

static void* supply_pages(void* unused) {
  static char page[4096] = {7};
  for (struct uffd_msg fault; read(faults, &fault, sizeof fault) > 0;) {
    compute(100000);
    ioctl(faults, UFFDIO_COPY,
          &(struct uffdio_copy){fault.arg.pagefault.address & -4096, (long)page, 4096});
  }
  return unused;
}

static void supplied_pages(void) {
  enum { kPages = 1 << 16 };
  faults = syscall(SYS_userfaultfd, 0);
  if (faults < 0) faults = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
  if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API}) != 0) return;
  volatile char* area = mmap(NULL, kPages * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct uffdio_register range = {{(long)area, kPages * 4096}, UFFDIO_REGISTER_MODE_MISSING};
  expect("registering", ioctl(faults, UFFDIO_REGISTER, &range), 0);
  start(supply_pages);
  for (int page = 0; page < kPages && goes_on(); page++) {
    compute(100000);
    expect("a supplied page", area[page * 4096], 7);
  }
}

static long* per_cpu;
enum { kAdditions = 20000 };

// Adds one, slowly, in a restartable sequence.
static void* add_per_cpu(void* unused) {
  struct rseq* own = (struct rseq*)((char*)__builtin_thread_pointer() + __rseq_offset);
  for (int i = 0; i < kAdditions; i++) {
    __asm__ volatile(
        ".pushsection .data; .balign 32; 9: .quad 0, 2f, 4f - 2f, 1f; .popsection\n"
        "   jmp 1f; .long %c[signature]\n"
        "1: lea 9b(%%rip), %%rcx; mov %%rcx, %[current]\n"
        "2: mov %[sum], %%rax; mov $20, %%ecx\n"
        "3: loop 3b; inc %%rax; mov %%rax, %[sum]\n"
        "4:"
        : [sum] "+m"(*per_cpu), [current] "=m"(own->rseq_cs)
        : [signature] "i"(RSEQ_SIG)
        : "rax", "rcx", "cc");
  }
  return unused;
}

static void sequences_in(int sharing) {
  if (__rseq_size == 0) return;
  stay_on_one_processor();
  per_cpu = mmap(NULL, 4096, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  const pthread_t other = start(add_per_cpu);
  add_per_cpu(NULL);
  pthread_join(other, NULL);
  expect("the sum", *per_cpu, 2 * kAdditions);
}
static void sequences(void) { sequences_in(MAP_PRIVATE); }
static void shared_sequences(void) { sequences_in(MAP_SHARED); }

static void debugger(void) {
  if (fork() == 0) return expect("PTRACE_TRACEME", ptrace(PTRACE_TRACEME, 0, 0, 0), 0);
  wait(NULL);
}

// Ends well once the reader of descriptor 5 has seen its end.
static void closes(void) {
  close(5);
  while (goes_on()) usleep(1000);
  expect("looking for the reader's answer", access("stop", F_OK), 0);
}

// As timeout(1) and shells do.
static void own_group(void) {
  setpgid(0, 0);
  printf("running %d\n", getpid());
  char line[32];
  if (isatty(0)) return (void)printf("read %s", fgets(line, sizeof line, stdin));
  while (goes_on()) compute(100000);
}

static void* serve_requests(void* unused) {
  const int socket = drained_socket(), epoll = epoll_create1(0);
  const unsigned long answer = compute(200000);
  for (struct epoll_event event; goes_on();) {
    expect("compute", compute(200000), answer);
    expect("epoll_wait", epoll_wait(epoll, &event, 1, 1), 0);
    expect("compute", compute(200000), answer);
    expect("write", write(socket, large, 1 << 19), 1 << 19);
  }
  return unused;
}

static volatile long signals_taken;
static void take_signal(int signal) { signals_taken++; }

// Computes, waits, transfers and takes signals, on two threads, and checks every result.
static void service(void) {
  signal(SIGRTMIN, take_signal);
  const pthread_t worker = start(serve_requests);
  const unsigned long answer = compute(200000);
  for (long sent = 1; goes_on(); sent++) {
    expect("compute", compute(200000), answer);
    raise(SIGRTMIN);
    expect("the number of signals", signals_taken, sent);
    if (sent % 4 == 0) usleep(1000);
  }
  pthread_join(worker, NULL);
}

static void computes(void) {
  while (goes_on()) compute(1000000);
}

// Runs a command as on a machine that forbids perf events.
static void without_timers(void) {
  forbid(SYS_perf_event_open, SECCOMP_RET_ERRNO | EACCES);
  execvp(arguments[3], arguments + 3);
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  arguments = argv;
  end_time = now() + atol(argv[2]);
#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) return name(), 0
  SCENARIO(exec_from_thread);
  SCENARIO(ignored_signal);
  SCENARIO(handled_signal);
  SCENARIO(signal_masks);
  SCENARIO(wait_reports);
  SCENARIO(filtered_transfers);
  SCENARIO(filtered_sleeps);
  SCENARIO(hail_of_signals);
  SCENARIO(copies);
  SCENARIO(fragile_bystander);
  SCENARIO(late_wakings);
  SCENARIO(alarm_before_wait);
  SCENARIO(alarm_beside_thread);
  SCENARIO(splices);
  SCENARIO(packet_batches);
  SCENARIO(stream_batches);
  SCENARIO(timed_bystander);
  SCENARIO(safe_bystanders);
  SCENARIO(full_signal_queue);
  SCENARIO(supplied_pages);
  SCENARIO(sequences);
  SCENARIO(shared_sequences);
  SCENARIO(debugger);
  SCENARIO(closes);
  SCENARIO(own_group);
  SCENARIO(service);
  SCENARIO(computes);
  SCENARIO(without_timers);
  return 101;
}
