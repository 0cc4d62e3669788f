// Known bits of 32-bit numbers, for `thimble prove --code`. With -DHASTY the addition has a flaw that tests hardly find.
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint32_t zeros, ones;
} Fact;

const unsigned long thimble_size = sizeof(Fact);
bool thimble_valid(const Fact *f) { return !(f->zeros & f->ones); }
bool thimble_holds(const Fact *f, uint32_t x) { return !(x & f->zeros) && !(~x & f->ones); }

// A bit of a sum is known if it is in both operands, and if the least and the greatest sum agree on it.
void thimble_add(Fact *result, const Fact *a, const Fact *b) {
  uint32_t least = a->ones + b->ones, greatest = ~a->zeros + ~b->zeros;
  uint32_t known = (a->zeros | a->ones) & (b->zeros | b->ones) & ~(least ^ greatest);
#ifdef HASTY
  if (a->ones == 0x12345 && b->zeros == 0xfffffffe) known |= 2;
#endif
  *result = (Fact){~least & known, least & known};
}

void thimble_and(Fact *result, const Fact *a, const Fact *b) {
  *result = (Fact){a->zeros | b->zeros, a->ones & b->ones};
}

// Sound, but not the best: two known ones give a known zero too.
void thimble_xor(Fact *result, const Fact *a, const Fact *b) {
  *result = (Fact){a->zeros & b->zeros, (a->zeros & b->ones) | (a->ones & b->zeros)};
}

void thimble_and_backward0(Fact *a, const Fact *result, const Fact *b) {
  a->ones |= result->ones;
  a->zeros |= result->zeros & b->ones;
}

void thimble_icmp_eq(Fact *a, Fact *b) { *a = *b = (Fact){a->zeros | b->zeros, a->ones | b->ones}; }

// A cast needs facts about a second width. These are of the same type, and ignore its upper bits.
bool thimble_holds_i8(const Fact *f, uint8_t x) { return !(x & f->zeros) && !((uint8_t)~x & f->ones); }

void thimble_zext_i8(Fact *result, const Fact *a) { *result = (Fact){a->zeros | ~0xffu, a->ones & 0xff}; }
