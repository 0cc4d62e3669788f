; Wide products and quotients, which are too large for a solver without a lemma or a rewrite.

define i32 @src_negated(i32 %x, i32 %y) {
  %q = sdiv i32 %x, -8
  %p = mul i32 %y, %q
  %r = sub i32 0, %p
  ret i32 %r
}
define i32 @tgt_negated(i32 %x, i32 %y) {
  %q = sdiv i32 %x, 8
  %r = mul i32 %q, %y
  ret i32 %r
}

; The least number is its own negation.
define i32 @src_least(i32 %x) {
  %r = sdiv i32 %x, -2147483648
  ret i32 %r
}
define i32 @bad_least.1(i32 %x) {
  %q = sdiv i32 %x, -2147483648
  %r = sub i32 0, %q
  ret i32 %r
}

define i8 @src_either(i8 noundef %x, i1 noundef %c) {
  %d = select i1 %c, i8 -128, i8 -3
  %r = sdiv i8 %x, %d
  ret i8 %r
}
define i8 @bad_either.1(i8 noundef %x, i1 noundef %c) {
  %d = select i1 %c, i8 -128, i8 3
  %q = sdiv i8 %x, %d
  %r = sub i8 0, %q
  ret i8 %r
}

define <2 x i32> @src_twice(<2 x i32> %x) {
  %q = udiv <2 x i32> %x, splat (i32 10)
  %r = udiv <2 x i32> %q, splat (i32 31)
  ret <2 x i32> %r
}
define <2 x i32> @tgt_twice(<2 x i32> %x) {
  %r = udiv <2 x i32> %x, splat (i32 310)
  ret <2 x i32> %r
}

define i32 @src_wrapped(i32 %x) {
  %q = udiv i32 %x, 65537
  %r = udiv i32 %q, 65537
  ret i32 %r
}
define i32 @bad_wrapped.1(i32 %x) {
  %r = udiv i32 %x, 131073
  ret i32 %r
}

define i1 @src_overflows(i32 %x, i32 %y) {
  %a = zext i32 %x to i64
  %b = zext i32 %y to i64
  %p = mul i64 %a, %b
  %r = icmp ugt i64 %p, 4294967295
  ret i1 %r
}
define i1 @tgt_overflows(i32 %x, i32 %y) {
  %p = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 %y)
  %r = extractvalue { i32, i1 } %p, 1
  ret i1 %r
}
define i1 @bad_overflows.1(i32 %x, i32 %y) {
  %p = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %x, i32 %y)
  %r = extractvalue { i32, i1 } %p, 1
  ret i1 %r
}

define i64 @src_halves(i32 %x, i32 %y) {
  %a = zext nneg i32 %x to i64
  %b = zext i32 %y to i64
  %r = mul i64 %a, %b
  ret i64 %r
}
define i64 @tgt_halves(i32 %x, i32 %y) {
  %a = zext nneg i32 %x to i64
  %b = zext i32 %y to i64
  %r = mul nuw nsw i64 %a, %b
  ret i64 %r
}

define i64 @src_whole(i32 %x, i32 %y) {
  %a = zext i32 %x to i64
  %b = zext i32 %y to i64
  %r = mul i64 %a, %b
  ret i64 %r
}
define i64 @bad_whole.1(i32 %x, i32 %y) {
  %a = zext i32 %x to i64
  %b = zext i32 %y to i64
  %r = mul nuw nsw i64 %a, %b
  ret i64 %r
}
