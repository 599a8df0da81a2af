// Code in which GCC's jump threading leaves the usual way with few of its statement markers.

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

int main() {
  unsigned char text[4] = {};
  int sum = 0;
  for (int i = 0; i < 3000; i++) {
    int value = 0;
    text[0] = i % 100 / 99;
    sum += Decode(text, 4, &value) + value;
  }
  return sum == 0;
}
