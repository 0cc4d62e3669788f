; wrong-result: opt-22 -S -passes=memcpyopt
; This copies the `o` to @a[10]. The result leaves 0 there. `clang -O2` does the same to the two calls in C.
@a = global [16 x i8] c"abcdefghijklmno\00"
define i8 @f() {
  call void @llvm.memset.p0.i64(ptr @a, i8 0, i64 13, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr @a, ptr getelementptr (i8, ptr @a, i64 4), i64 11, i1 false)
  %moved = load i8, ptr getelementptr (i8, ptr @a, i64 10)
  ret i8 %moved
}
