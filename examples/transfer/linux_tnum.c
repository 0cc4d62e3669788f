// Offers the tristate numbers of Linux's eBPF verifier to `thimble prove --code`. It needs two files of the kernel's
// source on the include path: kernel/bpf/tnum.c and include/linux/tnum.h.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// What tnum.c takes from the rest of the kernel.
typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;
static int fls64(u64 x) { return x ? 64 - __builtin_clzll(x) : 0; }
#define min(a, b) ((a) < (b) ? (a) : (b))

#include "kernel/bpf/tnum.c"

typedef struct tnum Fact;
const unsigned long thimble_size = sizeof(Fact);
bool thimble_valid(const Fact *f) { return !(f->value & f->mask); }
bool thimble_holds(const Fact *f, u64 x) { return (x & ~f->mask) == f->value; }

void thimble_add(Fact *r, const Fact *a, const Fact *b) { *r = tnum_add(*a, *b); }
void thimble_sub(Fact *r, const Fact *a, const Fact *b) { *r = tnum_sub(*a, *b); }
void thimble_and(Fact *r, const Fact *a, const Fact *b) { *r = tnum_and(*a, *b); }
void thimble_or(Fact *r, const Fact *a, const Fact *b) { *r = tnum_or(*a, *b); }
void thimble_xor(Fact *r, const Fact *a, const Fact *b) { *r = tnum_xor(*a, *b); }
void thimble_mul(Fact *r, const Fact *a, const Fact *b) { *r = tnum_mul(*a, *b); }
void thimble_icmp_eq(Fact *a, Fact *b) { *a = *b = tnum_intersect(*a, *b); }

// These shift only by a constant.
void thimble_shl(Fact *r, const Fact *a, const Fact *b) { *r = b->mask ? tnum_unknown : tnum_lshift(*a, b->value); }
void thimble_lshr(Fact *r, const Fact *a, const Fact *b) { *r = b->mask ? tnum_unknown : tnum_rshift(*a, b->value); }
void thimble_ashr(Fact *r, const Fact *a, const Fact *b) { *r = b->mask ? tnum_unknown : tnum_arshift(*a, b->value, 64); }
