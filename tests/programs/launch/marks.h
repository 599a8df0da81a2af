// Each mark stands in one place, so the count of its call is that of the place.
#define MARK(name) \
  void name(void); \
  name()

int Work(int rounds, int (*step)(int));
int Rare(int value);
