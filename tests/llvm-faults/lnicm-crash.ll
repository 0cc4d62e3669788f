; crash: opt-22 -S -passes='loop-mssa(loop-rotate),loop-mssa(lnicm)'
define i16 @f(i1 %enters, i1 %stays, i1 %repeats, i16 %x) {
entry:
  br i1 %enters, label %loop, label %exit

loop:
  %old = phi i16 [ 0, %entry ], [ %new, %latch ]
  br i1 %stays, label %latch, label %exit

latch:
  %new = and i16 %x, 1
  br i1 %repeats, label %loop, label %exit

exit:
  %result = phi i16 [ 0, %entry ], [ %old, %loop ], [ %new, %latch ]
  ret i16 %result
}
