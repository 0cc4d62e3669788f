// Computed goto, a switch, varargs, atomics, vectors, wide integers, branch weights and assembly.
typedef float lanes __attribute__((vector_size(16)));
struct pair { char first; long second; };
extern void report(const char *, ...);

long last(struct pair pair) { return pair.second; }

int interpret(const unsigned char *code) {
    static void *const steps[] = {&&halt, &&add, &&twice};
    static const int distances[] = {0, &&add - &&halt};
    int total = 0;
    goto *steps[*code++];
add:
    total += *code++;
    goto *steps[*code++];
twice:
    total *= 2;
    goto *(&&halt + distances[*code++]);
halt:
    return total;
}

int classify(int key, int *count) {
    int kind = 7;
    switch (__builtin_expect(key, 3)) {
    case 1: case 2: case -9: break;
    case 3: report("three \"%d\"\n", key); kind = 1; break;
    case 400: kind = __atomic_fetch_add(count, 1, __ATOMIC_ACQ_REL); break;
    default: __atomic_compare_exchange_n(count, &kind, key, 1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    }
    return __builtin_add_overflow(kind, key, &kind) ? __builtin_clz(key) : kind;
}

double total(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count);
    long double sum = 0.5L;
    while (count--) sum += __builtin_va_arg(list, double);
    __builtin_va_end(list);
    return sum;
}

lanes mix(lanes a, lanes b) { return __builtin_shufflevector(a * 1.5f, b, 0, 5, 2, 7); }

unsigned __int128 square(unsigned long x, volatile int *flag) { return *flag ? (unsigned __int128)x * x : -1; }

int leap(int x) {
    __asm__ goto("" : : "r"(x) : : away);
    return 1;
away:
    report("away");
    return 0;
}
