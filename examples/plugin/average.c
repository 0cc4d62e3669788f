// Exits with 0, unless the hasty pass of shift.cpp has compiled it.
__attribute__((noinline)) int average(int a, int b) { return (a + b) / 2; }

int main(void) { return average(-3, 0) != -1; }
