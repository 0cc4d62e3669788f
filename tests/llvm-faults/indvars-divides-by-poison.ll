; wrong-result: opt-22 -S -passes=indvars -mtriple=x86_64-unknown-linux-gnu
; If %stop holds, this never uses the step, which may be poison. The result divides by it before the loop.
define i16 @f(i64 %x, i1 %stop) {
entry:
  %maybe = call i64 @llvm.cttz.i64(i64 %x, i1 true)
  %low = and i64 %maybe, 3
  %step = add i64 %low, 1
  br label %loop

loop:
  %count = phi i16 [ 0, %entry ], [ %more, %latch ]
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  call void @work()
  br i1 %stop, label %early, label %latch

latch:
  %more = add i16 %count, 1
  %next = add i64 %i, %step
  %done = icmp sgt i64 %next, 3
  br i1 %done, label %exit, label %loop

exit:
  ret i16 %more

early:
  ret i16 0
}

declare void @work()
declare i64 @llvm.cttz.i64(i64, i1)
