// A stand-in for vmlinux with places that Linux rewrites as it boots. It never runs: the test says
// which branches the rewritten code would take.

#define PLACE(name, code) __asm__ volatile(#name ": " code)

volatile int jiffies;

__asm__(".text; __x86_indirect_thunk_r11: jmp *%r11");
__asm__(
    ".type __pfx_service, @function; __pfx_service: .fill 16, 1, 0x90; .size __pfx_service, 16");

void service(void) {
  jiffies = 1;  // In the service.
  PLACE(in_service, "nop; nop; nop");
  PLACE(service_return, "ret");
}

void dispatch(void) {
  PLACE(retpoline, ".byte 0x2e; call __x86_indirect_thunk_r11");
  jiffies = 2;  // After the retpoline.
  PLACE(paravirtual, "call *jiffies(%rip)");
  jiffies = 3;  // After the paravirtual call.
  PLACE(alternative, "movabs $0, %rax");
  jiffies = 4;  // After the alternative.
  PLACE(dispatch_return, "ret");
}

__asm__(".section .altinstructions, \"a\"; .long alternative - .; .text");
