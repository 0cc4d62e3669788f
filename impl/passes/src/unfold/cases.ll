; Every select, `and` and `or` is unfolded.
declare void @work(i32)

define i32 @well_defined(i1 noundef %c, i32 %a, i32 %b) {
  %x = select i1 %c, i32 %a, i32 %b, !prof !0
  ret i32 %x
}

define i32 @maybe_poison(i1 %c, i32 %a, i32 %b) {
  %x = select i1 %c, i32 %a, i32 %b
  ret i32 %x
}

define i32 @shared(i1 %c, i32 %a, i32 %b) {
  %x = select i1 %c, i32 %a, i32 %b
  %sum = add i32 %a, %b
  %y = select i1 %c, i32 %x, i32 %sum
  call void @work(i32 %y)
  %z = select i1 %c, i32 %b, i32 %y
  %late = add i32 %z, 1
  %apart = select i1 %c, i32 %late, i32 0
  ret i32 %apart
}

define void @condition_decides(i1 %c, i32 %a, ptr %p) {
  %x = select i1 %c, i32 %a, i32 0
  store i32 %x, ptr %p
  br i1 %c, label %yes, label %no
yes:
  ret void
no:
  ret void
}

define void @call_between(i1 %c, i32 %a) {
  %x = select i1 %c, i32 %a, i32 0
  call void @work(i32 %x)
  br i1 %c, label %yes, label %no
yes:
  ret void
no:
  ret void
}

define void @poison_decides(i32 noundef %a, i1 %d) {
  %c = icmp samesign ult i32 %a, 7
  %x = and i1 %c, %d
  br i1 %x, label %yes, label %no
yes:
  ret void
no:
  ret void
}

define void @undef_is_masked(i1 %c, i1 %d) {
  %x = select i1 %c, i1 %d, i1 false
  br i1 %x, label %yes, label %no
yes:
  ret void
no:
  ret void
}

define void @latch(i1 %c) {
entry:
  br label %loop
loop:
  %last = phi i32 [ 0, %entry ], [ %x, %loop ]
  %x = select i1 %c, i32 1, i32 2
  switch i32 %x, label %loop [ i32 1, label %done ], !llvm.loop !1
done:
  ret void
}

define i32 @before_a_slot(i1 noundef %c) {
  %x = select i1 %c, i32 1, i32 2
  %slot = alloca i32
  ret i32 %x
}

!0 = !{!"branch_weights", i32 9, i32 1}
!1 = distinct !{!1}
