// Unsigned intervals of 64-bit numbers, for `thimble prove --code`. With -DCOARSE the remainder says less.
#include <algorithm>
#include <cstdint>
#include <limits>

template <class T> struct Interval {
  static constexpr T greatest = std::numeric_limits<T>::max();
  T low = 0, high = greatest;

  bool contains(T x) const { return low <= x && x <= high; }

  Interval operator+(const Interval &other) const {
    Interval sum;
    bool low_wraps = __builtin_add_overflow(low, other.low, &sum.low);
    return low_wraps == __builtin_add_overflow(high, other.high, &sum.high) ? sum : Interval{};
  }

  Interval operator*(const Interval &other) const {
    T most;
    return __builtin_mul_overflow(high, other.high, &most) ? Interval{} : Interval{low * other.low, most};
  }

  // Some divisor is not zero, or the division could not have run.
  Interval operator/(const Interval &other) const { return {low / other.high, high / std::max<T>(other.low, 1)}; }

  Interval operator%(const Interval &other) const {
#ifndef COARSE
    if (high < other.low) return *this;
#endif
    return {0, std::min(high, other.high - 1)};
  }
};

using Fact = Interval<uint64_t>;

extern "C" {
extern const unsigned long thimble_size = sizeof(Fact);
bool thimble_valid(const Fact &f) { return f.low <= f.high; }
bool thimble_holds(const Fact &f, uint64_t x) { return f.contains(x); }

void thimble_add(Fact &result, const Fact &a, const Fact &b) { result = a + b; }
void thimble_mul(Fact &result, const Fact &a, const Fact &b) { result = a * b; }
void thimble_udiv(Fact &result, const Fact &a, const Fact &b) { result = a / b; }
void thimble_urem(Fact &result, const Fact &a, const Fact &b) { result = a % b; }

void thimble_icmp_ult(Fact &a, Fact &b) {
  a.high = std::min(a.high, b.high - 1);
  b.low = std::max(b.low, a.low + 1);
}
}
