; wrong-result: opt-22 -S -passes=attributor
; The result stores undef instead of %wide.
define void @f(i32 %x) {
  %slot = alloca [8 x i32], align 8
  %wide = sext i32 %x to i64
  store volatile i64 %wide, ptr %slot, align 8
  ret void
}
