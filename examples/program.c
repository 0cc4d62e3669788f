// Once `sign` is inlined, each of its three results decides the tests in `describe`.
#include <stdio.h>

static int sign(int x) {
    if (x < 0) {
        puts("below");
        return -1;
    }
    return x > 0;
}

int describe(int x) {
    int s = sign(x);
    if (s < 0) return puts("negative");
    return puts(s ? "positive" : "zero");
}

int main(void) { return describe(-3) < 0 || describe(7) < 0; }
