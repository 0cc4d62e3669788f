; wrong-result: opt-22 -S -passes='loop-mssa(simple-loop-unswitch<nontrivial>)'
; If @work does not return, this never branches on %x. The result does so before the loop, and does not freeze it.
define void @f(i8 %x) {
entry:
  br label %loop

loop:
  call void @work()
  %again = icmp uge i8 %x, 1
  br i1 %again, label %latch, label %exit

latch:
  br label %loop

exit:
  ret void
}

declare void @work()
