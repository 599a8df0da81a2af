// Runs the kinds of instruction that the recorder rewrites, and prints their results.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static unsigned char memory[1 << 16] __attribute__((aligned(4096)));
static __thread long per_thread = 5;

static void show(const char* name, unsigned long value) {
  for (size_t i = 0; i < sizeof memory; i++) value = value * 131 + memory[i];
  printf("%s %lx\n", name, value);
}

// Runs `code` with rsi and rdi pointing into `memory` and a count in rcx.
#define RUN(code, source, destination, count)                                            \
  do {                                                                                   \
    unsigned char *si = memory + (source), *di = memory + (destination);                 \
    unsigned long ax = 0x1122334455667788, bx = 3, cx = count, dx = 9;                   \
    __asm__ volatile("lea -128(%%rsp), %%rsp;" code "; lea 128(%%rsp), %%rsp"            \
                     : "+S"(si), "+D"(di), "+a"(ax), "+b"(bx), "+c"(cx), "+d"(dx)        \
                     :                                                                   \
                     : "memory", "cc", "r12", "r13", "xmm0", "xmm4", "xmm6", "xmm7");    \
    show(code, ax + 3 * bx + 5 * cx + 7 * dx + 11 * (si - memory) + 13 * (di - memory)); \
  } while (0)

static int compare(const void* a, const void* b) { return memcmp(a, b, 8); }

int main(void) {
  for (size_t i = 0; i < sizeof memory; i++) memory[i] = i * i >> 5;
  RUN("rep movsb", 100, 20000, 9000);
  RUN("rep movsb", 4000, 4003, 5000);
  RUN("rep movsq", 4091, 12285, 700);
  RUN("std; rep movsw; cld", 9000, 9002, 3000);
  RUN("rep stosl", 0, 32766, 1500);
  RUN("lodsw; stosb; lodsl", 4095, 8191, 0);
  RUN("repe cmpsb; seta %%al; setl %%bl; setp %%dl", 32766, 32770, 9000);
  RUN("repne scasb; sete %%bl", 0, 40000, 9000);
  RUN("mov (%%rsi), %%ah; mov %%bh, (%%rdi); xchg %%dh, 1(%%rsi)", 7, 9, 0);
  RUN("mov %%rax, (%%rdi); add (%%rsi,%%rbx,8), %%rdx", 4069, 8189, 0);
  RUN("mov %%rsi, %%r12; mov %%rbx, %%r13; mov (%%r12,%%r13,2), %%rax", 50, 0, 0);
  RUN("add %%rax, %%rax; add %%rax, %%rax; add %%rax, %%rax; mov (%%rsi), %%dl; seto %%bl;"
      "stc; jmp 1f; 1: adc (%%rdi), %%rcx",
      0, 50000, 0);
  RUN("push (%%rsi); push $-5; push %%rsp; pop %%rcx; sub %%rsp, %%rcx; pop %%rax; pop %%rbx", 8, 0,
      0);
  RUN("push %%rdi; push %%rsi; pop %%rdi; pop %%rsi; push %%rax; pop (%%rdi)", 16, 800, 0);
  RUN("push %%rax; call 1f; jmp 2f; 1: mov 8(%%rsp), %%rbx; ret $8; 2:", 0, 0, 0);
  RUN("1: add %%rcx, %%rdx; loop 1b; jrcxz 2f; inc %%rbx; 2:", 0, 0, 10);
  RUN("lock cmpxchg16b (%%rsi); lock xadd %%rax, (%%rdi); bts %%rcx, (%%rsi)", 64, 128, 70000);
  RUN("movups (%%rsi), %%xmm6; pshufd $27, (%%rdi), %%xmm7; paddb %%xmm7, %%xmm6;"
      "movups %%xmm6, 1(%%rsi)",
      12281, 256, 0);
  RUN("fildl (%%rsi); fiaddl (%%rdi); fistpll 8(%%rsi)", 45000, 45100, 0);
  if (__builtin_cpu_supports("avx2")) {
    RUN("vmovdqu (%%rsi), %%ymm7; vpaddb (%%rdi), %%ymm7, %%ymm6; vmovdqu %%ymm6, (%%rdi)", 5,
        20470, 0);
    RUN("vpmovzxbd (%%rdi), %%ymm4; vpmovsxbd 9(%%rdi), %%ymm7; vpgatherdd %%ymm7, "
        "4(%%rsi,%%ymm4,8), %%ymm6;"
        "vpor %%ymm7, %%ymm6, %%ymm6; vmovdqu %%ymm6, (%%rdi)",
        43000, 52000, 0);
    RUN("vpmovsxbq (%%rdi), %%ymm0; vpcmpeqd %%ymm7, %%ymm7, %%ymm7; vpgatherqd %%xmm7, "
        "(%%rsi,%%ymm0,4), %%xmm6;"
        "vmovdqu %%ymm6, (%%rdi)",
        45050, 53000, 0);
  }
  if (__builtin_cpu_supports("avx512f")) {
    RUN("vpmovsxbd (%%rdi), %%ymm20; kmovw %%ecx, %%k1; vmovdqu64 (%%rdi), %%zmm17; vpgatherdq "
        "16(%%rsi,%%ymm20,8), %%zmm17%{%%k1%};"
        "kmovw %%k1, %%ebx; kmovw %%ecx, %%k2; vpscatterdq %%zmm17, -8(%%rdi,%%ymm20,2)%{%%k2%}",
        47000, 54000, 0xb7);
    RUN("vmovdqu64 8128(%%rsi), %%zmm0; vpaddd -256(%%rdi)%{1to16%}, %%zmm0, %%zmm0;"
        "vmovdqu64 %%zmm0, -8192(%%rdi)",
        4090, 57350, 0);
  }

  qsort(memory, sizeof memory / 64, 8, compare);
  memmove(memory + 3, memory, 30000);
  per_thread += snprintf((char*)memory, 100, "%g %Lg", exp(memory[999]), sqrtl(memory[998]));
  struct timespec before, after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  clock_gettime(CLOCK_MONOTONIC, &after);
  show("library", per_thread + (after.tv_sec - before.tv_sec < 100));
  return 0;
}
