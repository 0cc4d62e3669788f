declare void @work(i32)
declare i1 @flip()
declare i32 @next()

; Each case jumps straight to the next, through one copy of the latch for each state.
define void @switch_in_a_loop() {
entry:
  br label %head
head:
  %state = phi i32 [ 0, %entry ], [ %chosen, %latch ]
  switch i32 %state, label %done [ i32 0, label %zero
                                   i32 1, label %one ]
zero:
  %c = call i1 @flip()
  br i1 %c, label %latch, label %again
again:
  call void @work(i32 0)
  br label %latch
one:
  %d = call i1 @flip()
  br i1 %d, label %latch, label %done
latch:
  %chosen = phi i32 [ 1, %zero ], [ 0, %again ], [ 0, %one ]
  call void @work(i32 %chosen)
  br label %head
done:
  ret void
}

define void @not_with_unknown_states(i32 %first) {
entry:
  br label %head
head:
  %state = phi i32 [ %first, %entry ], [ %chosen, %zero ]
  switch i32 %state, label %done [ i32 0, label %zero ]
zero:
  %chosen = call i32 @next()
  br label %head
done:
  ret void
}

define void @computed_goto(i1 %c, ptr %elsewhere) {
entry:
  br i1 %c, label %side, label %dispatch
side:
  call void @work(i32 0)
  br label %dispatch
dispatch:
  %where = phi ptr [ blockaddress(@computed_goto, %first), %side ], [ %elsewhere, %entry ]
  indirectbr ptr %where, [label %first, label %second]
first:
  call void @work(i32 1)
  ret void
second:
  ret void
}

; `%last` is the value of the trip before, so it is not `%now` on the way round.
define void @not_across_trips(i32 %first) {
entry:
  br label %head
head:
  %last = phi i32 [ %first, %entry ], [ %now, %body ]
  %now = call i32 @next()
  %same = icmp eq i32 %last, %now
  br i1 %same, label %done, label %body
body:
  br label %head
done:
  ret void
}
