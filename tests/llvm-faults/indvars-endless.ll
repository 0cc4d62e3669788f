; endless: opt-22 -S -O2
; With -1 the original ends after eight trips, and the result never does.
define i32 @f(i32 %n) {
entry:
  %limit = call i32 @llvm.umin.i32(i32 %n, i32 7)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %above = icmp sgt i32 %i, %n
  br i1 %above, label %latch, label %end
latch:
  %next = add i32 %i, 1
  %done = icmp ugt i32 %next, %limit
  br i1 %done, label %end, label %loop
end:
  ret i32 0
}
declare i32 @llvm.umin.i32(i32, i32)
