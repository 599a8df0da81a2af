// Does one thing that a tracer could disturb, and prints what it saw.
// Usage: record_subject SCENARIO WORK [ARG...]. WORK is the length of each piece of computing.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static long work;
static char** arguments;

// Each copy shows in a profile under its own name.
#define COMPUTE(name)                                           \
  __attribute__((noipa)) unsigned long name(long steps) {       \
    unsigned long x = 1;                                        \
    for (long i = 0; i < steps; i++) x = (x ^ x >> 7) * 31 + i; \
    return x;                                                   \
  }
COMPUTE(in_main)
COMPUTE(in_thread)
COMPUTE(in_fork)
COMPUTE(in_exec)
#ifdef PLUGIN
COMPUTE(in_plugin)
#endif

static long by_atomic, by_mutex;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void* contend(void* unused) {
  for (int i = 0; i < 1000; i++) {
    in_thread(work / 1000);
    __atomic_add_fetch(&by_atomic, 1, __ATOMIC_RELAXED);
    pthread_mutex_lock(&mutex);
    by_mutex++;
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

static void threads(void) {
  pthread_t all[4];
  for (int i = 0; i < 4; i++) pthread_create(&all[i], NULL, contend, NULL);
  for (int i = 0; i < 4; i++) pthread_join(all[i], NULL);
  printf("%ld %ld\n", by_atomic, by_mutex);
}

static void report_child(void) {
  int status = 0;
  wait(&status);
  printf("child ended with %x\n", status);
}

static void* exec_from_thread(void* command) {
  execv(arguments[0], command);
  return NULL;
}

static void family(void) {
  char* command[] = {arguments[0], "executed", arguments[2], NULL};
  if (fork() == 0) exit(in_fork(work) % 100);
  report_child();
  pid_t child;
  posix_spawn(&child, arguments[0], NULL, NULL, command, environ);
  report_child();
  unsigned long (*plugin)(long) = dlsym(dlopen("./plugin.so", RTLD_NOW), "in_plugin");
  printf("%lx\n", plugin(work));
  pthread_t thread;
  pthread_create(&thread, NULL, exec_from_thread, command);
  pthread_join(thread, NULL);
}

static void executed(void) { exit(in_exec(work) % 100); }

static volatile long handled, value_sum;
static sigjmp_buf escape;

static void count(int signal, siginfo_t* info, void* context) {
  handled++;
  if (signal == SIGRTMIN) value_sum += info->si_value.sival_int;
  if (signal == SIGSEGV) siglongjmp(escape, 1);
}

static void handle(int signal) {
  sigaction(signal, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, NULL);
}

static void signals(void) {
  handle(SIGRTMIN);
  const pid_t parent = getpid();
  if (fork() == 0) {
    for (int i = 1; i <= 200; i++) {
      in_fork(work / 200);
      sigqueue(parent, SIGRTMIN, (union sigval){.sival_int = i});
    }
    _exit(0);
  }
  while (handled < 200) in_main(100);
  report_child();
  printf("%ld signals carried %ld\n", handled, value_sum);

  handle(SIGTRAP);
  __asm__ volatile("int3");
  handle(SIGSEGV);
  if (!sigsetjmp(escape, 1)) *(volatile char*)"constant" = 0;
  printf("%ld handled\n", handled);

  handle(SIGALRM);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
  struct epoll_event event;
  const int result = epoll_wait(epoll_create1(0), &event, 1, -1);
  printf("a real signal gives %d, %s\n", result, strerror(errno));
  alarm(0);
}

static void job_control(void) {
  const pid_t child = fork();
  while (child == 0) in_fork(1000);
  for (int i = 0, status; i < 20; i++) {
    in_main(work / 20);
    kill(child, SIGSTOP);
    waitpid(child, &status, WUNTRACED);
    printf("%x ", status);
    kill(child, SIGCONT);
  }
  kill(child, SIGTERM);
  report_child();
}

static void expect(const char* call, long result, long expected) {
  if (result != expected) printf("%s gave %ld: %s\n", call, result, strerror(errno));
}

// The kernel does not restart these after an interruption. A child's end sends an ignored signal.
static void waits(void) {
  const int epoll = epoll_create1(0);
  sigset_t none;
  sigemptyset(&none);
  for (int i = 0; i < 150; i++) {
    struct epoll_event event;
    if (fork() == 0) _exit(usleep(300));
    in_main(work / 10000);
    expect("epoll_wait", epoll_wait(epoll, &event, 1, 1), 0);
    wait(NULL);
    for (int j = 0; j < 10; j++) {
      sigtimedwait(&none, NULL, &(struct timespec){0, 1000});
      expect("sigtimedwait", errno, EAGAIN);
    }
  }
}

// Each call is far larger than the buffer between the two processes.
static void transfers(void) {
  enum { kSize = 2 << 20 };
  static char sent[kSize], received[kSize];
  for (int i = 0; i < kSize; i += 997) sent[i] = i / 997;
  const int zero = open("/dev/zero", O_RDONLY);
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  const int reads = fork() == 0;
  struct iovec pieces[] = {{sent, 700000}, {sent, 0}, {sent + 700000, kSize - 700000}};
  for (int i = 0; i < 8 + work / 1000000; i++) {
    if (reads) {
      expect("read", read(zero, received, kSize), kSize);
      expect("recv", recv(ends[0], received, kSize, MSG_WAITALL), kSize);
      expect("memcmp", memcmp(sent, received, kSize), 0);
    } else if (i % 3 == 0) {
      expect("write", write(ends[1], sent, kSize), kSize);
    } else if (i % 3 == 1) {
      expect("writev", writev(ends[1], pieces, 3), kSize);
    } else {
      struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 3};
      expect("sendmsg", sendmsg(ends[1], &message, 0), kSize);
    }
  }
  if (reads) exit(0);
  close(ends[1]);
  report_child();
}

static void blocked_read(void) {
  int ends[2];
  pipe(ends);
  if (fork() == 0) {
    in_fork(work);
    usleep(50000);
    _exit(write(ends[1], "late", 4));
  }
  char text[8] = "";
  printf("%zd %s\n", read(ends[0], text, 7), text);
  report_child();
}

static void null_write(void) { *(volatile long*)(work - work) = in_main(work); }
static void division(void) { printf("%lu\n", in_main(work) / (in_main(0) - 1)); }
static void aborts(void) {
  printf("%lx\n", in_main(work));
  abort();
}

// Computes until the file "stop" appears, or until it has handled a signal.
static void until_stopped(void) {
  if (arguments[3] != NULL) handle(atoi(arguments[3]));
  const unsigned long expected = in_main(work);
  for (int round = 0; access("stop", F_OK) != 0 && handled == 0; round++) {
    if (in_main(work) != expected) puts("wrong result");
    if (round == 100) printf("running %d %d\n", getpid(), getppid());
  }
  for (int i = 0; i < 10; i++) usleep(5000);  // Time for a signal to come twice.
  printf("finished after %ld signals\n", handled);
}

static void inheritance(void) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int i = 1; i < 32; i++) {
    struct sigaction action;
    sigaction(i, NULL, &action);
    printf("%d:%d%d%d ", i, sigismember(&blocked, i), action.sa_handler == SIG_IGN,
           fcntl(i - 1, F_GETFD));
  }
  printf("\n%d\n", prctl(PR_GET_TIMERSLACK));
}

static void terminal(void) {
  char line[32] = "";
  printf("%d %d %s", isatty(0), tcgetpgrp(0) == getpgrp(), fgets(line, sizeof line, stdin));
}

// Runs a command as in a container that forbids ptrace.
static void without_ptrace(void) {
  struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter});
  execvp(arguments[3], arguments + 3);
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  arguments = argv;
  work = atol(argv[2]);
#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) return name(), 0
  SCENARIO(threads);
  SCENARIO(family);
  SCENARIO(executed);
  SCENARIO(signals);
  SCENARIO(job_control);
  SCENARIO(waits);
  SCENARIO(transfers);
  SCENARIO(blocked_read);
  SCENARIO(null_write);
  SCENARIO(division);
  SCENARIO(aborts);
  SCENARIO(until_stopped);
  SCENARIO(inheritance);
  SCENARIO(terminal);
  SCENARIO(without_ptrace);
  return 101;
}
