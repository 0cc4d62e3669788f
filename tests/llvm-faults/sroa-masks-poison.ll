; wrong-result: opt-22 -S -passes=sroa
; If %x is poison, the original overwrites each of its bytes that it reads, and the result returns poison.
define i64 @f(i64 %x, ptr %p) {
  %slot = alloca [2 x i64], align 8
  store i64 %x, ptr %p, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %p, i64 16, i1 false)
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 12, i1 false)
  %middle = getelementptr i8, ptr %slot, i64 5
  %read = load i64, ptr %middle, align 1
  ret i64 %read
}
