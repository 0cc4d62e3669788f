; wrong-result: opt-22 -S -O2
; The result swaps the arguments and leaves the range in its place, where it makes the 0 poison.
define i32 @f(i32 %x) {
  %r = call i32 @llvm.smax.i32(i32 0, i32 range(i32 1, 0) %x)
  ret i32 %r
}
declare i32 @llvm.smax.i32(i32, i32)
