; wrong-result: opt-22 -S -passes=loop-reduce -mtriple=x86_64-unknown-linux-gnu
; The result counts down and keeps samesign, so its second test, of -1 against 0, is poison.
define void @f() {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %done = icmp samesign ne i32 %i, 0
  br i1 %done, label %exit, label %latch

latch:
  %next = add i32 %i, 1
  br label %loop

exit:
  ret void
}
