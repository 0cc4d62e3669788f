; wrong-result: opt-22 -S -passes=dfa-jump-threading
; The select's condition is poison, and no switch reads what it gives. The result branches on it without a freeze.
define i32 @f() {
entry:
  br label %loop

loop:
  %state = phi i32 [ 0, %entry ], [ %queued, %latch ]
  %queued = phi i32 [ 1, %entry ], [ %next, %latch ]
  %trip = phi i32 [ 0, %entry ], [ 1, %latch ]
  switch i32 %state, label %exit [
    i32 0, label %latch
    i32 1, label %choose
  ]

choose:
  %poisoned = icmp samesign slt i32 0, -1
  %chosen = select i1 %poisoned, i32 0, i32 1
  br label %latch

latch:
  %next = phi i32 [ 0, %loop ], [ %chosen, %choose ]
  %again = icmp eq i32 %trip, 0
  br i1 %again, label %loop, label %exit

exit:
  ret i32 0
}
