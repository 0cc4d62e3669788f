// LLVM's own KnownBits and APInt, for `thimble prove --code`. Their headers are enough for the first functions. With
// -DWITH_SOURCE and LLVM's lib/Support on the include path, those of KnownBits.cpp follow.
#include "llvm/Support/KnownBits.h"

#ifdef WITH_SOURCE
#include "APInt.cpp"
#include "KnownBits.cpp"
#endif

using llvm::APInt;
using llvm::KnownBits;

constexpr unsigned width = 32;

// A KnownBits has its width in it, and may point to the heap. So a fact is only its two masks.
struct Fact {
  uint32_t zero, one;

  Fact(const KnownBits &known) : zero(known.Zero.getZExtValue()), one(known.One.getZExtValue()) {}

  KnownBits known() const {
    KnownBits known(width);
    known.Zero = zero;
    known.One = one;
    return known;
  }
};

static KnownBits at_most(unsigned most) {
  KnownBits known(width);
  known.Zero.setBitsFrom(llvm::bit_width(most));
  return known;
}

extern "C" {
extern const unsigned long thimble_size = sizeof(Fact);
bool thimble_valid(const Fact &f) { return !f.known().hasConflict(); }

bool thimble_holds(const Fact &f, uint32_t x) {
  APInt value(width, x);
  return !f.known().Zero.intersects(value) && f.known().One.isSubsetOf(value);
}

void thimble_select(Fact &result, const Fact &condition, const Fact &a, const Fact &b) {
  KnownBits test = condition.known();
  result = test.isZero() ? b.known() : test.isNonZero() ? a.known() : a.known().intersectWith(b.known());
}

void thimble_icmp_eq(Fact &a, Fact &b) { a = b = a.known().unionWith(b.known()); }
void thimble_ctlz(Fact &result, const Fact &a) { result = at_most(a.known().countMaxLeadingZeros()); }
void thimble_cttz(Fact &result, const Fact &a) { result = at_most(a.known().countMaxTrailingZeros()); }

#ifdef WITH_SOURCE
void thimble_add(Fact &result, const Fact &a, const Fact &b) { result = KnownBits::add(a.known(), b.known()); }
void thimble_sub(Fact &result, const Fact &a, const Fact &b) { result = KnownBits::sub(a.known(), b.known()); }
void thimble_xor(Fact &result, const Fact &a, const Fact &b) { result = a.known() ^ b.known(); }
void thimble_umax(Fact &result, const Fact &a, const Fact &b) { result = KnownBits::umax(a.known(), b.known()); }
#endif
}
