; wrong-result: opt-22 -S -O2
; The result has no volatile store.
define void @f() {
  %slot = alloca [4 x i64], align 8
  %whole = getelementptr i8, ptr %slot, i64 8
  store i64 0, ptr %whole, align 8
  %part = getelementptr i8, ptr %slot, i64 12
  store volatile i32 0, ptr %part, align 4
  %old = atomicrmw umin ptr %slot, i32 0 monotonic, align 4
  ret void
}
