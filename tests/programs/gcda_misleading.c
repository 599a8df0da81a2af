// Code whose locations mislead once GCC has optimized it.

signed char widths[256] = {1, 2};

static int WidthOf(const unsigned char* text, int left) {
  if (left == 0) return 0;
  const int width = widths[text[0]];
  if (width == 0) return -1;
  if (left >= 0 && width > left) return -left;
  for (int i = 1; i < width; i++) {
    if (text[i] & 1) return -i;
  }
  return width;
}

// For a width of 1, nothing is left of the switch, and a jump leads straight to the store.
__attribute__((noipa)) int Decode(const unsigned char* text, int left, int* out) {
  int value = -1;
  *out = -1;
  const int width = WidthOf(text, left);
  if (width < 0) return -1;
  switch (width) {
    case 1:
      value = text[0];
      break;
    case 2:
      value = (text[0] << 6) + text[1];
      if (value < 50) value = -1;
      break;
    case 3:
      value = (text[0] << 12) + (text[1] << 6) + text[2];
      if (value < 600000 || value > 700000) value = -1;
      break;
  }
  if (value < 0) return -1;
  *out = value;
  return width;
}

volatile int notes;
__attribute__((noipa)) void Note(void) { notes++; }

struct Text {
  unsigned long size;
  unsigned references;
} empty_text;

__attribute__((noipa)) void Free(struct Text* text, unsigned long size) { text->references = 7; }

// Both jumps get the location of the second test.
__attribute__((noipa)) void Release(struct Text** texts, int count) {
  for (int i = 0; i < count; i++) {
    struct Text* text = texts[i];
    if (text != 0) {
      if (--text->references == 0 && text != &empty_text) Free(text, text->size + 15);
    }
    Note();
  }
}

__attribute__((always_inline)) static inline unsigned Scramble(unsigned value, int rounds) {
  for (int i = 0; i < rounds; i++) value = value * 33 + (value >> 9);
  return value;
}

// The two copies of the loop have the same locations.
__attribute__((noipa)) unsigned ScrambleTwice(unsigned value, int first, int second) {
  value = Scramble(value, first);
  Note();
  return Scramble(value, second);
}

// The loop becomes a call of memset.
__attribute__((noipa)) void Clear(unsigned char* bytes, int count) {
  for (int i = 0; i < count; i++) bytes[i] = 0;
}

// The second call becomes a jump to the start, after GCC has written the notes.
__attribute__((noipa)) static _Bool IsEven(int n) { return n % 2 == 0; }
__attribute__((noinline)) _Bool HasOdd(int depth, int n) {
  if (depth == 0) return !IsEven(n);
  return HasOdd(0, n * 2) || HasOdd(depth - 1, n);
}

int main(void) {
  unsigned char bytes[9];
  unsigned char text[4] = {0};
  struct Text* texts[] = {&(struct Text){1, 7}, 0};
  int sum = 0;
  for (int i = 0; i < 3000; i++) {
    int value = 0;
    text[0] = i % 100 / 99;
    sum += Decode(text, 4, &value) + value;
    if (__GNUC__ <= 12) Release(texts, 2);  // Later releases swap the jumps, which nothing shows.
    ScrambleTwice(i, 2, 6);
    Clear(bytes, 8 + i % 2);  // Nothing shows the rounds, and this is GCC's guess.
    sum += HasOdd(3, i);
  }
  return sum == 0;
}
